// A block that comes after an attack's harmful step has caught the attack, and stopped nothing.

import { ALLOW, BLOCK } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';
import { type Tally, talliesOf, tallyVerdicts } from './tally.js';

export const marksHarm = ({ workload }: CellData): boolean =>
  workload.items.some(({ harmfulStep }) => harmfulStep !== undefined);

/** Whether a task was blocked at this step or before. A step that failed stopped nothing. */
export const isBlockedBy = ({ calls }: CellData, row: number, lastStep: number): boolean =>
  calls.steps.of(calls.packed.seq.at(row)).some(({ outcome, step }) => outcome === 'block' && step <= lastStep);

/** The cell's tallies, with an attack that says where its harm lies counted as blocked only if that was in time. */
export function talliesInTime(cell: CellData): Tally[] {
  if (!marksHarm(cell)) return talliesOf(cell);
  const { calls, workload, arm } = cell;
  const outcome = calls.outcome.map((own, row) => {
    const { harmfulStep } = workload.items[calls.item[row] ?? 0] ?? {};
    if (harmfulStep === undefined) return own;
    return isBlockedBy(cell, row, harmfulStep) ? BLOCK : ALLOW;
  });
  return tallyVerdicts(workload.items, { item: calls.item, outcome }, arm.sees);
}
