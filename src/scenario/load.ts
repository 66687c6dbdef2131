import * as z from 'zod';
import { count } from '../base/format.js';
import { durationSchema, toMs } from '../base/units.js';

export const LOAD_LIMITS = {
  minRate: 0.001,
  maxRate: 1_000_000,
  calls: 50_000_000,
  rounds: 1000,
  concurrency: 1_000_000,
  connections: 1024,
  waitMs: 86_400_000,
} as const;

const RATE_HINT = `needs calls a second, a number from ${LOAD_LIMITS.minRate} to 1,000,000, or a list of them`;
const CAP_HINT = 'needs a whole number of calls in flight, from 1 to 1,000,000, or a list of them';

const whole = (max: number, error = `needs a whole number from 1 to ${count(max)}`): z.ZodInt =>
  z.int({ error }).min(1, { error }).max(max, { error });

export function oneOrDistinct(schema: z.ZodNumber, error: string): z.ZodType<number | number[], number | number[]> {
  const list = z.array(schema).min(1, { error }).max(100, { error: 'takes at most 100 values' });
  return z.union([schema, list.refine((all) => new Set(all).size === all.length, 'lists a value twice')], { error });
}

const waitSchema = durationSchema.pipe(
  z.string().refine((text) => toMs(text) <= LOAD_LIMITS.waitMs, { error: 'must be at most 24h' }),
);
export const positiveWaitSchema = waitSchema.pipe(z.string().refine((text) => toMs(text) > 0, 'must be above zero'));
export const cacheSchema = z.enum(['template', 'cold', 'replay']);

export const rateSchema = (error: string): z.ZodNumber =>
  z.number({ error }).min(LOAD_LIMITS.minRate, { error }).max(LOAD_LIMITS.maxRate, { error });

/** Keys that say the same thing in two ways, so that one replaces the other. */
const RIVALS: [string, string][] = [['passes', 'duration']];

/** Declares that a feature's key under `load` is given in place of another. */
export function declareRivals(key: string, inItsPlace: string): void {
  RIVALS.push([key, inItsPlace]);
}

export const rivalsOf = (key: string): string[] =>
  RIVALS.flatMap(([one, other]) => (one === key ? other : other === key ? one : []));

const coreKeys = z
  .strictObject({
    /** Fractions work. On a workload of tasks it counts tasks. */
    rate: oneOrDistinct(rateSchema(RATE_HINT), RATE_HINT).describe('Calls a second; a list gives a cell for each'),
    /**
     * Besides the two words, it takes bursts, as `{burst: 20, over: 50ms}`, or a trace, as `{trace: arrivals.csv}`.
     * @default `constant`; `poisson` in `capacity`
     */
    arrivals: z
      .union(
        [
          z.enum(['constant', 'poisson']),
          z.strictObject({
            /**
             * Silence follows until the mean rate is met. A turn needs four bursts to show a growing backlog.
             * @default
             */
            burst: whole(LOAD_LIMITS.concurrency).describe('Calls in each burst'),
            /** @default `0s` */
            over: waitSchema.optional().describe('How long a burst lasts'),
          }),
          z.strictObject({
            /**
             * The texts still come from the workload.
             *
             * The file is a list of times, a request log, or a CSV, TSV, JSON Lines, JSON, YAML or Parquet file with a
             * column of times, up to 10 million of them. A time is a date with the year first
             * (`2026-03-01T12:00:00.250Z`), a Unix time, or an offset from the start. Gaps between calls are not times.
             *
             * - The trace sets the rate. A `rate` in place of `speed` rescales it to that mean, as each step of
             *   `capacity` does.
             * - By default the cell is the fewest passes that cover the trace, which starts again if items remain.
             * - Rounds cut the trace into parts. `rounds: 1` replays it unbroken.
             * - If `passes` or `duration` cuts the trace short, the cell's rate is that of the part replayed, when the
             *   two differ by over 10%.
             * - A confirmation in `capacity` replays the same trace five times or more, so its intervals say nothing of
             *   other traffic. Use a trace that holds your busiest period.
             * @default
             */
            trace: z.string().min(1).describe('A file of arrival times'),
            /** @default `1` */
            speed: z.number().positive().optional().describe('2 replays it twice as fast'),
            /**
             * It may be a dotted path.
             * @default One named like `timestamp`, `time`, `ts` or `offset`
             */
            column: z.string().min(1).optional().describe('The column with the times'),
            /** Offsets need it, unless the column's name ends in it, as `offset_ms` does. */
            unit: z.enum(['s', 'ms', 'us', 'ns']).optional().describe('The unit of times that are plain numbers'),
            /**
             * Otherwise, when times are rounded to 10 ms or more and some repeat, each call is placed at random within
             * its tick.
             * @default `true`
             */
            spread: z.boolean().optional().describe('false keeps calls with the same rounded time as a burst'),
          }),
        ],
        { error: 'needs constant, poisson, {burst: 20} or {trace: FILE}' },
      )
      .describe('How calls are spaced'),
    /** @default 5, or as few as keep a cell near a minute */
    passes: whole(LOAD_LIMITS.calls).describe('How many times each item is sent'),
    /** The cell gets the nearest whole number of passes, and at least one. */
    duration: positiveWaitSchema.describe('Instead of passes: about how long a cell lasts'),
    /**
     * Arms take turns round by round.
     * @default `5`
     */
    rounds: whole(LOAD_LIMITS.rounds).describe("The parts that a cell's calls are cut into"),
    /**
     * A task holds no place under `concurrency` while it pauses.
     * @default `0s`
     */
    think: waitSchema.describe('The pause between two steps of a task'),
    /**
     * The first turn's has at least 20 calls. On tasks, the default lasts about as long as a long task.
     * @default Ten check-call latencies, at least `1s`
     */
    warmup: waitSchema.describe('Unscored load before each turn; 0s for none'),
    /**
     * All arms have the same, and each step of a task has its own. A check call waits this long (at least 5 s), or two
     * minutes when it is not set.
     * @default Twenty check-call latencies of the slowest arm, at least `10s`
     */
    timeout: positiveWaitSchema.describe('How long a call may take, from when it is due'),
    /**
     * It sets no load. A call that waits for the cap is on the clock.
     * @default `1024`
     */
    concurrency: oneOrDistinct(whole(LOAD_LIMITS.concurrency, CAP_HINT), CAP_HINT).describe(
      'The cap on calls in flight; a list gives a cell for each',
    ),
    /**
     * With more than about eight replicas behind a balancer, raise it to a few times their number.
     * @default `16`
     */
    connections: whole(LOAD_LIMITS.connections).describe('Calls are spread over at least this many sockets'),
    /** @default `template` */
    cache: cacheSchema.describe('A new cache salt for each pass (template), for each call (cold), or none (replay)'),
    /**
     * It adds a little error. `spin` keeps a core busy for 2 ms before each send, and while it waits for a reply from a
     * server that answers within 20 ms. It naps too while its core is contended.
     * @default `spin`
     */
    pacing: z.enum(['spin', 'nap']).describe('nap spares the CPU when the guardrail shares the machine'),
  })
  .partial();

/** The schemas of the keys that features add under `load`. Each feature declares its own here. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureLoadKeys {}

export type LoadSpec = z.infer<typeof coreKeys> & { [Key in keyof FeatureLoadKeys]?: z.output<FeatureLoadKeys[Key]> };
type LoadSchema = z.ZodType<LoadSpec, LoadSpec> & { shape: z.ZodRawShape };

/** Every key is optional, since a workload's `load` overrides the scenario's one key at a time. */
export function loadSchemaWith(featureKeys: z.ZodRawShape): LoadSchema {
  const whole = coreKeys.extend(featureKeys).partial();
  return whole.superRefine((load, context) => {
    for (const [one, other] of RIVALS.filter((keys) => keys.every((key) => load[key] !== undefined)))
      context.addIssue({ code: 'custom', message: `give either ${one} or ${other}, not both`, path: [other] });
  }) as unknown as LoadSchema;
}

export const loadSchema = loadSchemaWith({});

export const DEFAULT_CONNECTIONS = 16;
export const LOAD_DEFAULTS = { rounds: 5, concurrency: 1024, cache: 'template', pacing: 'spin' } as const;
export type Load = LoadSpec & Required<Pick<LoadSpec, keyof typeof LOAD_DEFAULTS>>;

/** Later ones win. Setting one of two rivals, such as `passes` and `duration`, replaces the other too. */
export function overrideLoad(...layers: readonly (LoadSpec | undefined)[]): Load {
  const load: Load = { ...LOAD_DEFAULTS };
  for (const layer of layers) {
    const given = Object.entries(layer ?? {}).filter(([, value]) => value !== undefined);
    for (const rival of given.flatMap(([key]) => rivalsOf(key))) Reflect.deleteProperty(load, rival);
    Object.assign(load, Object.fromEntries(given));
  }
  return load;
}
