import { InputError } from '../base/errors.js';
import { setting } from '../base/format.js';
import { at, listAt, stringAt } from '../base/json.js';
import { didYouMean } from '../base/nearest.js';
import type { Warning } from '../base/warnings.js';
import { listed } from '../base/words.js';
import { ALLOW, BLOCK, hasVerdict } from '../store/call-record.js';
import type { CellData, Run } from '../store/run.js';

/** Whether its verdicts could have come from any threshold: it only judges, and each of its verdicts has a score. */
export function isScoring({ arm, calls }: CellData): boolean {
  const scores = calls.column('score');
  if (arm.role !== 'detector' || !scores) return false;
  return calls.outcome.every((outcome, row) => !hasVerdict(outcome) || !Number.isNaN(scores.at(row)));
}

/** The cell as it would have been had the arm blocked from this score on. Times and failed calls stay as they were. */
export function cellAtThreshold(cell: CellData, threshold: number): CellData {
  const scores = cell.calls.column('score');
  const outcome = cell.calls.outcome.map((own, row) => {
    if (!hasVerdict(own)) return own;
    return (scores?.at(row) ?? Number.NaN) >= threshold ? BLOCK : ALLOW;
  });
  return { ...cell, calls: cell.calls.with({ outcome }) };
}

/** The measured arms that have this one as a part, or as a part of a part. */
function combinedWith(arm: string, { manifest }: Run): string[] {
  const usersOf = (part: unknown): unknown[] =>
    listAt(manifest.scenario, 'arms')
      .filter((one) => [...listAt(one, 'all'), ...listAt(one, 'cascade').map((step) => at(step, 'arm'))].includes(part))
      .map((one) => stringAt(one, 'name'));
  const users = usersOf(arm).flatMap((user) => [user, ...usersOf(user)]);
  return manifest.arms.map(({ name }) => name).filter((name) => users.includes(name));
}

/** A threshold beyond every score is most often on the wrong scale, such as 85 for 0.85. */
function beyondScores(arm: string, threshold: number, { cells }: Run): string | false {
  let [lowest, highest] = [Infinity, -Infinity];
  for (const { plan, calls } of cells) {
    for (const score of (plan.arm === arm && calls.numbers('score')) || []) {
      if (score < lowest) lowest = score;
      if (score > highest) highest = score;
    }
  }
  if (lowest > highest || (threshold > lowest && threshold <= highest)) return false;
  const blocked = threshold > highest ? 'nothing' : 'everything';
  return `At ${threshold}, ${arm} blocks ${blocked}: its scores run from ${setting(lowest)} to ${setting(highest)}. Check the threshold's scale.`;
}

/** The run with these arms at other thresholds. Throws for an arm that has no scores to go by. */
export function withThresholds(run: Run, thresholds: Readonly<Record<string, number>>): Run {
  const arms = run.manifest.arms.map(({ name }) => name);
  const warnings = Object.entries(thresholds).flatMap(([arm, threshold]): Warning[] => {
    if (!arms.includes(arm)) throw new InputError(`threshold: there is no arm "${arm}". ${didYouMean(arm, arms)}`);
    if (!Number.isFinite(threshold)) throw new InputError(`threshold: ${arm} needs a number.`);
    if (!run.cells.every((cell) => cell.plan.arm !== arm || isScoring(cell))) {
      throw new InputError(`threshold: ${arm} is not a detector that gave a score with every verdict.`);
    }
    const message =
      `The verdicts of ${arm} are worked out from its logged scores, as if it blocked from ${threshold}. If you picked ` +
      'that threshold by these items, its rates here flatter it; `railgauge choose` picks and reports on separate items.';
    const combined = combinedWith(arm, run);
    const stale =
      combined.length > 0 &&
      `The figures of ${listed(combined)} are still as measured, with ${arm} as it ran and not at ${threshold}. To see a combined arm at that threshold, give it to ${arm} in the scenario and run again.`;
    return Object.entries({ scores: message, scale: beyondScores(arm, threshold, run), combined: stale }).flatMap(
      ([cause, words]) => (words ? { code: 'what-if', message: words, cause } : []),
    );
  });
  const chosen = new Map(Object.entries(thresholds));
  const cells = run.cells.map((cell) => {
    const threshold = chosen.get(cell.plan.arm);
    return threshold === undefined ? cell : cellAtThreshold(cell, threshold);
  });
  return { ...run, cells, warnings: [...run.warnings, ...warnings] };
}
