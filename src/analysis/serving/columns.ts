import { eachPercentile, type Percentiles } from '../../stats/estimate.js';
import { nearestRank } from '../../stats/percentile.js';
import { ratio } from '../../stats/proportion.js';
import { hasVerdict } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';

type Field = Parameters<CallTable['numbers']>[0];

export interface Spread extends Percentiles<number | null> {
  /** How many calls had the figure. */
  calls: number;
  max: number | null;
}

/** A field's values on the calls that have a verdict and that field. */
export function valuesOf(calls: CallTable, field: Field): Float64Array {
  const column = calls.numbers(field) ?? new Float64Array(0);
  const values = new Float64Array(column.length);
  let kept = 0;
  for (let row = 0; row < column.length; row++) {
    const value = column[row] ?? Number.NaN;
    if (!Number.isNaN(value) && hasVerdict(calls.outcome[row])) values[kept++] = value;
  }
  return values.subarray(0, kept);
}

export function meanOf(values: ArrayLike<number>): number | null {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] ?? 0;
  return ratio(sum, values.length);
}

export function spreadOf(calls: CallTable, field: Field): Spread | null {
  const sorted = valuesOf(calls, field).sort();
  if (sorted.length === 0) return null;
  const percentiles = eachPercentile((_, quantile) => nearestRank(sorted, quantile));
  return { calls: sorted.length, ...percentiles, max: nearestRank(sorted, 1) };
}

/** Visits the calls at which two cells of one group had the same item, and both gave a verdict. */
export function eachAnsweredPair(a: CallTable, b: CallTable, visit: (rowA: number, rowB: number) => void): void {
  let rowB = 0;
  for (let rowA = 0; rowA < a.length; rowA++) {
    const seq = a.seq[rowA] ?? 0;
    while (rowB < b.length && (b.seq[rowB] ?? 0) < seq) rowB++;
    if (b.seq[rowB] === seq && hasVerdict(a.outcome[rowA]) && hasVerdict(b.outcome[rowB])) visit(rowA, rowB);
  }
}
