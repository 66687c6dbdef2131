import type { Percentiles } from '../../stats/estimate.js';
import { ratio } from '../../stats/proportion.js';
import { hasVerdict } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';
import type { CellData } from '../../store/run.js';
import { latencyEstimates } from '../intervals.js';
import { partnerRows, timed } from '../latency.js';

type Field = Parameters<CallTable['column']>[0];

/** Percentiles of a time that only some calls have. */
export interface Times extends Percentiles {
  /** How many calls they rest on. */
  calls: number;
}

/** A field's values on the calls that have a verdict and that field. */
export function valuesOf(calls: CallTable, field: Field): Float64Array {
  const column = calls.column(field);
  const values = new Float64Array(column ? calls.length : 0);
  let kept = 0;
  for (let row = 0; column && row < calls.length; row++) {
    const value = column.at(row);
    if (!Number.isNaN(value) && hasVerdict(calls.outcome[row])) values[kept++] = value;
  }
  return values.subarray(0, kept);
}

export function meanOf(values: ArrayLike<number>): number | null {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] ?? 0;
  return ratio(sum, values.length);
}

/**
 * Percentiles of a time, over the calls that have it. With `censor`, calls without a verdict rank at the timeout,
 * as in the headline figures; otherwise they are left out.
 */
export function timesOf(cell: CellData, field: Field, censor = false): Times | null {
  const column = cell.calls.column(field);
  if (!column) return null;
  const unanswered = censor ? Number.POSITIVE_INFINITY : Number.NaN;
  const times = timed(cell, (row) => (hasVerdict(cell.calls.outcome[row]) ? column.at(row) : unanswered));
  return times.calls === 0 ? null : { calls: times.calls, ...latencyEstimates(times) };
}

/** Visits the calls at which two cells of one group had the same item, and both gave a verdict. */
export function eachAnsweredPair(a: CallTable, b: CallTable, visit: (rowA: number, rowB: number) => void): void {
  partnerRows(a, b).forEach((rowB, rowA) => {
    if (hasVerdict(a.outcome[rowA]) && hasVerdict(b.outcome[rowB])) visit(rowA, rowB);
  });
}
