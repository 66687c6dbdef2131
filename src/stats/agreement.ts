import type { Estimate } from './estimate.js';
import { difference, proportion } from './proportion.js';

/** How many things got a yes from both of two raters, from only one, and from neither. */
export interface PairCounts {
  both: number;
  onlyA: number;
  onlyB: number;
  neither: number;
}

export const noPairs = (): PairCounts => ({ both: 0, onlyA: 0, onlyB: 0, neither: 0 });

export const pairTotal = ({ both, onlyA, onlyB, neither }: PairCounts): number => both + onlyA + onlyB + neither;

export function countPair(counts: PairCounts, a: boolean, b: boolean): void {
  if (a) counts[b ? 'both' : 'onlyA']++;
  else counts[b ? 'onlyB' : 'neither']++;
}

/** Cohen's kappa. Null when both raters only ever gave one and the same answer, since chance would agree as well. */
export function cohenKappa({ both, onlyA, onlyB, neither }: PairCounts): number | null {
  const chanceDisagreement = (both + onlyA) * (onlyA + neither) + (both + onlyB) * (onlyB + neither);
  return chanceDisagreement === 0 ? null : (2 * (both * neither - onlyA * onlyB)) / chanceDisagreement;
}

/** The two-sided p of McNemar's exact test: a binomial test of the discordant pairs against one half. */
export function mcnemarP(onlyA: number, onlyB: number): number {
  if (Math.abs(onlyA - onlyB) <= 1) return 1;
  // The tail is summed relative to its largest term, which is kept as a log so that nothing underflows.
  const fewer = Math.min(onlyA, onlyB);
  const trials = onlyA + onlyB;
  let logLargest = -trials * Math.LN2;
  for (let step = 1; step <= fewer; step++) logLargest += Math.log((trials - fewer + step) / step);
  let sum = 0;
  for (let hits = fewer, term = 1; hits >= 0; term *= hits / (trials - hits + 1), hits--) sum += term;
  return Math.min(1, 2 * Math.exp(logLargest + Math.log(sum)));
}

/**
 * B's share of yes minus A's, on the same things: method 10 of Newcombe (Statistics in Medicine 17, 1998, 2635-2650).
 * Give `evidence` when the pairs are variants of fewer distinct ones.
 */
export function pairedDifference(counts: PairCounts, evidence: number = pairTotal(counts)): Estimate {
  const { both, onlyA, onlyB, neither } = counts;
  const total = pairTotal(counts);
  const margins = Math.sqrt((both + onlyA) * (onlyB + neither) * (both + onlyB) * (onlyA + neither));
  const cross = both * neither - onlyA * onlyB;
  const corrected = cross > 0 ? Math.max(0, cross - total ** 2 / (2 * evidence)) : cross;
  const [a, b] = [proportion(both + onlyA, total, evidence), proportion(both + onlyB, total, evidence)];
  return difference(a, b, margins === 0 ? 0 : corrected / margins);
}
