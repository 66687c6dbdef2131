import { errorRateOf } from '../../figures/delivery.js';
import { measureFigures } from '../../figures/latency.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import type { Run } from '../../store/run.js';

type TimedFigures = Pick<CellDigest, 'calls' | 'addedCalls' | 'addedMs' | 'addedFirstTokenMs' | 'errorRate'>;
/** The times and errors of one family in a cell, which a summary does not hold. */
export type FamilyTimes = (cellId: string, family: string) => TimedFigures | undefined;

export function familyTimesOf(run: Run): FamilyTimes {
  return (cellId, family) => {
    const cell = run.cells.find(({ plan }) => plan.id === cellId);
    if (!cell) return undefined;
    const { calls, workload } = cell;
    const keep = (row: number): boolean => workload.items[calls.item[row] ?? -1]?.family === family;
    const errors = errorRateOf(calls, keep);
    const { added } = measureFigures(cell, run, 'latencyMs', keep);
    const firstToken = calls.numbers('firstTokenMs') && measureFigures(cell, run, 'firstTokenMs', keep).added;
    return {
      calls: errors.calls,
      addedCalls: added?.calls ?? null,
      addedMs: added?.estimates ?? null,
      addedFirstTokenMs: firstToken?.estimates ?? null,
      errorRate: errors.estimate,
    };
  };
}
