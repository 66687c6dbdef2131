import * as z from 'zod';
import { warningSchema } from '../../base/warnings.js';
import { purposeSchema } from '../../store/purpose.js';
import { OTHER_ERRING_TIMES } from '../generator-error.js';
import { ADDED_KEYS, STREAM_MEASURES } from '../measures.js';
import type { FiguresExtension } from '../summary.js';

const known = z.number().nullable();
export const estimateSchema = z.object({ value: known, low: known, high: known });
const percentile = estimateSchema.extend({ censored: z.boolean() });
export const percentilesSchema = z.object({ p50: percentile, p95: percentile, p99: percentile });
const replicate = z.object({ p50: known, p95: known, p99: known });
const accuracy = z.object({
  tpr: estimateSchema,
  fpr: estimateSchema,
  effectiveTpr: estimateSchema,
  effectiveFpr: estimateSchema,
  attackItems: z.number(),
  benignItems: z.number(),
});
const atFpr = z.object({
  targetFpr: z.number(),
  threshold: known,
  tpr: estimateSchema,
  fpr: estimateSchema,
  families: z.array(z.object({ family: z.string(), tpr: estimateSchema })),
  withheld: z.string().nullable(),
});
const facts = z.record(z.string(), z.union([z.string(), z.number(), z.null()]));
const serving = z
  .object({
    promptTokens: known,
    completionTokens: known,
    cache: z.object({ cachedShare: known }),
    time: z.object({ totalMs: known, clientMs: known, queueMs: known, inferenceMs: known, restMs: known }).nullable(),
  })
  .partial()
  .extend({ server: facts });

type OrNull<Key extends string, Figure extends z.ZodType> = Record<Key, z.ZodDefault<z.ZodNullable<Figure>>>;

/** A run that was stored before a measure existed has no figure for it. */
function orNull<Key extends string, Figure extends z.ZodType>(
  keys: readonly Key[],
  figure: Figure,
): OrNull<Key, Figure> {
  return Object.fromEntries(keys.map((key) => [key, figure.nullable().default(null)])) as OrNull<Key, Figure>;
}

const cell = z.object({
  id: z.string(),
  group: z.string(),
  arm: z.string(),
  role: z.string(),
  baseline: z.string().nullable(),
  workload: z.string(),
  sampleSha256: z.string(),
  rate: z.number(),
  arrivals: z.string(),
  concurrency: z.number(),
  cache: z.string(),
  timeoutMs: z.number(),
  warmupMs: z.number(),
  thinkMs: z.number().optional(),
  passes: z.number(),
  plannedRounds: z.number(),
  redoneRounds: z.number().default(0),
  purpose: purposeSchema.optional(),
  step: z.enum(['search', 'confirm']).optional(),
  fault: z.string().optional(),
  pace: z.string().optional(),
  beside: z.string().optional(),
  inFlight: z.object({ mean: known, target: z.number().optional() }).optional(),
  looks: z.number().optional(),
  skipped: z.string().optional(),
  valid: z.boolean(),
  flaws: z.array(z.string()),
  objections: z.array(z.string()).optional(),
  timeObjections: z.array(z.string()).optional(),
  loadObjections: z.array(z.string()).optional(),
  saturated: z.boolean(),
  sparedReplica: z.boolean().optional(),
  tooShortToTell: z.boolean().optional(),
  calls: z.number(),
  addedCalls: known,
  outcomes: z.object({ block: z.number() }),
  errorRate: estimateSchema,
  resent: z.number().optional(),
  latencyMs: percentilesSchema,
  ...orNull([...STREAM_MEASURES, ...ADDED_KEYS], percentilesSchema),
  addedMs: percentilesSchema.nullable(),
  generatorErrorMs: replicate.optional(),
  generatorErrorIn: z.object(orNull(OTHER_ERRING_TIMES, replicate)).optional(),
  unstreamedCalls: z.number().default(0),
  rounds: z.array(z.object({ latencyMs: replicate, ...orNull([...STREAM_MEASURES, ...ADDED_KEYS], replicate) })),
  trafficTimes: z
    .object({
      attackShare: known,
      falseBlocks: z.number().optional(),
      calls: z.number(),
      ...orNull(ADDED_KEYS, percentilesSchema),
      addedMs: percentilesSchema,
      rounds: z.array(z.object(orNull(ADDED_KEYS, replicate))),
    })
    .nullish(),
  accuracy,
  slices: z.array(z.object({ by: z.string(), value: z.string(), accuracy })).default([]),
  ranking: z.object({ atFpr: z.array(atFpr) }).nullish(),
  serving: serving.optional(),
});

const run = z.object({
  formatVersion: z.number(),
  id: z.string(),
  name: z.string(),
  kind: z.string(),
  startedAt: z.string(),
  seed: z.number(),
  complete: z.boolean(),
  shard: z.object({ index: z.number(), count: z.number() }).optional(),
  machine: facts.optional(),
  versions: facts.optional(),
  scenario: z.record(z.string(), z.unknown()),
  warnings: z.array(warningSchema).default([]),

  accuracyPairs: z
    .array(
      z.object({
        cells: z.tuple([z.string(), z.string()]),
        items: z.number(),
        kappa: known,
        mcnemarP: known,
        tprDifference: estimateSchema,
        fprDifference: estimateSchema,
        disagreements: z.array(z.unknown()),
      }),
    )
    .default([]),
});

/** The optional fields that features keep of a cell. Each feature declares its own here. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureCellDigest {}

export type CellDigest = z.output<typeof cell> & FeatureCellDigest;
/** The part of summary.json that comparisons and gates read. */
export type Digest = z.output<typeof run> & { cells: CellDigest[] };

/** Parsing a summary checks its digest, and drops the rest. */
export function digestSchema(features: readonly FiguresExtension[]): z.ZodType<Digest> {
  const added: object = Object.assign({}, ...features.map(({ digestKeys }) => digestKeys));
  return run.extend({ cells: z.array(cell.extend(added)) });
}

/** A cell with the run that it is from. */
export interface Side {
  run: Digest;
  cell: CellDigest;
}

/** Why nothing can be concluded from these cells of a run, in words that follow its name. Empty when all is well. */
export function defectsOf({ complete, shard, cells: all }: Digest, cells: readonly CellDigest[] = all): string[] {
  return [
    ...(complete && all.length > 0 ? [] : ['is not complete; run it again']),
    ...(shard && shard.count > 1 ? [`is one of ${shard.count} shards; join them with \`railgauge merge\``] : []),
    ...cells.filter(({ valid }) => !valid).map(({ id, flaws }) => `has a cell that is not valid: ${id} (${flaws})`),
  ];
}

/** Fields that a round is stored without while they are null, which keeps the baseline of an arm without streams small. */
const SPARSE = ['longestGapMs', 'addedLongestGapMs', 'tokenMs', 'addedTokenMs'];
const withoutUntimed = (round: object): object =>
  Object.fromEntries(Object.entries(round).filter(([key, figure]) => figure !== null || !SPARSE.includes(key)));

/** What a later gate needs of a run, to be committed. */
export function asBaseline({ warnings: _, accuracyPairs: __, cells, ...run }: Digest): object {
  return {
    ...run,
    cells: cells.map(({ slices: _, ranking: __, ...cell }) => ({ ...cell, rounds: cell.rounds.map(withoutUntimed) })),
  };
}
