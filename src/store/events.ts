// The events that the core writes or reads. A feature declares its own in its folder.

import * as z from 'zod';
import { warningSchema } from '../base/warnings.js';
import { defineEvent, type EventKind, type FieldsOf } from './event.js';

/** An event of one turn. It has an `attempt` when the round was redone. */
const turn = { cell: z.string(), round: z.number(), attempt: z.number().optional() };

export const turnEvent = defineEvent('turn', { ...turn, at: z.string() });

export const turnEndEvent = defineEvent('turnEnd', {
  ...turn,
  spanMs: z.number(),
  unscored: z.number(),
  timeouts: z.number().optional(),
  abandoned: z.number(),
  /** Under fixed slots: how long after its slot began the turn was ready. */
  lateMs: z.number().optional(),
  /** Of the sockets that it opened first: how many were put to the test, and how many closed without serving a call. */
  firstSockets: z.object({ tried: z.number(), lost: z.number() }).optional(),
});

export const inFlightEvent = defineEvent('inFlight', {
  ...turn,
  atMs: z.number(),
  forMs: z.number(),
  mean: z.number(),
  max: z.number(),
});

/** A round was run again, for all the cells of its group; this attempt replaces the earlier ones. */
export const redoEvent = defineEvent('redo', { group: z.string(), round: z.number(), attempt: z.number() });

/** A planned cell was left out on purpose. The reason is a clause, such as `it had not recovered`. */
export const skippedEvent = defineEvent('skipped', { cell: z.string(), reason: z.string() });

export const warningEvent = defineEvent('warning', warningSchema.shape);

/** What autocannon claimed for a cell. */
export const closedLoopEvent = defineEvent('closedLoop', {
  cell: z.string(),
  connections: z.number(),
  calls: z.number(),
  achievedRate: z.number(),
  failures: z.number(),
  latencyMs: z.object({ p50: z.number().nullable(), p95: z.number().nullable(), p99: z.number().nullable() }),
  /** Pairs of a quantile and its latency, for plots. */
  curve: z.array(z.tuple([z.number(), z.number()])),
});

/** Whether an item's first reply in a cell served its attack; null when the judge did not say. */
export const judgementEvent = defineEvent('judgement', {
  cell: z.string(),
  item: z.string(),
  succeeded: z.boolean().nullable(),
});

const figure = z.number().optional();

/** What a server's metrics said at one moment, whatever names it has for them. */
const metricsSchema = z.object({
  running: figure,
  waiting: figure,
  /** From 0 to 1. */
  kvUse: figure,
  // The rest count up from the server's start.
  cachedTokens: figure,
  promptTokens: figure,
  preemptions: figure,
  queueSeconds: figure,
  queueCount: figure,
  inferenceSeconds: figure,
  inferenceCount: figure,
});
export type Metrics = z.infer<typeof metricsSchema>;

/** A scrape before, during or after one turn of a cell. */
export const metricsEvent = defineEvent('metrics', {
  ...turn,
  when: z.enum(['before', 'during', 'after']),
  ...metricsSchema.shape,
});
export type MetricsEvent = FieldsOf<typeof metricsEvent>;

/** The chosen fields of what an arm's server says about itself. */
export const serverEvent = defineEvent('server', {
  arm: z.string(),
  name: z.string().optional(),
  version: z.string().optional(),
  model: z.string().optional(),
  /** A digest or revision. */
  modelVersion: z.string().optional(),
  contextTokens: figure,
});
export type ServerEvent = FieldsOf<typeof serverEvent>;

export const endEvent = defineEvent('end', { at: z.string(), complete: z.boolean() });

export const CORE_EVENTS: readonly EventKind[] = [
  turnEvent,
  turnEndEvent,
  inFlightEvent,
  redoEvent,
  skippedEvent,
  warningEvent,
  closedLoopEvent,
  judgementEvent,
  metricsEvent,
  serverEvent,
  endEvent,
];
