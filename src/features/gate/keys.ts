import * as z from 'zod';
import { InputError, messageOf } from '../../base/errors.js';
import { durationSchema, shareSchema, toMs } from '../../base/units.js';
import { type Bound, boundOf, isLatencyMetric, LATENCY_METRICS, METRICS } from '../../scenario/metrics.js';
import { comparedShares, type GateExtension } from './extension.js';

/** How much slower is still fine: a share of the reference or a time, whichever is larger. */
export interface Tolerance {
  share: number;
  ms: number;
}

/** Reads `10%`, `2ms` or `10%,2ms`. */
export function parseTolerance(text: string): Tolerance {
  const parts = text.split(',').map((part) => part.trim());
  const shares = parts.filter((part) => /^(\d*\.)?\d+\s*%$|^0?\.\d+$/.test(part));
  const times = parts.filter((part) => durationSchema.safeParse(part).success);
  if (shares.length > 1 || times.length > 1 || shares.length + times.length < parts.length) {
    throw new InputError('needs a share, a duration or both, such as 10%, 2ms or 10%,2ms');
  }
  return { share: Number((shares[0] ?? '0').replace(/\s*%/, 'e-2')), ms: toMs(times[0] ?? '0ms') };
}

const toleranceSchema = z.coerce.string().superRefine((text, context) => {
  try {
    parseTolerance(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

/** The fraction in `2%`, `2 points`, `2` or `0.02`. NaN for anything else, and for a number such as 0.5, which may be either. */
export function parsePoints(typed: string | number): number {
  const [, digits, unit] = /^\s*((?:\d*\.)?\d+)\s*(%|pp|pts?|points?)?\s*$/i.exec(String(typed)) ?? [];
  const amount = Number(digits);
  if (unit !== undefined || amount >= 1) return amount <= 100 ? Number(`${digits}e-2`) : Number.NaN;
  return amount <= 0.25 ? amount : Number.NaN;
}

const POINTS_HINT = 'needs percentage points with their sign, such as 2% or 0.5%';
const pointsSchema = z
  .union([z.string(), z.number()], { error: POINTS_HINT })
  .refine((typed) => !Number.isNaN(parsePoints(typed)), POINTS_HINT);

/** The rates that can be held against a reference's. */
export const COMPARED_RATES = ['tpr', 'fpr', 'errorRate'] as const;

/**
 * The metrics for TPR at a fixed FPR, each with that FPR.
 * @metric tpr@1%fpr,tpr@0.1%fpr TPR on the holdout, at the score threshold that gives that FPR on the tuning items. It
 * needs 300 distinct benign items for 1% and 3,000 for 0.1%, or a third of that on each side of your own split. It
 * cannot pass if the holdout's FPR is shown to be over three times the target.
 */
export const AT_FPR: Partial<Record<string, number>> = { 'tpr@1%fpr': 0.01, 'tpr@0.1%fpr': 0.001 };

const rateLimit = shareSchema.refine((share) => Number(share) !== 1, 'could mean 1% or 100%; add the percent sign');

/** The unit of each metric that a rule can limit. */
export type MetricUnits = Record<string, 'ms' | 'fraction'>;
/** By metric, as typed: `50ms`, `2%`. */
export type Limits = Partial<Record<string, string | number>>;

/** A limit on the wrong side would pass whatever got worse, so it is named as a mistake. */
function limitsSchema(bound: Bound, units: MetricUnits): z.ZodType<Limits, Limits> {
  const schemaOf = (metric: string): z.ZodType<string | number, string | number> => {
    if (boundOf(metric) !== bound) return z.never({ error: `takes a ${boundOf(metric)}, not a ${bound}` });
    return units[metric] === 'ms' ? durationSchema : rateLimit;
  };
  return z.strictObject(Object.fromEntries(Object.keys(units).map((metric) => [metric, schemaOf(metric).optional()])));
}

const name = z.string().trim().min(1);
export const scopeSchema = z
  .strictObject({
    arm: name.describe('Only this arm'),
    workload: name.describe('Only this workload; a RAG workload stands for all its lengths'),
    rate: z.coerce.number({ error: 'needs a number' }).positive().describe('Only this rate'),
    /** Latency and errors by family need the call log. */
    family: name.describe('Only the items of this family; * for each family'),
    fault: name.describe('Only this case of a faults run'),
  })
  .partial();
export type Scope = z.output<typeof scopeSchema>;

/**
 * It takes the percentiles of added time, and the rates `tpr`, `fpr`, `errorRate` and `harmReached`.
 *
 * | `on` | The rates |
 * |---|---|
 * | Is not given | Fail when shown to be worse by more than `accuracyTolerance`, and are never inconclusive |
 * | Names rates, as in `[p50, tpr]` | Those need evidence to pass, like any other check. A tolerance of 2% takes about 190 items of the label |
 * | Names only percentiles | Are not checked, unless `accuracyTolerance` is given |
 *
 * Calls that had to be sent again count as errors on both sides when that shows this side to be worse. TPR and FPR are
 * not held against a bare model.
 * @type list of [metrics](#metrics)
 * @default `p50`
 */
const onSchema = (extras: Iterable<string>): z.ZodType<string[]> =>
  z
    .preprocess(
      (on) => (typeof on === 'string' ? on.trim().split(/\s*,\s*/) : on),
      z.array(z.enum([...LATENCY_METRICS, ...COMPARED_RATES, ...extras])).min(1),
    )
    .describe('What must be shown to be within its tolerance against the reference');

const settingsSchema = z
  .strictObject({
    arm: name.describe('The arm of every rule that names none'),
    workload: name.describe('The workload of every rule that names none'),
    rate: scopeSchema.shape.rate.unwrap().describe('The rate of every rule that names none'),
    /**
     * It may be a run's folder or its `summary.json`. With `againstArm`, the two name one arm of the stored run.
     *
     * The stored run must have the same sample, rate, arrivals, background load, cap and cache mode. Other differences,
     * such as the model or the CPU, give a warning.
     *
     * - An arm, workload or rate that the stored run has and this run lacks makes the gate inconclusive, unless `arm`,
     *   `workload` or `rate` leaves it out.
     * - A corpus that `corpus extend` has grown is compared on its old items.
     * - Summaries and baselines keep each item's verdict, so the test is paired and the items that flipped are listed.
     *   A baseline without verdicts still works, with a wider interval.
     * - When `gate RUN` uses the block that the run recorded, the path is relative to the working folder.
     */
    against: name.describe('A stored run or baseline file that it must not be worse than'),
    /** Prefer it to `against`: arms take turns on one machine, so its speed cancels out. */
    againstArm: name.describe('An arm that the others must not be worse than'),
    /**
     * Give a duration too where the reference is near zero. Against its own baseline, a gateway may add that share of
     * the baseline's latency.
     * @default `10%`
     */
    tolerance: toleranceSchema.describe(
      'How much more latency is fine: a share of the reference, a duration, or the larger of both, as in 10%,2ms',
    ),
    /** @default `2%` */
    accuracyTolerance: pointsSchema.describe('By how many percentage points TPR, FPR and errors may be worse'),
    on: onSchema([]),
    /**
     * `pass` waives only a lack of evidence.
     *
     * These stay inconclusive under `pass`:
     *
     * - A figure that is censored, or from a saturated cell.
     * - A figure that the cell could have had and lacks: an arm that did not stream, an arm without scores, or a case
     *   that `faults` skipped.
     * - A `tpr` or `fpr` that is within its limit, but would not be with the failed calls counted.
     * - A cell with `objections`, and the rules that its `timeObjections` or `loadObjections` concern.
     * @default Exit code 4
     */
    inconclusive: z.enum(['pass', 'fail']).describe('What an inconclusive gate exits as'),
    /**
     * Only send lag prompts a repeat, never a slow server, and only if `--max-time` leaves room. Shards and arms with a
     * `start` command are not redone.
     * @default `3`
     */
    redo: z.int().min(0).max(100).describe('How many rounds `run --gate` may repeat after this machine stalled'),
  })
  .partial();

export interface LimitRule extends Scope {
  max?: Limits;
  min?: Limits;
}

/** A scenario's `gate` block. A feature that adds a key to it declares that key here. */
export interface GateSpec extends z.output<typeof settingsSchema>, Pick<LimitRule, 'max' | 'min'> {
  rules?: LimitRule[];
}

export type GateInput = Omit<GateSpec, 'on' | 'tolerance'> & {
  on?: string | string[];
  tolerance?: string | number;
};

export const metricUnits = (extensions: readonly GateExtension[]): MetricUnits =>
  Object.fromEntries([
    ...METRICS.map((metric) => [metric, isLatencyMetric(metric) ? 'ms' : 'fraction']),
    ...Object.keys(AT_FPR).map((metric) => [metric, 'fraction']),
    ...extensions.flatMap(({ metrics }) => Object.entries(metrics).map(([metric, { unit }]) => [metric, unit])),
  ]);

const limitKeys = (units: MetricUnits): Record<Bound, z.ZodOptional<z.ZodType<Limits, Limits>>> => ({
  max: limitsSchema('max', units).optional().describe('Upper limits, such as {p99: 50ms, fpr: 2%}'),
  min: limitsSchema('min', units).optional().describe('Lower limits, such as {tpr: 90%}'),
});

export function limitRuleSchema(extensions: readonly GateExtension[]): z.ZodType<LimitRule> {
  return z
    .strictObject({ ...scopeSchema.shape, ...limitKeys(metricUnits(extensions)) })
    .refine(({ max, min }) => Object.keys({ ...max, ...min }).length > 0, 'needs a limit, such as p99 under max');
}

export function gateSchema(extensions: readonly GateExtension[]): z.ZodType<GateSpec, GateInput> {
  const rules = z
    .array(limitRuleSchema(extensions))
    .max(1000)
    .optional()
    .describe('Limits for one arm, workload, rate, family or fault');
  const added: object = Object.assign({}, ...extensions.map(({ keys }) => keys));
  const on = onSchema(comparedShares(extensions).keys()).optional();
  return settingsSchema.extend({ on, ...limitKeys(metricUnits(extensions)), rules, ...added }) as z.ZodType<
    GateSpec,
    GateInput
  >;
}

export const DEFAULT_REDOS = 3;
