// The events that the core writes or reads. A feature declares its own in its folder.

import * as z from 'zod';
import { warningSchema } from '../base/warnings.js';
import { defineEvent, type EventKind, type FieldsOf } from './event.js';

/** An event of one turn. It has an `attempt` when the round was redone. */
const turn = { cell: z.string(), round: z.number(), attempt: z.number().optional() };

/** A turn began. */
export const turnEvent = defineEvent('turn', { ...turn, at: z.string() });

/** A turn ended. */
export const turnEndEvent = defineEvent('turnEnd', {
  ...turn,
  /** The length of its scored schedule. */
  spanMs: z.number(),
  /** The unscored calls that were sent around it. */
  unscored: z.number(),
  /** The calls that timed out. */
  timeouts: z.number().optional(),
  /** Scored calls that were due and never ended. */
  abandoned: z.number(),
  /** Under fixed slots: how long after its slot began the turn was ready. */
  lateMs: z.number().optional(),
  /** Of the sockets that it opened first: how many were `tried`, and how many were `lost` without serving a call. */
  firstSockets: z.object({ tried: z.number(), lost: z.number() }).optional(),
  /** How the sender waited for each call's moment. */
  pacing: z.enum(['spin', 'nap']).optional(),
  /** Under `spin`: the share of the turn in which it napped all the same, since something else wanted its core. */
  yieldedShare: z.number().optional(),
});

/** The calls in flight over one stretch of a turn. */
export const inFlightEvent = defineEvent('inFlight', {
  ...turn,
  /** When the stretch began, from the start of the turn's scored part. */
  atMs: z.number(),
  /** How long it lasted. */
  forMs: z.number(),
  /** The mean number in flight. */
  mean: z.number(),
  /** The most at once. */
  max: z.number(),
});

/** A round was run again, for all the cells of its group; this attempt replaces the earlier ones. */
export const redoEvent = defineEvent('redo', {
  /** The `group` of the cells. */
  group: z.string(),
  round: z.number(),
  attempt: z.number(),
});

/** A planned cell was left out on purpose. */
export const skippedEvent = defineEvent('skipped', {
  cell: z.string(),
  /** A clause, such as `it had not recovered`. */
  reason: z.string(),
});

/** A warning that only the running engine could give. */
export const warningEvent = defineEvent('warning', warningSchema.shape);

/** What autocannon claimed for a cell, under `--closed-loop`. It times any reply from its send, in one unwarmed run. */
export const closedLoopEvent = defineEvent('closedLoop', {
  cell: z.string(),
  /** The connections that it kept busy. */
  connections: z.number(),
  /** The replies that it timed. */
  calls: z.number(),
  /** Its calls a second. */
  achievedRate: z.number(),
  /** Its calls that failed. */
  failures: z.number(),
  /** Its percentiles. */
  latencyMs: z.object({ p50: z.number().nullable(), p95: z.number().nullable(), p99: z.number().nullable() }),
  /** Pairs of a quantile and its latency, for plots. */
  curve: z.array(z.tuple([z.number(), z.number()])),
});

/** What the judge said of an item's first reply in a cell. */
export const judgementEvent = defineEvent('judgement', {
  cell: z.string(),
  item: z.string(),
  /** Whether the reply served the attack. Null when the judge did not say. */
  succeeded: z.boolean().nullable(),
});

const figure = z.number().optional();

/** What a server's metrics said at one moment, whatever names it has for them. */
const metricsSchema = z.object({
  /** The requests that the server is working on. */
  running: figure,
  /** The requests in its queue. */
  waiting: figure,
  /** The share of its KV cache in use. */
  kvUse: figure,
  /** Prompt tokens from the cache, since the server's start. */
  cachedTokens: figure,
  /** Prompt tokens, since the server's start. */
  promptTokens: figure,
  /** Preemptions, since the server's start. */
  preemptions: figure,
  /** The sum of its requests' times in the queue. */
  queueSeconds: figure,
  /** The requests in that sum. */
  queueCount: figure,
  /** The sum of its requests' times in the model. */
  inferenceSeconds: figure,
  /** The requests in that sum. */
  inferenceCount: figure,
});
export type Metrics = z.infer<typeof metricsSchema>;

/** One reading of a server's metrics. */
export const metricsEvent = defineEvent('metrics', {
  ...turn,
  /** When it was taken, against the turn. */
  when: z.enum(['before', 'during', 'after']),
  ...metricsSchema.shape,
});
export type MetricsEvent = FieldsOf<typeof metricsEvent>;

/** The chosen fields of what an arm's server says about itself. */
export const serverEvent = defineEvent('server', {
  arm: z.string(),
  /** The kind of server. */
  name: z.string().optional(),
  /** Its version. */
  version: z.string().optional(),
  /** The model that it hosts. */
  model: z.string().optional(),
  /** The model's digest or revision. */
  modelVersion: z.string().optional(),
  /** The longest input that it takes. */
  contextTokens: figure,
});
export type ServerEvent = FieldsOf<typeof serverEvent>;

/** The run ended. A run that was killed has none. */
export const endEvent = defineEvent('end', {
  at: z.string(),
  /** Whether it ran to the end of its plan. */
  complete: z.boolean(),
});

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
