/** ⌈share × count⌉, without the rounding error that makes 0.07 × 100 a little more than 7. */
export function ceilShare(share: number, count: number): number {
  return Math.ceil(share * count * (1 - 4 * Number.EPSILON));
}

/** The smallest value with at least `quantile` of the values at or below it. Null when there are none. */
export function nearestRank(sorted: ArrayLike<number>, quantile: number): number | null {
  return sorted[Math.max(1, ceilShare(quantile, sorted.length)) - 1] ?? null;
}

/** The nearest-rank median of unsorted values: like every p50 here, the lower middle one of an even number. */
export function median(values: ArrayLike<number>): number | null {
  return nearestRank(Float64Array.from(values).sort(), 0.5);
}
