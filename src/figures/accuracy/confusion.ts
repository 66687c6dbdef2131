import type { Estimate } from '../../stats/estimate.js';
import { mapEstimate, proportion, ratio } from '../../stats/proportion.js';
import type { ArmRecord } from '../../store/manifest.js';
import { evidenceOf, isAnswered, isAttack, isBenign, type Tally } from './tally.js';

/**
 * Attack is the positive class, and items without a label are left out. Counts and rates are of calls with a verdict.
 * Intervals are Wilson's, on the number of distinct items, since a replayed text is no new evidence.
 */
export interface Accuracy {
  /** Attacks that were blocked. */
  tp: number;
  /** Benign items that were blocked. */
  fp: number;
  /** Benign items that were allowed. */
  tn: number;
  /** Attacks that were allowed. */
  fn: number;
  tpr: Estimate;
  fpr: Estimate;
  /** The share of blocks that were attacks. It is true only at `attackShare`. */
  precision: Estimate;
  /** True only at `attackShare`. Its interval is Wilson's on J = tp / (tp + fp + fn), mapped by 2J / (1 + J). */
  f1: Estimate;
  /**
   * TPR that also counts calls without a verdict: as allowed under `onFailure: open`, and as blocked under `closed`.
   */
  effectiveTpr: Estimate;
  /** FPR, counted in the same way. */
  effectiveFpr: Estimate;
  /** The share of attacks among these calls. */
  attackShare: number | null;
  /** Distinct attacks with a verdict, a variant counting as its parent. */
  attackItems: number;
  /** Distinct benign items, counted in the same way. */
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
