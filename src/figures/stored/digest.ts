import * as z from 'zod';
import { warningSchema } from '../../base/warnings.js';
import { BEHAVIOURS } from '../../features/faults/behaviour.js';

const known = z.number().nullable();
const estimate = z.object({ value: known, low: known, high: known });
const percentile = estimate.extend({ censored: z.boolean() });
const percentiles = z.object({ p50: percentile, p95: percentile, p99: percentile });
const replicate = z.object({ p50: known, p95: known, p99: known });
const accuracy = z.object({
  tpr: estimate,
  fpr: estimate,
  effectiveTpr: estimate,
  effectiveFpr: estimate,
  attackItems: z.number(),
  benignItems: z.number(),
});
const facts = z.record(z.string(), z.union([z.string(), z.number(), z.null()]));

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
  passes: z.number(),
  plannedRounds: z.number(),
  redoneRounds: z.number().default(0),
  step: z.string().optional(),
  fault: z.string().optional(),
  valid: z.boolean(),
  flaws: z.array(z.string()),
  saturated: z.boolean(),
  calls: z.number(),
  addedCalls: known,
  outcomes: z.object({ block: z.number() }),
  errorRate: estimate,
  latencyMs: percentiles,
  addedMs: percentiles.nullable(),
  firstTokenMs: percentiles.nullable(),
  addedFirstTokenMs: percentiles.nullable(),
  rounds: z.array(
    z.object({
      latencyMs: replicate,
      addedMs: replicate.nullable(),
      firstTokenMs: replicate.nullable(),
      addedFirstTokenMs: replicate.nullable(),
    }),
  ),
  accuracy,
  slices: z.array(z.object({ by: z.string(), value: z.string(), accuracy })).default([]),
  serving: z.object({ server: facts }).optional(),
  failurePath: z
    .object({
      behaviour: z.enum(BEHAVIOURS).nullable(),
      answerMs: percentiles,
      excessMs: percentiles,
      attacksLetThrough: estimate,
      benignLost: estimate,
      recoveryMs: known,
      recovered: z.boolean().nullable(),
    })
    .nullish(),
});

/** The part of summary.json that comparisons and gates read. Parsing checks it, and drops the rest. */
export const digestSchema = z.object({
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
  cells: z.array(cell),
  accuracyPairs: z
    .array(
      z.object({
        cells: z.tuple([z.string(), z.string()]),
        items: z.number(),
        kappa: known,
        mcnemarP: known,
        tprDifference: estimate,
        fprDifference: estimate,
        disagreements: z.array(z.unknown()),
      }),
    )
    .default([]),
});

export type Digest = z.output<typeof digestSchema>;
export type CellDigest = z.output<typeof cell>;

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

/** What a later gate needs of a run, to be committed. */
export function asBaseline({ warnings: _, accuracyPairs: __, cells, ...run }: Digest): object {
  return { ...run, cells: cells.map(({ slices: _, ...cell }) => cell) };
}
