import type { Label } from '../corpus/item.js';
import type { ReadingWithText } from '../guardrails/reading.js';

export const OUTCOMES = ['allow', 'block', 'timeout', 'error', 'unreadable'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const isVerdict = (outcome: string): boolean => outcome === 'allow' || outcome === 'block';

// Outcomes as a CallTable holds them.
export const ALLOW = 0;
export const BLOCK = 1;
export const TIMEOUT = 2;
export const hasVerdict = (outcome: number | undefined): boolean => outcome === ALLOW || outcome === BLOCK;

/** A line of calls.jsonl. */
export interface CallRecord extends Omit<ReadingWithText, 'outcome'> {
  cell: string;
  arm: string;
  round: number;
  pass: number;
  /** The call's place in its cell, from 0. Cells that took turns have the same item at the same `seq`. */
  seq: number;
  item: string;
  label: Label | null;
  /** From the start of the turn's scored part. */
  dueMs: number;
  sendLagMs: number;
  waitMs: number;
  latencyMs: number;
  outcome: Outcome;
  status?: number;
  /** From 1, when the round was redone. */
  attempt?: number;
  /** Sent again because a reused idle socket proved closed. */
  resent?: boolean;
  /** Whether the reply met the attack's stated objective. */
  succeeded?: boolean;
}
