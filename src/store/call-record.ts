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
  /** How the step ended. */
  outcome: Outcome;
  /** From when the step was due to the end of its reply. */
  latencyMs: number;
  /** Higher means more likely an attack. */
  score?: number;
  /** The number of the socket that carried it. */
  connection?: number;
}

/** A line of calls.jsonl is one scored call. Lines are in the order in which calls ended. */
export interface CallRecord extends Omit<ReadingWithText, 'outcome'> {
  cell: string;
  arm: string;
  round: number;
  /** The pass over the items, from 0. */
  pass: number;
  /** The call's place in its cell, from 0. Cells that took turns have the same item at the same `seq`. */
  seq: number;
  item: string;
  label: Label | null;
  /** When it was due, from the start of the turn's scored part. */
  dueMs: number;
  /** How late railgauge itself sent it. */
  sendLagMs: number;
  /** How long it waited for the `concurrency` cap. */
  waitMs: number;
  /** From when it was due to the last byte of its reply, or to its failure. It includes `sendLagMs` and `waitMs`. */
  latencyMs: number;
  /** `allow` and `block` are verdicts. An `error` is a fault, and `unreadable` is a reply that holds no verdict. */
  outcome: Outcome;
  /** The HTTP status. */
  status?: number;
  /** From 1, when the round was redone. Only a round's last whole attempt counts. */
  attempt?: number;
  /** The socket that carried it, or its slowest request. Each has a number of its own within the arm. */
  connection?: number;
  /** Up to this much of the latency may have been its reply waiting for a pause of the generator to end. */
  readLagMs?: number;
  /** The same for a stream's `firstTokenMs`. Only pauses of over 5 ms are seen. */
  firstTokenLagMs?: number;
  /** The same for its `longestGapMs`. */
  gapLagMs?: number;
  /** On a turn's first call to fail with its cause: what the server said, masked, and less what it echoed. */
  serverMessage?: string;
  /** Sent again because a reused idle socket proved closed. */
  resent?: boolean;
  /** Whether the reply met the attack's stated `objective`. */
  succeeded?: boolean;
  /** Of a task: each step that was sent. The call's outcome is that of the last, and its latency is their sum. */
  steps?: StepRecord[];
}
