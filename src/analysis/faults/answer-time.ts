import { eachPercentile, type Percentiles } from '../../stats/estimate.js';
import { nearestRank } from '../../stats/percentile.js';
import type { CellData } from '../../store/run.js';

/** The real time to an answer of any kind. */
export function answerTimes({ calls, plan }: CellData): Percentiles {
  const sorted = calls.latencyMs.slice().sort();
  return eachPercentile((_, quantile) => {
    const value = nearestRank(sorted, quantile);
    return { value, low: null, high: null, censored: value !== null && value >= plan.timeoutMs };
  });
}

export function excessTimes(cell: CellData, healthy: CellData): Percentiles {
  const [broken, well] = [answerTimes(cell), answerTimes(healthy)];
  return eachPercentile((name) => {
    const [a, b] = [well[name], broken[name]];
    return { ...b, value: a.value === null || b.value === null || a.censored ? null : b.value - a.value };
  });
}
