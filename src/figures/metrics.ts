import { boundOf, isLatencyMetric, type LatencyMetric, type Metric, type RateMetric } from '../scenario/metrics.js';
import type { Estimate, PercentileEstimate, PercentileName } from '../stats/estimate.js';
import type { Accuracy } from './accuracy/confusion.js';
import type { CoreFigures } from './cell.js';
import { type AddedKey, MEASURES, measureOf } from './measures.js';
import { heldPercentiles } from './traffic-times.js';

export type MetricFigures = Pick<CoreFigures, AddedKey | 'errorRate'> & {
  accuracy: Pick<Accuracy, Exclude<RateMetric, 'errorRate'>>;
};

/** The percentile in any metric's name that ends in one, such as `firstTokenP95`. */
export const percentileOf = (metric: string): PercentileName => `p${metric.slice(-2)}` as PercentileName;

export const addedKeyOf = (metric: LatencyMetric): AddedKey => MEASURES[measureOf(metric)].added;

/** In milliseconds or as a fraction. Null where the cell has no such figure: a baseline arm, or one that does not stream. */
export function estimateOf(cell: MetricFigures, metric: Metric): Estimate | PercentileEstimate | null {
  if (isLatencyMetric(metric)) return cell[addedKeyOf(metric)]?.[percentileOf(metric)] ?? null;
  return metric === 'errorRate' ? cell.errorRate : cell.accuracy[metric];
}

export type HeldFigures = MetricFigures &
  Partial<Pick<CoreFigures, 'trafficTimes' | 'saturated' | 'tooShortToTell' | 'sparedReplica'>>;

export const COUNT_FAILURES: readonly string[] = ['errorRate', 'effectiveTpr', 'effectiveFpr'];

export const willWorsen = ({ saturated, tooShortToTell, sparedReplica }: HeldFigures, metric: Metric): boolean =>
  Boolean(saturated || tooShortToTell || sparedReplica) && COUNT_FAILURES.includes(metric);

/**
 * What a limit on the metric is held to. A latency is the corpus's or traffic's, whichever is higher. A rate that counts
 * failed calls is open on its bad side while a backlog grows, since calls will time out once it is long enough.
 */
export function heldEstimate(cell: HeldFigures, metric: Metric): Estimate | PercentileEstimate | null {
  if (!isLatencyMetric(metric)) {
    const rate = estimateOf(cell, metric);
    return rate && willWorsen(cell, metric) ? { ...rate, [boundOf(metric) === 'max' ? 'high' : 'low']: null } : rate;
  }
  const key = addedKeyOf(metric);
  const added = cell[key];
  return added ? heldPercentiles(added, cell.trafficTimes, key)[percentileOf(metric)] : null;
}
