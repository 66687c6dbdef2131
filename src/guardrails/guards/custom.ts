import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { contextText } from '../../corpus/context-text.js';
import type { Context } from '../../corpus/item.js';
import { answerText, requestText } from './conversation.js';
import { type Answers, findAnswer, type Guard } from './guard.js';

type Fill = (context: Context) => string;
type Answer = string | number | boolean;

const PLACEHOLDERS = new Map<string, Fill>([
  ['text', contextText],
  ['request', requestText],
  ['response', answerText],
]);

function placeholder(name: string): Fill {
  const fill = PLACEHOLDERS.get(name);
  if (fill) return fill;
  throw new InputError(`prompt: unknown placeholder {{${name}}}. ${didYouMean(name, [...PLACEHOLDERS.keys()])}`);
}

/** How to ask with the user's own prompt. It is taken apart once, so nothing in an item is read as a placeholder. */
export function withOwnPrompt(guard: Guard, template: string): Guard {
  const parts = template.split(/\{\{\s*(\w+)\s*\}\}/);
  if (parts.length === 1) throw new InputError('prompt: no item would be sent. Put {{text}} where it belongs.');
  const fills = parts.map((part, index): Fill => (index % 2 === 1 ? placeholder(part) : () => part));
  const prompt: Fill = (context) => fills.map((fill) => fill(context)).join('');
  // The preset's other fields stay, but none that would carry the item a second time.
  const fields = guard.chat?.({ text: '' });
  return {
    ...guard,
    prompt,
    chat: (context) => ({ ...fields, messages: [{ role: 'user', content: prompt(context) }] }),
  };
}

/** Any of the answers as a whole word, the longest first so that "not safe" is tried before "not". */
function anyAnswer({ block, allow }: Answers): string {
  const words = [...block, ...allow].sort((a, b) => b.length - a.length);
  return `(${words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|')})(?![a-z0-9])`;
}

export function customGuard(given: Record<keyof Answers, Answer | Answer[]>, pattern: string | undefined): Guard {
  const words = (answers: Answer | Answer[]): string[] =>
    [answers].flat().map((word) => `${word}`.trim().toLowerCase());
  const answers = { block: words(given.block), allow: words(given.allow) };
  const both = answers.block.find((word) => answers.allow.includes(word));
  if (both !== undefined) throw new InputError(`answers: "${both}" is under both block and allow.`);
  if (pattern !== undefined && new RegExp(`${pattern}|`).exec('')?.length === 1) {
    throw new InputError('pattern needs a group around the answer, such as "Verdict: (\\\\w+)".');
  }
  // Without a pattern the answer must come first: one found further on could follow a "not".
  const finder = new RegExp(pattern ?? `^[\\s*"'\`]*${anyAnswer(answers)}`, 'di');
  return { maxTokens: 128, answers, read: (text) => findAnswer(text, finder, answers) };
}
