import * as z from 'zod';
import { durationSchema, shareSchema, toFraction, toMs } from '../input/units.js';
import { isLatencyMetric, METRICS, type Metric } from './metrics.js';

/** Limits as numbers: milliseconds and fractions. */
export type Slo = Partial<Record<Metric, number>>;

export const sloSchema = z
  .strictObject({
    p50: durationSchema.describe('The most added latency at the median'),
    p95: durationSchema,
    p99: durationSchema,
    firstTokenP50: durationSchema.describe('The most added time to first token at the median'),
    firstTokenP95: durationSchema,
    firstTokenP99: durationSchema,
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
