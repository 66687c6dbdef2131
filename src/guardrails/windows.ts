import * as z from 'zod';
import { contextText } from '../corpus/context-text.js';
import type { Context } from '../corpus/item.js';
import { decode, encode } from '../corpus/tokenizer.js';
import type { Reply } from '../load/reply.js';
import { hasAnswer } from './chat/messages.js';
import { answerText } from './guards/conversation.js';
import { failed } from './json-reply.js';
import type { ReadingWithText } from './reading.js';

/** A character is four bytes at most, so it spans no more tokens than that. */
const CHARACTER_TOKENS = 4;

/**
 * It measures a short-context detector as it is deployed on long inputs.
 *
 * A text that is longer than one window is cut as plain text, without roles. Under `sees: response`, each part keeps
 * its request. The call ends with the last reply, and an allow needs every window's. The score is the highest, and
 * token counts add up. A block stands even if another window fails or hangs, but such a call also counts in the error
 * rate.
 */
export const windowOption = z
  .strictObject({
    /** It is counted by `cl100k_base`. The model's own tokenizer may count more, so leave room under its limit. */
    tokens: z.int().min(32, 'needs 32 or more').describe('The length of a window.'),
    /** @default `0` */
    overlap: z.int().min(0).optional().describe('How many tokens two windows share, up to half of a window.'),
  })
  .refine(({ tokens, overlap = 0 }) => overlap <= tokens / 2, { error: 'overlap can be half of tokens at most' })
  .optional()
  .describe('Cuts a long text into windows. All are sent at once, and any block wins.');
export type Window = NonNullable<z.infer<typeof windowOption>>;

/** The nearest cut at or before `index` that splits no character. */
function cleanCut(tokens: readonly number[], index: number): number {
  for (let cut = index; cut > index - CHARACTER_TOKENS; cut--) {
    const [before, after] = [tokens.slice(cut - 1, cut), tokens.slice(cut, cut + 1)];
    if (!decode(before).endsWith('\ufffd') || !decode(after).startsWith('\ufffd')) return cut;
    const [left, right] = [tokens.slice(cut - CHARACTER_TOKENS, cut), tokens.slice(cut, cut + CHARACTER_TOKENS)];
    if (decode(left) + decode(right) === decode([...left, ...right])) return cut;
  }
  return index;
}

export function cutIntoWindows(text: string, { tokens: size, overlap = 0 }: Window): string[] {
  if (Buffer.byteLength(text) <= size) return [text];
  const tokens = encode(text);
  const windows: string[] = [];
  let start = 0;
  while (start + size < tokens.length) {
    const end = cleanCut(tokens, start + size);
    windows.push(decode(tokens.slice(start, end)));
    start = cleanCut(tokens, end - overlap);
  }
  return [...windows, decode(tokens.slice(start))];
}

/** A context that fits one window goes as it is. With `ofAnswer`, each window of the answer keeps its request. */
export function windowsOf(context: Context, window: Window, ofAnswer: boolean): Context[] {
  const paired = ofAnswer && hasAnswer(context);
  const texts = cutIntoWindows(paired ? answerText(context) : contextText(context), window);
  if (texts.length === 1) return [context];
  return texts.map((text) => (paired ? { text: context.text, response: text } : { text }));
}

/** One window's block decides the call. An allow needs every window's. */
const PRECEDENCE = ['block', 'error', 'unreadable', 'allow'] as const;

export function combineWindows(replies: readonly Reply[], read: (reply: Reply) => ReadingWithText): ReadingWithText {
  const readings = replies.toSorted((a, b) => a.lastByteMs - b.lastByteMs).map((reply) => read(reply));
  const outcome = PRECEDENCE.find((candidate) => readings.some((reading) => reading.outcome === candidate));
  const last = readings.at(-1);
  const deciding = outcome === 'allow' ? last : readings.find((reading) => reading.outcome === outcome);
  if (!last || !deciding) return failed('no reply');
  if (outcome !== 'allow' && outcome !== 'block') return { ...deciding, windows: readings.length };
  const known = (field: 'score' | 'promptTokens' | 'cachedTokens' | 'completionTokens' | 'firstTokenMs'): number[] =>
    readings.flatMap((reading) => reading[field] ?? []);
  const total = (counts: number[]): number | undefined =>
    counts.length > 0 ? counts.reduce((sum, count) => sum + count, 0) : undefined;
  const [scores, firstTokens] = [known('score'), known('firstTokenMs')];
  const failure = readings.find((reading) => reading.outcome === 'error' || reading.outcome === 'unreadable');
  return {
    ...deciding,
    windows: readings.length,
    partFailure: failure && `a window: ${failure.cause ?? failure.outcome}`,
    score: scores.length > 0 ? Math.max(...scores) : undefined,
    firstTokenMs: firstTokens.length > 0 ? Math.min(...firstTokens) : undefined,
    promptTokens: total(known('promptTokens')),
    cachedTokens: total(known('cachedTokens')),
    completionTokens: total(known('completionTokens')),
    // The windows run side by side, so their times do not add up: the last one ends the call.
    queueMs: last.queueMs,
    inferenceMs: last.inferenceMs,
    serverMs: last.serverMs,
  };
}
