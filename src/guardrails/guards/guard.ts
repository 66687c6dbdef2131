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

/** How to ask one kind of guard model, and how to read what it writes. */
export interface Guard {
  maxTokens: number;
  messages(context: Context): ChatMessage[];
  /** `text` is the answer without the model's thoughts. Undefined when it holds no verdict. */
  read(text: string): Verdict | undefined;
}

/** The verdict in a pattern's first group. The pattern needs the `d` flag. */
export function findWord(text: string, pattern: RegExp, blocking: readonly string[]): Verdict | undefined {
  const match = pattern.exec(text);
  const [start, end] = match?.indices?.[1] ?? [];
  if (start === undefined || end === undefined) return undefined;
  return { block: blocking.includes(text.slice(start, end).toLowerCase()), start, end };
}
