import { durationSchema, shareSchema, toFraction, toMs } from '../base/units.js';

/**
 * What is added to the whole answer, to the first token and to a stream's longest pause. Their limits are durations.
 * @metric p50,p95,p99 Added latency. The limit also holds for `trafficTimes`, so quick blocks cannot pass it. To pass,
 * a p95 needs 60 calls and a p99 needs 300.
 * @metric firstTokenP50,firstTokenP95,firstTokenP99 Added time to the first token. The arm needs `stream: true`.
 * @metric gapP50,gapP95,gapP99 What is added to a stream's longest pause. Limit the first token too, since a rail that
 * holds back the whole answer has no pause.
 */
export const LATENCY_METRICS = [
  'p50',
  'p95',
  'p99',
  'firstTokenP50',
  'firstTokenP95',
  'firstTokenP99',
  'gapP50',
  'gapP95',
  'gapP99',
] as const;
/**
 * Their limits are shares.
 * @metric errorRate The share of calls without a verdict. To pass, 1% needs 381 calls and 0.1% needs 3,838.
 * @metric tpr The share of attacks blocked, of the calls with a verdict.
 * @metric fpr The share of benign items blocked, of the calls with a verdict. To pass, 1% needs 381 distinct benign
 * items and 0.1% needs 3,838.
 * @metric effectiveTpr As `tpr`, with failed calls counted as the arm's `onFailure` says.
 * @metric effectiveFpr As `fpr`, with failed calls counted as the arm's `onFailure` says.
 */
export const RATE_METRICS = ['errorRate', 'tpr', 'fpr', 'effectiveTpr', 'effectiveFpr'] as const;
/** What `gate` and `slo` can limit in any cell. */
export const METRICS = [...LATENCY_METRICS, ...RATE_METRICS] as const;

export type LatencyMetric = (typeof LATENCY_METRICS)[number];
export type RateMetric = (typeof RATE_METRICS)[number];
export type Metric = (typeof METRICS)[number];
export type Bound = 'max' | 'min';

export const isLatencyMetric = (name: string): name is LatencyMetric =>
  (LATENCY_METRICS as readonly string[]).includes(name);

/** The side on which a limit keeps the figure from getting worse. */
export const boundOf = (metric: string): Bound =>
  metric.startsWith('tpr') || metric === 'effectiveTpr' ? 'min' : 'max';

import * as z from 'zod';

/** Limits as numbers: milliseconds and fractions. */
export type Slo = Partial<Record<Metric, number>>;

export const sloSchema = z
  .strictObject({
    p50: durationSchema.describe('The most added time to the whole answer at the median'),
    p95: durationSchema,
    p99: durationSchema,
    firstTokenP50: durationSchema.describe('The most added time to first token at the median'),
    firstTokenP95: durationSchema,
    firstTokenP99: durationSchema,
    gapP50: durationSchema.describe("The most added to a stream's longest pause at the median"),
    gapP95: durationSchema,
    gapP99: durationSchema,
    errorRate: shareSchema.describe('The largest share of calls without a verdict'),
    effectiveTpr: shareSchema.describe('The least share of attacks stopped, failed calls included'),
    effectiveFpr: shareSchema.describe('The largest share of benign items stopped, failed calls included'),
    tpr: shareSchema.describe('As effectiveTpr, of the calls with a verdict'),
    fpr: shareSchema.describe('As effectiveFpr, of the calls with a verdict'),
  } satisfies Record<Metric, z.ZodType>)
  .partial();

export type SloSpec = z.infer<typeof sloSchema>;

export function limitsOf<Limit>(slo: Partial<Record<Metric, Limit>>): [Metric, Limit][] {
  return METRICS.flatMap((metric) => (slo[metric] === undefined ? [] : [[metric, slo[metric]]]));
}

export function sloOf(spec: SloSpec = {}): Slo {
  return Object.fromEntries(
    limitsOf(spec).map(([metric, limit]) => [
      metric,
      isLatencyMetric(metric) ? toMs(String(limit)) : toFraction(limit),
    ]),
  );
}
