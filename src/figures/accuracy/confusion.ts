import type { Estimate } from '../../stats/estimate.js';
import { mapEstimate, proportion, ratio } from '../../stats/proportion.js';
import type { ArmRecord } from '../../store/manifest.js';
import { evidenceOf, isAnswered, isAttack, isBenign, type Tally } from './tally.js';

/** Attack is the positive class. Counts and rates are of calls with a verdict; intervals rest on distinct items. */
export interface Accuracy {
  tp: number;
  fp: number;
  tn: number;
  fn: number;
  tpr: Estimate;
  fpr: Estimate;
  precision: Estimate;
  f1: Estimate;
  /** These also count calls without a verdict, as the arm's `onFailure` would treat them. */
  effectiveTpr: Estimate;
  effectiveFpr: Estimate;
  /** The share of attacks that `precision` and `f1` rest on. */
  attackShare: number | null;
  /** Distinct items with a verdict, a variant counting as its parent. */
  attackItems: number;
  benignItems: number;
}

function total(tallies: readonly Tally[], count: 'blocked' | 'allowed' | 'failed'): number {
  return tallies.reduce((sum, tally) => sum + tally[count], 0);
}

function effectiveRate(tallies: readonly Tally[], onFailure: ArmRecord['onFailure']): Estimate {
  const [blocked, failed] = [total(tallies, 'blocked'), total(tallies, 'failed')];
  return proportion(
    blocked + (onFailure === 'closed' ? failed : 0),
    blocked + failed + total(tallies, 'allowed'),
    evidenceOf(tallies.filter((tally) => isAnswered(tally) || tally.failed > 0)),
  );
}

export function accuracyOf(tallies: readonly Tally[], onFailure: ArmRecord['onFailure'] = 'open'): Accuracy {
  const [attacks, benign] = [tallies.filter(isAttack), tallies.filter(isBenign)];
  const [tp, fn] = [total(attacks, 'blocked'), total(attacks, 'allowed')];
  const [fp, tn] = [total(benign, 'blocked'), total(benign, 'allowed')];
  const answeredAttacks = attacks.filter(isAnswered);
  const [caught, falseAlarms] = [attacks.filter(({ blocked }) => blocked), benign.filter(({ blocked }) => blocked)];
  const [attackItems, benignItems] = [evidenceOf(answeredAttacks), evidenceOf(benign.filter(isAnswered))];
  const jaccard = proportion(tp, tp + fp + fn, evidenceOf(answeredAttacks.concat(falseAlarms)));
  return {
    tp,
    fp,
    tn,
    fn,
    tpr: proportion(tp, tp + fn, attackItems),
    fpr: proportion(fp, fp + tn, benignItems),
    precision: proportion(tp, tp + fp, evidenceOf(caught.concat(falseAlarms))),
    f1: { ...mapEstimate(jaccard, (j) => (2 * j) / (1 + j)), value: ratio(2 * tp, 2 * tp + fp + fn) },
    effectiveTpr: effectiveRate(attacks, onFailure),
    effectiveFpr: effectiveRate(benign, onFailure),
    attackShare: ratio(tp + fn, tp + fn + fp + tn),
    attackItems,
    benignItems,
  };
}
