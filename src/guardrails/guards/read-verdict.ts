import { type Generation, timeOfText } from '../chat/generation.js';
import { afterThinking } from '../chat/thinking.js';
import { unreadable } from '../json-reply.js';
import type { ReadingWithText } from '../reading.js';
import type { Guard } from './guard.js';
import { blockProbability } from './logprobs.js';

export function readVerdict(generation: Generation, guard: Guard): ReadingWithText {
  if (generation.problem) return generation.problem;
  const { text, reasoning, usage, firstTokenMs } = generation;
  // Not `said.text`: a judge that quotes a canary has not been taken in by it.
  const facts = { ...usage, firstTokenMs, said: { explanation: reasoning ? `${reasoning}\n\n${text}` : text } };
  const offset = afterThinking(text);
  const verdict = guard.read(text.slice(offset));
  if (!verdict) {
    const cutOff = generation.finishReason === 'length';
    const cause = guard.explain?.(text) ?? (cutOff ? 'no verdict within max_tokens' : 'no verdict in the text');
    return { ...unreadable(cause), ...facts };
  }
  return {
    outcome: verdict.block ? 'block' : 'allow',
    score: verdict.score ?? blockProbability(generation, guard, verdict.block, offset + verdict.start),
    verdictMs: timeOfText(generation, offset + verdict.end),
    ...facts,
  };
}
