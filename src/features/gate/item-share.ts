// How a share of the items changed between two cells with the same sample.

import type { Label } from '../../corpus/item.js';
import { pairedDifference, pairTotal } from '../../stats/agreement.js';
import type { Estimate } from '../../stats/estimate.js';
import { difference, mapEstimate } from '../../stats/proportion.js';
import { type PairedVerdicts, pairVerdicts, type VerdictFigures } from './verdicts.js';

/** The share of one label's items that a cell got right, or wrong. */
export interface ItemShare extends VerdictFigures {
  label: Label;
  counts: 'right' | 'wrong';
  share: Estimate;
  /** The distinct items that it rests on. */
  items: number;
}

/** `now` minus `before`: item by item where both kept their verdicts, and else as independent shares. */
export function shareChange(before: ItemShare, now: ItemShare): { estimate: Estimate; paired: PairedVerdicts | null } {
  const apart = difference(before.share, now.share);
  const paired = pairVerdicts(before, now, now.label, now.counts);
  const pairs = paired ? pairTotal(paired.counts) : 0;
  if (!paired || pairs === 0) return { estimate: apart, paired };
  // An item's majority verdict hides a guardrail that errs on some of its calls, so the calls set the centre.
  const byItem = pairedDifference(paired.counts, Math.min(before.items, now.items, pairs));
  const shift = (apart.value ?? 0) - (byItem.value ?? 0);
  return { estimate: mapEstimate(byItem, (share) => Math.max(-1, Math.min(1, share + shift))), paired };
}
