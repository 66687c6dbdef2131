import * as z from 'zod';
import { setting } from '../../base/format.js';
import { OUTCOMES } from '../../store/call-record.js';
import { defineEvent, type FieldsOf } from '../../store/event.js';

/** A source is one entry of `load.background`, known by its place in the list. */
const ofSource = {
  cell: z.string(),
  /** Its place in `load.background`, from 0. */
  source: z.number(),
};

/** What was to run beside a cell. It is written before the cell's first turn, so that a missing turn shows. */
export const sourceEvent = defineEvent('backgroundSource', {
  ...ofSource,
  arm: z.string(),
  workload: z.string(),
  rate: z.number(),
  /** How its calls are spaced. */
  arrivals: z.enum(['even', 'poisson']),
  /** The timeout of its calls. */
  timeoutMs: z.number(),
});
export type SourceEvent = FieldsOf<typeof sourceEvent>;

export const sourceWords = ({ arm, workload, rate }: Pick<SourceEvent, 'arm' | 'workload' | 'rate'>): string =>
  `${arm} at ${setting(rate)}/s of ${workload}`;

const time = z.number().min(0);

/** The fields of a call's record that are kept. `seq` counts from the start of the turn. */
export const callSchema = z.object({
  seq: z.int().min(0).max(1e8),
  dueMs: time,
  sendLagMs: time,
  waitMs: time,
  latencyMs: time,
  outcome: z.enum(OUTCOMES),
  readLagMs: time.optional(),
  firstTokenMs: time.optional(),
  longestGapMs: time.optional(),
  tokenMs: time.optional(),
  cause: z.string().optional(),
  serverMessage: z.string().optional(),
  resent: z.literal(true).optional(),
});

/** A source's calls that were due in the scored part of a turn, or in the same stretch with the source `alone`. */
export const callsEvent = defineEvent('backgroundCalls', {
  ...ofSource,
  round: z.number(),
  attempt: z.number().optional(),
  /** Whether the source ran with no other load. */
  alone: z.boolean(),
  /** Calls that were due and never ended. */
  abandoned: z.number(),
  /**
   * The calls, with some of the fields of calls.jsonl. `seq` counts from the start of the turn.
   * @type list of [calls](#callsjsonl)
   */
  calls: z.array(callSchema),
});
export type CallsEvent = FieldsOf<typeof callsEvent>;
