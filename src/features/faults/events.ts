// What `faults` writes to events.jsonl. With calls.jsonl, it is all that the failure-path figures are computed from.

import * as z from 'zod';
import { OUTCOMES } from '../../store/call-record.js';
import { defineEvent, type EventKind, type FieldsOf } from '../../store/event.js';

/** What has crossed the proxy since its fault was last switched. */
export const proxyTrafficSchema = z.object({
  /** The calls that reached the proxy. */
  calls: z.number(),
  /** Those that the fault hit. */
  faulted: z.number(),
  /** Those for which the real detector could not be reached. */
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

/** What has crossed the proxy since its fault was last switched. It is taken each second of a phase, and at its end. */
export const trafficEvent = defineEvent('proxy-traffic', {
  cell: z.string(),
  phase,
  /** When it was taken, from the start of the phase. */
  atMs: z.number(),
  ...proxyTrafficSchema.shape,
});

/** A long call, or a call of the recovery. */
export const phaseCallEvent = defineEvent('fault-call', {
  cell: z.string(),
  phase,
  item: z.string(),
  /** When it was due, from the start of its phase. */
  dueMs: z.number(),
  /** From then to its end. */
  latencyMs: z.number(),
  /** How it ended. */
  outcome: z.enum(OUTCOMES),
});
export type PhaseCall = FieldsOf<typeof phaseCallEvent>;

/** Written when a phase is over. Without it, the run was stopped during that phase. */
export const phaseEndEvent = defineEvent('fault-phase', {
  cell: z.string(),
  phase,
  /** The timeout of its calls. */
  timeoutMs: z.number(),
  /** The unscored calls that were sent with them. */
  unscored: z.number(),
});

/** A fault was put on, or lifted. */
export const switchEvent = defineEvent('fault-switch', {
  cell: z.string(),
  /** The fault from now on. */
  fault: z.string(),
  at: z.string(),
});

export const FAULT_EVENTS: readonly EventKind[] = [trafficEvent, phaseCallEvent, phaseEndEvent, switchEvent];
