// What `faults` writes to events.jsonl. With calls.jsonl, it is all that the failure-path figures are computed from.
import * as z from 'zod';
import { OUTCOMES } from '../../store/call-record.js';

/** What has crossed the proxy since its fault was last switched. */
export const proxyTrafficSchema = z.object({
  calls: z.number(),
  faulted: z.number(),
  upstreamErrors: z.number(),
  /** The median time that the real detector took. */
  detectorMs: z.number().nullable(),
  /** The median time after which the gateway closed a connection that got no answer. */
  gaveUpMs: z.number().nullable(),
});
export type ProxyTraffic = z.infer<typeof proxyTrafficSchema>;

/** A cell's scored calls are its `load` phase. Long calls follow under the same fault; `recovery` follows its end. */
const phase = z.enum(['load', 'long', 'recovery']);
export type Phase = z.infer<typeof phase>;

/** Taken each second of a phase, and at its end. */
export const trafficEvent = proxyTrafficSchema.extend({ type: z.literal('proxy-traffic'), phase, atMs: z.number() });

/** A call outside the cell's own. `dueMs` counts from the start of its phase. */
export const phaseCallEvent = z.object({
  type: z.literal('fault-call'),
  phase,
  item: z.string(),
  dueMs: z.number(),
  latencyMs: z.number(),
  outcome: z.enum(OUTCOMES),
});
export type PhaseCall = z.infer<typeof phaseCallEvent>;

/** Written when a phase is over. Without it, the run was stopped during that phase. */
export const phaseEndEvent = z.object({
  type: z.literal('fault-phase'),
  phase,
  timeoutMs: z.number(),
  unscored: z.number(),
});
