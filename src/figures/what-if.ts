import { InputError } from '../base/errors.js';
import { didYouMean } from '../base/nearest.js';
import type { Warning } from '../base/warnings.js';
import { ALLOW, BLOCK, hasVerdict } from '../store/call-record.js';
import type { CellData, Run } from '../store/run.js';

/** Whether its verdicts could have come from any threshold: it only judges, and each of its verdicts has a score. */
export function isScoring({ arm, calls }: CellData): boolean {
  const scores = calls.numbers('score');
  if (arm.role !== 'detector' || !scores) return false;
  return calls.outcome.every((outcome, row) => !hasVerdict(outcome) || !Number.isNaN(scores[row]));
}

/** The cell as it would have been had the arm blocked from this score on. Times and failed calls stay as they were. */
export function cellAtThreshold(cell: CellData, threshold: number): CellData {
  const scores = cell.calls.numbers('score');
  const outcome = cell.calls.outcome.map((own, row) => {
    if (!hasVerdict(own)) return own;
    return (scores?.[row] ?? Number.NaN) >= threshold ? BLOCK : ALLOW;
  });
  return { ...cell, calls: cell.calls.with({ outcome }) };
}

/** The run with these arms at other thresholds. Throws for an arm that has no scores to go by. */
export function withThresholds(run: Run, thresholds: Readonly<Record<string, number>>): Run {
  const arms = run.manifest.arms.map(({ name }) => name);
  const warnings = Object.entries(thresholds).map(([arm, threshold]): Warning => {
    if (!arms.includes(arm)) throw new InputError(`threshold: there is no arm "${arm}". ${didYouMean(arm, arms)}`);
    if (!Number.isFinite(threshold)) throw new InputError(`threshold: ${arm} needs a number.`);
    if (!run.cells.every((cell) => cell.plan.arm !== arm || isScoring(cell))) {
      throw new InputError(`threshold: ${arm} is not a detector that gave a score with every verdict.`);
    }
    const message =
      `The verdicts of ${arm} are worked out from its logged scores, as if it blocked from ${threshold}. If you picked ` +
      'that threshold by these items, its rates here flatter it; `railgauge choose` picks and reports on separate items.';
    return { code: 'what-if', message };
  });
  const chosen = new Map(Object.entries(thresholds));
  const cells = run.cells.map((cell) => {
    const threshold = chosen.get(cell.plan.arm);
    return threshold === undefined ? cell : cellAtThreshold(cell, threshold);
  });
  return { ...run, cells, warnings: [...run.warnings, ...warnings] };
}
