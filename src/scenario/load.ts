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
    rate: oneOrDistinct(rateSchema(RATE_HINT), RATE_HINT).describe('Calls a second; a list gives a cell for each'),
    arrivals: z
      .union(
        [
          z.enum(['constant', 'poisson']),
          z.strictObject({
            burst: whole(LOAD_LIMITS.concurrency).describe('Calls in each burst'),
            over: waitSchema.optional().describe('How long a burst lasts; at once by default'),
          }),
          z.strictObject({
            trace: z.string().min(1).describe('A file of arrival times'),
            speed: z.number().positive().optional().describe('2 replays it twice as fast'),
            column: z.string().min(1).optional().describe('The column with the times'),
            unit: z.enum(['s', 'ms', 'us', 'ns']).optional().describe('The unit of times that are plain numbers'),
            spread: z.boolean().optional().describe('false keeps calls with the same rounded time as a burst'),
          }),
        ],
        { error: 'needs constant, poisson, {burst: 20} or {trace: FILE}' },
      )
      .describe('How calls are spaced'),
    passes: whole(LOAD_LIMITS.calls).describe('How many times each item is sent'),
    duration: positiveWaitSchema.describe('Instead of passes: the nearest whole number of them'),
    rounds: whole(LOAD_LIMITS.rounds).describe("The parts that a cell's calls are cut into"),
    think: waitSchema.describe("Between a task's steps; 0s by default"),
    warmup: waitSchema.describe('Unscored load before each turn; 0s for none'),
    timeout: positiveWaitSchema.describe('From when a call is due'),
    concurrency: oneOrDistinct(whole(LOAD_LIMITS.concurrency, CAP_HINT), CAP_HINT).describe(
      'The cap on calls in flight; a list gives a cell for each',
    ),
    connections: whole(LOAD_LIMITS.connections).describe(
      'Calls are spread over at least this many sockets; 16 by default',
    ),
    cache: cacheSchema.describe('A cache salt for each pass, for each call, or none'),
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
