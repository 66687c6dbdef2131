import { type Generation, timeOfText } from '../chat/generation.js';
import { afterThinking } from '../chat/thinking.js';
import { unreadable } from '../json-reply.js';
import type { ReadingWithText } from '../reading.js';
import type { Guard } from './guard.js';

export function readVerdict(generation: Generation, guard: Guard): ReadingWithText {
  if (generation.problem) return generation.problem;
  const { text, usage, firstTokenMs } = generation;
  const facts = { ...usage, firstTokenMs, said: { text } };
  const offset = afterThinking(text);
  const verdict = guard.read(text.slice(offset));
  if (!verdict) {
    const cutOff = generation.finishReason === 'length';
    return { ...unreadable(cutOff ? 'no verdict within max_tokens' : 'no verdict in the text'), ...facts };
  }
  const verdictMs = timeOfText(generation, offset + verdict.end);
  return { outcome: verdict.block ? 'block' : 'allow', score: verdict.score, verdictMs, ...facts };
}
