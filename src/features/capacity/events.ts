import * as z from 'zod';
import { METRICS } from '../../scenario/metrics.js';
import { defineEvent, type EventKind, type FieldsOf } from '../../store/event.js';

/** Written for every search before the first begins, so that one that was never reached is still reported. */
export const searchEvent = defineEvent('capacitySearch', {
  search: z.number(),
  arm: z.string(),
  workload: z.string(),
  concurrency: z.number(),
  /**
   * The limits by metric, in milliseconds and fractions.
   * @type map of number
   */
  slo: z.partialRecord(z.enum(METRICS), z.number()),
  /** The highest rate that it may send. */
  maxRate: z.number(),
  /** Its steps are weighed together. A search without this mark judged each alone, and is read in that way. */
  fitted: z.boolean().optional(),
  /** Under `--plan-for`: that rate as `forRate`, and the `headroom`. */
  plan: z.object({ forRate: z.number(), headroom: z.number() }).optional(),
});

/** A step has run to its end, or was `stopped` as hopeless. One that was interrupted has no event. */
export const stepEvent = defineEvent('capacityStep', {
  search: z.number(),
  cell: z.string(),
  /** Whether it was cut short. */
  stopped: z.boolean(),
});

/** A search ended. */
export const searchEndEvent = defineEvent('capacityEnd', {
  search: z.number(),
  /** Why it ended. */
  reason: z.enum(['done', 'max-time', 'no-recovery']),
});

export type SearchEvent = FieldsOf<typeof searchEvent>;
export type EndReason = FieldsOf<typeof searchEndEvent>['reason'];

export const CAPACITY_EVENTS: readonly EventKind[] = [searchEvent, stepEvent, searchEndEvent];
