import type { Warning } from '../base/warnings.js';
import type { CallTable } from './call-table.js';
import type { RunEvent } from './event.js';
import type { ArmRecord, CellPlan, Manifest, WorkloadRecord } from './manifest.js';

/** A cell with all that its figures are computed from. */
export interface CellData {
  plan: CellPlan;
  arm: ArmRecord;
  workload: WorkloadRecord;
  calls: CallTable;
  /** The events that name this cell. */
  events: RunEvent[];
}

/** A run folder, read back. */
export interface Run {
  manifest: Manifest;
  cells: CellData[];
  events: RunEvent[];
  /** Damage found while reading. */
  warnings: Warning[];
}

/** The cell that took turns with this one as its arm's baseline. */
export function baselineOf(cell: CellData, run: Run): CellData | undefined {
  return run.cells.find(({ plan }) => plan.group === cell.plan.group && plan.arm === cell.arm.baseline);
}
