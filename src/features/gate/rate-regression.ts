// Whether TPR, FPR, the error rate or another feature's share is worse than the reference's.

import { plural } from '../../base/format.js';
import { decide } from '../../figures/decide.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { boundOf } from '../../scenario/metrics.js';
import { pairTotal } from '../../stats/agreement.js';
import type { Estimate } from '../../stats/estimate.js';
import { difference, proportion } from '../../stats/proportion.js';
import { type Check, type CheckOrSkip, type Evidence, newCheck, type RuleHead, type Shortfall, skip } from './check.js';
import type { ComparedShare } from './extension.js';
import { type ItemShare, shareChange } from './item-share.js';
import { BARE_MODEL, IS_BASELINE, isBareModel } from './limits.js';
import { counterpartOf, notCompared, type Reference } from './reference.js';
import { tooFewPairs, tooWide } from './shortfall.js';
import { sortedIds } from './verdicts.js';

export interface RateRegression extends RuleHead {
  /** For a metric of another feature. */
  extra: ComparedShare | undefined;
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

function accuracyShare(metric: string, { accuracy, verdicts }: CellDigest): ItemShare {
  return metric === 'tpr'
    ? { label: 'attack', counts: 'right', share: accuracy.tpr, items: accuracy.attackItems, verdicts }
    : { label: 'benign', counts: 'wrong', share: accuracy.fpr, items: accuracy.benignItems, verdicts };
}

function itemChange(rule: RateRegression, other: CellDigest, cell: CellDigest, { itemsOf }: Evidence): Change | string {
  const shareOf = (one: CellDigest): ItemShare | string => rule.extra?.of(one) ?? accuracyShare(rule.metric, one);
  const [was, now] = [shareOf(other), shareOf(cell)];
  if (typeof now === 'string') return now;
  if (typeof was === 'string') return `as for its reference, ${was}`;
  const { label } = now;
  const [before, items] = [was.share, Math.min(was.items, now.items)];
  const { estimate, paired } = shareChange(was, now);
  if (!paired || pairTotal(paired.counts) === 0) {
    const hint = paired ? '' : " A new baseline keeps each item's verdict, which narrows the interval.";
    return { estimate, before, why: (limit) => tooFewPairs(estimate, limit, items, label, hint) };
  }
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
    if (!rule.extra && cell.accuracy[effective].value === null) return skip(rule, cell, `it has no ${label} items`);
  }
  const change = metric === 'errorRate' ? errorChange(other, cell, tolerance) : itemChange(rule, other, cell, evidence);
  if (typeof change === 'string') return skip(rule, cell, change);
  const { estimate, before, flipped, reason = null, why } = change;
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
