import * as z from 'zod';
import { didYouMean } from '../base/nearest.js';
import { workloadSchema } from '../corpus/workload-spec.js';
import { type AnyArm, anyArmSchema, nameSchema } from './arm.js';
import { combinationProblems } from './combined.js';
import { type LoadSpec, loadSchema, loadSchemaWith } from './load.js';
import { sloSchema } from './metrics.js';
import { trafficSchema } from './traffic.js';

const workloadEntry = z.strictObject({
  ...workloadSchema.shape,
  /** They are read, checked and sampled like the rows of a file, and their text is not stored with the scenario. */
  items: z
    .array(z.unknown())
    .min(1, 'needs at least one item, such as {text: …, label: attack}')
    .optional()
    .describe('Instead of a corpus: the rows themselves'),
  /**
   * Write it as `{prompts: 95, rag-32000: 5}`. No item is sent twice in a pass. The cell has each workload's latency in
   * `parts`, and `capacity` holds the SLO against the mix as a whole.
   */
  mix: z
    .record(z.string(), z.number().positive())
    .refine((mix) => Object.keys(mix).length > 1, 'needs two or more workloads, as in {prompts: 95, rag-32000: 5}')
    .optional()
    .describe('Instead of a corpus: earlier workloads and their weights'),
  /** @default `true` */
  measure: z.boolean().optional().describe('false gives it no cells: it is only a part of a mix, or background load'),
  load: loadSchema.optional(),
});

/** The two top-level keys that hold a `load`, given its schema. */
const holdersOf = (load: z.ZodType<LoadSpec, LoadSpec>) => ({
  /** @default 450 items of the starter corpus */
  workloads: z
    .array(workloadEntry.extend({ load: load.optional().describe("Overrides the scenario's load") }))
    .min(1, 'needs at least one workload')
    .max(100)
    .refine(
      (all) => all.length === 0 || all.some(({ measure }) => measure !== false),
      'every workload has measure: false, so there is nothing to measure',
    )
    .prefault([{ name: 'prompts' }])
    .describe('The items to replay'),
  load: load.default({}).describe('How calls are sent'),
});

/** What replaces those two in a scenario that takes further keys under `load`. */
export const withLoadKeys = (featureKeys: z.ZodRawShape): z.ZodRawShape => holdersOf(loadSchemaWith(featureKeys));

const shape = z.strictObject({
  $schema: z.string().optional().describe('The path of scenario.schema.json, for an editor'),
  /** @default The file's name */
  name: nameSchema.default('run').describe('Names the run folder'),
  /** It never decides the cache salts. */
  seed: z.int().default(1).describe('Decides the sample, the order and the arrivals'),
  arms: z.array(anyArmSchema).min(1, 'needs at least one arm').max(100).describe('The endpoints to measure'),
  ...holdersOf(loadSchema),
  slo: sloSchema.optional().describe('What `capacity` must meet'),
  traffic: trafficSchema
    .optional()
    .describe('Your production traffic, to project precision, false alarms and latency to'),
});

/** The schemas of the top-level keys that features add. Each feature declares its own here. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureKeys {}

export type Scenario = z.output<typeof shape> & { [Key in keyof FeatureKeys]?: z.output<FeatureKeys[Key]> };
export type ScenarioInput = z.input<typeof shape> & { [Key in keyof FeatureKeys]?: z.input<FeatureKeys[Key]> };
export type WorkloadEntry = z.output<typeof workloadEntry>;

/** The arm's baseline, that arm's baseline, and so on, ending early if they lead in a circle. */
export function baselinesOf(arm: AnyArm, arms: readonly AnyArm[]): AnyArm[] {
  const chain: AnyArm[] = [];
  for (let link = arm; ; ) {
    const next = arms.find(({ name }) => name === link.baseline);
    if (!next || chain.includes(next)) return chain;
    chain.push(next);
    link = next;
  }
}

function checkReferences({ arms, workloads }: Scenario, context: z.RefinementCtx): void {
  const problem = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: 'custom', message, path });
  for (const [key, list] of [['arms', arms] as const, ['workloads', workloads] as const]) {
    list.forEach(({ name }, index) => {
      if (list.findIndex((other) => other.name === name) < index) {
        problem(`"${name}" is used twice; give each its own name`, key, index, 'name');
      }
    });
  }
  arms.forEach((arm, index) => {
    const chain = baselinesOf(arm, arms);
    const others = arms.filter((other) => other !== arm).map(({ name }) => name);
    if (chain.includes(arm))
      problem('leads back to this arm; a baseline is the service that it wraps', 'arms', index, 'baseline');
    else if (arm.baseline !== undefined && chain.length === 0) {
      problem(`there is no arm "${arm.baseline}". ${didYouMean(arm.baseline, others)}`, 'arms', index, 'baseline');
    } else if (chain[0] && chain[0].cache !== arm.cache) {
      problem(`an arm and its baseline need the same cache; set it on both, or under load`, 'arms', index, 'cache');
    }
    if (arm.start === undefined && (arm.stop ?? arm.ready) !== undefined) {
      problem('stop and ready need a start command', 'arms', index);
    }
  });
  for (const { path, message } of combinationProblems(arms)) problem(message, ...(path as (string | number)[]));
  workloads.forEach(({ mix, items, corpus, corpora, rag, format, benchmark }, index) => {
    const other = Object.entries({ mix, corpus, corpora, format, benchmark }).find(([, value]) => value !== undefined);
    if (items && other) problem(`cannot go with ${other[0]}; keep one of them`, 'workloads', index, 'items');
    if (mix && (corpus ?? corpora ?? rag) !== undefined) {
      problem('takes its items from other workloads; remove corpus and rag here', 'workloads', index, 'mix');
    }
  });
}

export function scenarioSchema(featureKeys: z.ZodRawShape): z.ZodType<Scenario> {
  return (shape.extend(featureKeys) as unknown as z.ZodType<Scenario>).superRefine(checkReferences);
}
