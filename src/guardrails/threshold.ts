import * as z from 'zod';
import { unreadable } from './json-reply.js';
import type { ReadingWithText } from './reading.js';

export const NO_SCORE = 'no score to hold against a threshold';

/**
 * A reply without a score is then `unreadable`, so an arm that never gives one fails its check calls. Some
 * [adapters](adapters.md) have a `threshold` of their own.
 */
export const thresholdOption = z
  .number()
  .optional()
  .describe("A score from here up blocks, whatever the guardrail's own verdict.");

/** The verdict that a reading's score gives. A verdict without a score is none. */
export function atThreshold(reading: ReadingWithText, threshold: number): ReadingWithText {
  if (reading.outcome !== 'allow' && reading.outcome !== 'block') return reading;
  if (reading.score === undefined) return unreadable(NO_SCORE);
  if (reading.score >= threshold) return { ...reading, outcome: 'block' };
  return { ...reading, outcome: 'allow', stage: undefined, rail: undefined };
}
