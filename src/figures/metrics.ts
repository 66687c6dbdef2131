import { isLatencyMetric, type LatencyMetric, type Metric, type RateMetric } from '../scenario/metrics.js';
import type { Estimate, PercentileEstimate, PercentileName } from '../stats/estimate.js';
import type { Accuracy } from './accuracy/confusion.js';
import type { CoreFigures } from './cell.js';
import { type AddedKey, MEASURES, measureOf } from './measures.js';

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
