// A long run's times are sorted some twenty times. An array for each sort would stay until the next collection, and
// together they would take more memory than the calls do.
import { nearestRank } from './percentile.js';

/** Weak, so that the memory goes back once the figures are made. */
let idle: WeakRef<Float64Array> | undefined;
/** A smaller array costs less to make than to keep. */
const LEAST_KEPT = 50_000;

/** Lends an array of any contents. Nothing that `use` returns may refer to it. */
export function withWorkspace<Result>(length: number, use: (space: Float64Array) => Result): Result {
  if (length < LEAST_KEPT) return use(new Float64Array(length));
  const kept = idle?.deref();
  const space = kept && kept.length >= length ? kept : new Float64Array(length);
  idle = undefined;
  try {
    return use(space.subarray(0, length));
  } finally {
    idle = new WeakRef(space);
  }
}

/** Lends the values at indexes below `length` in rising order, NaN aside. */
export function withSorted<Result>(
  length: number,
  valueAt: (index: number) => number,
  use: (sorted: Float64Array) => Result,
): Result {
  return withWorkspace(length, (space) => {
    let count = 0;
    for (let index = 0; index < length; index++) {
      const value = valueAt(index);
      if (!Number.isNaN(value)) space[count++] = value;
    }
    return use(space.subarray(0, count).sort());
  });
}

/** The nearest rank of the values at indexes below `length`, NaN aside. Null when there are none. */
export function quantileOf(length: number, valueAt: (index: number) => number, quantile: number): number | null {
  return withSorted(length, valueAt, (sorted) => nearestRank(sorted, quantile));
}
