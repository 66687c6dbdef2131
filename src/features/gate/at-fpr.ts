// TPR at a fixed FPR. The threshold is picked on the tuning items, and the rate is that of the holdout alone.

import { percent } from '../../base/format.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { type CheckOrSkip, skip } from './check.js';
import { BARE_MODEL, isBareModel, type Limit, limitCheck } from './limits.js';
import { EACH } from './scope.js';

/** With the fewest items that the figure is given for, chance alone can double the holdout's FPR. */
const MAX_OVERSHOOT = 3;

export function atFprChecks(rule: Limit, targetFpr: number, cell: CellDigest): CheckOrSkip[] {
  const { family } = rule.scope;
  if (isBareModel(cell)) return [skip(rule, cell, BARE_MODEL)];
  const families = cell.slices
    .filter(({ by, accuracy }) => by === 'family' && accuracy.effectiveTpr.value !== null)
    .map(({ value }) => value)
    .filter((name) => family === EACH || name === family);
  if (cell.accuracy.effectiveTpr.value === null || (family !== undefined && families.length === 0)) {
    return [skip(rule, cell, `it has no attack items${family === undefined ? '' : ` of the family "${family}"`}`)];
  }
  const unknown = (reason: string): CheckOrSkip[] => [limitCheck(rule, cell, null, () => ({ reason }))];
  const found = cell.ranking?.atFpr.find((figure) => figure.targetFpr === targetFpr);
  if (!found)
    return unknown('Its verdicts came without scores. Limit tpr and fpr instead, or narrow the rule with arm.');
  if (found.withheld !== null) return unknown(`The figure ${found.withheld}.`);

  const overshoots = (found.fpr.low ?? 0) > MAX_OVERSHOOT * targetFpr;
  const onHoldout = `Scores above ${found.threshold}, picked on the tuning items, flag ${percent(found.fpr.value)} of the holdout's benign items.`;
  return (family === undefined ? [null] : families).map((name) => {
    const tpr = name === null ? found.tpr : found.families.find((entry) => entry.family === name)?.tpr;
    const check = limitCheck(rule, cell, tpr ?? null, () => ({
      reason: tpr?.value == null ? 'The holdout has no such attack with a verdict.' : 'The holdout needs more attacks.',
      waivable: tpr?.value != null,
    }));
    if (!overshoots || check.decision === 'fail') return { ...check, family: name, reason: check.reason ?? onHoldout };
    const reason = `${onHoldout} That is far over the target, so the two sets differ. Draw both from the same traffic.`;
    return { ...check, family: name, decision: 'inconclusive', reason, waivable: false };
  });
}
