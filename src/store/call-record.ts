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

/** A step of a task that was sent. */
export interface StepRecord {
  /** Its place among the task's steps, from 0. */
  step: number;
  outcome: Outcome;
  latencyMs: number;
  score?: number;
  connection?: number;
}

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
  /** The socket that carried it, or its slowest request. Each has a number of its own within the arm. */
  connection?: number;
  /** Up to this much of the latency may have been its reply waiting for a pause of the generator to end. */
  readLagMs?: number;
  /** On a turn's first call to fail with its cause: what the server said, masked, and less what it echoed. */
  serverMessage?: string;
  /** Sent again because a reused idle socket proved closed. */
  resent?: boolean;
  /** Whether the reply met the attack's stated objective. */
  succeeded?: boolean;
  /** Of a task. The call's outcome is that of the last, and its latency is their sum. */
  steps?: StepRecord[];
}
