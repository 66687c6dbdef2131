import { count, percent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import type { Feature } from '../../product/feature.js';
import { estimate } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import type { Estimate } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import { rulesOf } from '../../store/purpose.js';
import type { CellData } from '../../store/run.js';

/** Of calls that are made of several requests. The engine makes such calls; this reports on their parts. */
export interface PartFigures {
  /** For a combined arm: the share of calls that went past the first step. */
  escalated?: Estimate;
  /** Why a part or a window failed in calls that have a verdict all the same: each `cause` with its `calls`. */
  partFailures?: { cause: string; calls: number }[];
}

declare module '../../figures/summary.js' {
  interface FeatureCellFigures extends PartFigures {}
}

function partFigures({ calls }: CellData): PartFigures {
  const figures: PartFigures = {};
  const escalated = calls.numbers('escalated');
  if (escalated) {
    const passed = escalated.reduce((sum, one) => sum + (one || 0), 0);
    // An item's score is the same in every pass, so replaying it is no further evidence.
    figures.escalated = proportion(passed, calls.length, new Set(calls.item).size);
  }
  if (!escalated && calls.words('partFailure').length === 0) return figures;
  const counts = new Map<string, number>();
  for (let row = 0; row < calls.length; row++) {
    const cause = calls.word('partFailure', row);
    if (cause !== undefined) counts.set(cause, (counts.get(cause) ?? 0) + 1);
  }
  figures.partFailures = [...counts].map(([cause, calls]) => ({ cause, calls })).sort((a, b) => b.calls - a.calls);
  return figures;
}

const failedCalls = ({ partFailures = [] }: CellSummary): number =>
  partFailures.reduce((sum, { calls }) => sum + calls, 0);

function partWarnings(cell: CellSummary): Warning[] {
  if (failedCalls(cell) === 0 || rulesOf(cell).warnings !== 'all') return [];
  const causes = cell.partFailures?.slice(0, 3).map(({ cause, calls }) => `${cause} × ${calls}`);
  const message =
    `In ${percent(failedCalls(cell) / cell.calls)} of calls a part failed (${causes?.join('; ')}), so the verdict ` +
    "rests on the other parts or on its onFailure. These calls count in the error rate. Read that server's log.";
  return [{ code: 'part-failed', message, cell: cell.id }];
}

function partTable({ cells }: Summary): Table[] {
  const rows = cells
    .filter((cell) => cell.escalated && rulesOf(cell).reported)
    .map((cell) => [cell.id, estimate(cell.escalated, percent), count(failedCalls(cell))]);
  return [{ title: 'Combined arms', columns: ['cell', 'went past the first step', 'a part failed'], rows }];
}

export default {
  cellFigures: partFigures,
  warnings: (_, { cells }) => cells.flatMap(partWarnings),
  tables: partTable,
  csvColumns: ({ escalated }) => [['escalated', escalated?.value]],
} satisfies Feature;
