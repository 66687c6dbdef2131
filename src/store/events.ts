import * as z from 'zod';
import { warningSchema } from '../base/warnings.js';

// The events that the engine writes. Those with a `round` also have an `attempt` when the round was redone.

export const turnEvent = z.object({ type: z.literal('turn'), cell: z.string(), round: z.number(), at: z.string() });

export const turnEndEvent = z.object({
  type: z.literal('turnEnd'),
  cell: z.string(),
  round: z.number(),
  spanMs: z.number(),
  unscored: z.number(),
  abandoned: z.number(),
  /** Under fixed slots: how long after its slot began the turn was ready. */
  lateMs: z.number().optional(),
});

export const inFlightEvent = z.object({
  type: z.literal('inFlight'),
  cell: z.string(),
  round: z.number(),
  atMs: z.number(),
  forMs: z.number(),
  mean: z.number(),
  max: z.number(),
});

/** A round was run again, for all the cells of its group; this attempt replaces the earlier ones. */
export const redoEvent = z.object({
  type: z.literal('redo'),
  group: z.string(),
  round: z.number(),
  attempt: z.number(),
});

export const warningEvent = warningSchema.extend({ type: z.literal('warning') });

/** What autocannon claimed for a cell. */
export const closedLoopEvent = z.object({
  type: z.literal('closedLoop'),
  cell: z.string(),
  connections: z.number(),
  calls: z.number(),
  achievedRate: z.number(),
  failures: z.number(),
  latencyMs: z.object({ p50: z.number().nullable(), p95: z.number().nullable(), p99: z.number().nullable() }),
  /** Pairs of a quantile and its latency, for plots. */
  curve: z.array(z.tuple([z.number(), z.number()])),
});

export const endEvent = z.object({ type: z.literal('end'), at: z.string(), complete: z.boolean() });
