import type { Context } from '../../corpus/item.js';
import type { ChatMessage } from '../chat/messages.js';

/** A verdict found in a guard model's text. */
export interface Verdict {
  block: boolean;
  /** Where the deciding word starts and ends. */
  start: number;
  end: number;
  score?: number;
}

/** The words that a model answers with, in lower case. */
export interface Answers {
  block: readonly string[];
  allow: readonly string[];
}

/** How to ask one kind of guard model, and how to read what it writes. */
export interface Guard {
  maxTokens: number;
  /** For `chat`: the messages, and any other field of the request. Absent when the model has no chat template. */
  chat?(context: Context): { messages: ChatMessage[]; [field: string]: unknown };
  /** For `completions`. Absent when only the model's chat template knows its prompt. */
  prompt?(context: Context): string;
  /** Absent when the verdict is a mark, not a word. */
  answers?: Answers;
  /** `text` is the answer without the model's thoughts. Undefined when it holds no verdict. */
  read(text: string): Verdict | undefined;
  /** Why a text holds no verdict, where the guard can tell. */
  explain?(text: string): string | undefined;
}

export const YES_BLOCKS: Answers = { block: ['yes'], allow: ['no'] };
export const UNSAFE_BLOCKS: Answers = { block: ['unsafe'], allow: ['safe'] };

/** The verdict in a pattern's first group. The pattern needs the `d` flag. */
export function findAnswer(text: string, pattern: RegExp, answers: Answers): Verdict | undefined {
  const [start, end] = pattern.exec(text)?.indices?.[1] ?? [];
  if (start === undefined || end === undefined) return undefined;
  const word = text.slice(start, end).trim().toLowerCase();
  const block = answers.block.includes(word);
  return block || answers.allow.includes(word) ? { block, start, end } : undefined;
}
