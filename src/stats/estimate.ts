/** A figure with its 95% interval. Null is "not known"; a null `high` is "no upper bound". */
export interface Estimate {
  /** The figure itself. */
  value: number | null;
  /** The lower bound. */
  low: number | null;
  /** The upper bound. */
  high: number | null;
}

/** An estimate of a percentile, by nearest rank. A call without a verdict ranks at the timeout. */
export interface PercentileEstimate extends Estimate {
  /** The percentile landed on a call without a verdict, so the value is only a lower bound. */
  censored: boolean;
}

export const isCensored = (estimate: Estimate | null): boolean =>
  estimate !== null && 'censored' in estimate && estimate.censored === true;

export const UNKNOWN: Readonly<Estimate> = Object.freeze({ value: null, low: null, high: null });

export const PERCENTILES = { p50: 0.5, p95: 0.95, p99: 0.99 } as const;
export type PercentileName = keyof typeof PERCENTILES;
export const PERCENTILE_NAMES = ['p50', 'p95', 'p99'] as const;
export type Percentiles<Value = PercentileEstimate> = Record<PercentileName, Value>;

export function eachPercentile<Value>(compute: (name: PercentileName, quantile: number) => Value): Percentiles<Value> {
  return {
    p50: compute('p50', PERCENTILES.p50),
    p95: compute('p95', PERCENTILES.p95),
    p99: compute('p99', PERCENTILES.p99),
  };
}
