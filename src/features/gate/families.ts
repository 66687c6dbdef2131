import { errorRateOf } from '../../figures/delivery.js';
import { everyMeasure } from '../../figures/latency.js';
import { type AddedKey, addedTimes } from '../../figures/measures.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import type { Run } from '../../store/run.js';

type TimedFigures = Pick<CellDigest, 'calls' | 'addedCalls' | AddedKey | 'errorRate' | 'resent'>;
/** The times and errors of one family in a cell, which a summary does not hold. */
export type FamilyTimes = (cellId: string, family: string) => TimedFigures | undefined;

export function familyTimesOf(run: Run): FamilyTimes {
  return (cellId, family) => {
    const cell = run.cells.find(({ plan }) => plan.id === cellId);
    if (!cell) return undefined;
    const { calls, workload } = cell;
    const keep = (row: number): boolean => workload.items[calls.item[row] ?? -1]?.family === family;
    const errors = errorRateOf(cell, keep);
    const figures = everyMeasure(cell, run, keep);
    return {
      calls: errors.calls,
      addedCalls: figures.latencyMs?.added?.calls ?? null,
      ...addedTimes((measure) => figures[measure]?.added?.estimates),
      errorRate: errors.estimate,
      resent: calls.numbers('resent')?.filter((resent, row) => resent > 0 && keep(row)).length ?? 0,
    };
  };
}
