// Whether TPR, FPR or the error rate is worse than the reference's.

import { plural } from '../../base/format.js';
import { decide } from '../../figures/decide.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { boundOf } from '../../scenario/metrics.js';
import { pairedDifference, pairTotal } from '../../stats/agreement.js';
import type { Estimate } from '../../stats/estimate.js';
import { difference, mapEstimate, proportion } from '../../stats/proportion.js';
import { type Check, type CheckOrSkip, type Evidence, newCheck, type RuleHead, type Shortfall, skip } from './check.js';
import type { ComparedRate } from './keys.js';
import { BARE_MODEL, IS_BASELINE, isBareModel } from './limits.js';
import { counterpartOf, notCompared, type Reference } from './reference.js';
import { tooFewPairs, tooWide } from './shortfall.js';
import { pairVerdicts, sortedIds } from './verdicts.js';

export interface RateRegression extends RuleHead {
  metric: ComparedRate;
  /** How much worse is still fine, as a fraction. */
  tolerance: number;
}

/** The cell's rate minus the reference's. */
interface Change extends Pick<Check, 'flipped'> {
  estimate: Estimate;
  before: Estimate;
  reason?: string;
  why(limit: number): Partial<Shortfall>;
}

const withResends = ({ errorRate, calls, resent = 0 }: CellDigest): Estimate =>
  proportion(Math.min(calls, Math.round((errorRate.value ?? 0) * calls) + resent), calls);

function errorChange(other: CellDigest, cell: CellDigest, tolerance: number): Change {
  const possible = difference(withResends(other), withResends(cell));
  if (cell.resent && decide(possible, 'max', tolerance) === 'fail') {
    const reason = `This counts ${plural(cell.resent, 'call')} that found the socket closed and had to be sent again.`;
    return { estimate: possible, before: withResends(other), reason, why: () => ({}) };
  }
  const estimate = difference(other.errorRate, cell.errorRate);
  return { estimate, before: other.errorRate, why: (limit) => tooWide(estimate, limit, cell) };
}

function accuracyChange(metric: 'tpr' | 'fpr', other: CellDigest, cell: CellDigest, { itemsOf }: Evidence): Change {
  const label = metric === 'tpr' ? 'attack' : 'benign';
  const before = other.accuracy[metric];
  const items = Math.min(other.accuracy[`${label}Items`], cell.accuracy[`${label}Items`]);
  const apart = difference(before, cell.accuracy[metric]);
  const paired = pairVerdicts(other, cell, label);
  const pairs = paired ? pairTotal(paired.counts) : 0;
  if (!paired || pairs === 0) {
    const hint = paired ? '' : " A new baseline keeps each item's verdict, which narrows the interval.";
    return { estimate: apart, before, why: (limit) => tooFewPairs(apart, limit, items, label, hint) };
  }
  // An item's majority verdict hides a guardrail that errs on some of its calls, so the calls set the centre.
  const byItem = pairedDifference(paired.counts, Math.min(items, pairs));
  const shift = (apart.value ?? 0) - (byItem.value ?? 0);
  const estimate = mapEstimate(byItem, (share) => Math.max(-1, Math.min(1, share + shift)));
  const ids = sortedIds(itemsOf?.(cell.workload) ?? []);
  const idsOf = (places: readonly number[]): string[] => places.map((place) => ids[place] ?? `#${place + 1}`);
  return {
    estimate,
    before,
    flipped: { nowWrong: idsOf(paired.nowWrong), nowRight: idsOf(paired.nowRight) },
    why: (limit) => tooFewPairs(estimate, limit, items, label),
  };
}

export function rateRegressionCheck(
  rule: RateRegression,
  cell: CellDigest,
  evidence: Evidence,
  reference: Reference,
): CheckOrSkip {
  const { metric, tolerance } = rule;
  const excuse = notCompared(cell, evidence.run, reference);
  if (excuse) return skip(rule, cell, excuse);
  // A baseline has no guardrail in common with another arm, but may have a namesake in a stored run.
  const hasNamesake = reference.arm === undefined && reference.run.cells.some(({ arm }) => arm === cell.arm);
  if (isBareModel(cell)) return skip(rule, cell, BARE_MODEL);
  if (cell.addedMs === null && !hasNamesake) return skip(rule, cell, IS_BASELINE);
  const other = counterpartOf(cell, evidence.run, reference);
  if (metric !== 'errorRate') {
    if (other.outcomes.block === 0 && (other.role === 'model' || other.arm === cell.baseline)) {
      return skip(rule, cell, `its reference, ${other.arm}, is no guardrail`);
    }
    const [label, effective] =
      metric === 'tpr' ? (['attack', 'effectiveTpr'] as const) : (['benign', 'effectiveFpr'] as const);
    if (cell.accuracy[effective].value === null) return skip(rule, cell, `it has no ${label} items`);
  }
  const {
    estimate,
    before,
    flipped,
    reason = null,
    why,
  } = metric === 'errorRate' ? errorChange(other, cell, tolerance) : accuracyChange(metric, other, cell, evidence);
  const bound = boundOf(metric);
  const limit = bound === 'min' ? 0 - tolerance : tolerance;
  const found = decide(estimate, bound, limit);
  const decision = rule.unnamed && found !== 'fail' ? 'pass' : found;
  return newCheck(rule, cell, {
    ...{ decision, estimate, bound, limit, unit: 'fraction', flipped, reason },
    reference: { cell: other.id, valueMs: null, share: before.value },
    ...(decision === 'inconclusive' && why(limit)),
  });
}
