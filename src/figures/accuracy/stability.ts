import { cohenKappa, noPairs } from '../../stats/agreement.js';
import type { Estimate } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import { evidenceOf, type Tally } from './tally.js';

/** Whether an item gets the same verdict each time. */
export interface Stability {
  /** Items with at least two verdicts. */
  items: number;
  /** Those of them that were both allowed and blocked. */
  flips: number;
  /** Their share. */
  flipRate: Estimate;
  /** Cohen's kappa between each pass and the next, pooled. */
  kappa: number | null;
}

/** Null when no item had two verdicts. */
export function stabilityOf(tallies: readonly Tally[]): Stability | null {
  const repeated = tallies.filter(({ repeats }) => repeats);
  if (repeated.length === 0) return null;
  const pooled = noPairs();
  for (const { repeats } of repeated) {
    for (const key of ['both', 'onlyA', 'onlyB', 'neither'] as const) pooled[key] += repeats?.[key] ?? 0;
  }
  const flips = repeated.filter(({ blocked, allowed }) => blocked > 0 && allowed > 0).length;
  return {
    items: repeated.length,
    flips,
    flipRate: proportion(flips, repeated.length, evidenceOf(repeated)),
    kappa: cohenKappa(pooled),
  };
}
