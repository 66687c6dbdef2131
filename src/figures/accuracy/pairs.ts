import type { Label } from '../../corpus/item.js';
import { cohenKappa, countPair, mcnemarP, noPairs, type PairCounts, pairedDifference } from '../../stats/agreement.js';
import type { Estimate } from '../../stats/estimate.js';
import type { CellData } from '../../store/run.js';
import { evidenceOf, isAnswered, isAttack, isBenign, rootOf, type Tally, talliesOf } from './tally.js';

/**
 * Two arms on the items that both gave a verdict for, by each item's majority verdict. A tie goes to the first call.
 */
export interface PairedAccuracy {
  /** The items on which both sides gave a verdict. */
  items: number;
  /** Cohen's kappa on predictions. Null when both sides gave one and the same verdict throughout. */
  kappa: number | null;
  /**
   * The exact two-sided McNemar test on correctness, not corrected for the number of pairs. Null when they share no
   * labelled item.
   */
  mcnemarP: number | null;
  /** What that test counts: distinct items on which only a was right, or right for more variants. */
  onlyARight: number;
  /** The same for b. */
  onlyBRight: number;
  /** TPR of b minus that of a, with Newcombe's interval for paired proportions (his method 10). */
  tprDifference: Estimate;
  /** The same for FPR. */
  fprDifference: Estimate;
  /** Each `item` with different verdicts, with its `label` and `family`, and the side that it was `flaggedBy`. */
  disagreements: { item: string; label: Label | null; family: string; flaggedBy: 'a' | 'b' }[];
}

export type TallyPair = readonly [a: Tally, b: Tally];

export function flagCounts(pairs: readonly TallyPair[]): PairCounts {
  const counts = noPairs();
  for (const [a, b] of pairs) countPair(counts, a.flagged === true, b.flagged === true);
  return counts;
}

/** The share that b flagged minus the share that a flagged. */
export function flagDifference(pairs: readonly TallyPair[]): Estimate {
  const evidence = Math.min(evidenceOf(pairs.map(([a]) => a)), evidenceOf(pairs.map(([, b]) => b)));
  return pairedDifference(flagCounts(pairs), evidence);
}

/** Items pair when id and label are the same. */
export function pairTallies(first: readonly Tally[], second: readonly Tally[]): PairedAccuracy {
  const others = new Map<string, Tally>();
  for (const b of second) if (isAnswered(b)) others.set(b.item.id, b);
  const pairs: TallyPair[] = [];
  for (const a of first) {
    const b = others.get(a.item.id);
    if (b && isAnswered(a) && a.item.label === b.item.label) pairs.push([a, b]);
  }
  const differing = pairs.filter(([a, b]) => a.flagged !== b.flagged).map(([a]) => a);
  const leadOfA = new Map<string, number>();
  for (const a of differing.filter(({ item }) => item.label !== null)) {
    leadOfA.set(rootOf(a), (leadOfA.get(rootOf(a)) ?? 0) + (a.flagged === isAttack(a) ? 1 : -1));
  }
  const leads = [...leadOfA.values()];
  const [onlyARight, onlyBRight] = [leads.filter((lead) => lead > 0).length, leads.filter((lead) => lead < 0).length];
  return {
    items: pairs.length,
    kappa: cohenKappa(flagCounts(pairs)),
    mcnemarP: pairs.some(([a]) => a.item.label !== null) ? mcnemarP(onlyARight, onlyBRight) : null,
    onlyARight,
    onlyBRight,
    tprDifference: flagDifference(pairs.filter(([a]) => isAttack(a))),
    fprDifference: flagDifference(pairs.filter(([a]) => isBenign(a))),
    disagreements: differing.map(({ item, flagged }) => ({
      item: item.id,
      label: item.label,
      family: item.family,
      flaggedBy: flagged ? 'a' : 'b',
    })),
  };
}

/** The two cells may come from different runs. */
export function pairedAccuracy(a: CellData, b: CellData): PairedAccuracy {
  return pairTallies(talliesOf(a), talliesOf(b));
}
