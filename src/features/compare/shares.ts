import type { CellDigest } from '../../figures/stored/digest.js';
import type { Estimate } from '../../stats/estimate.js';
import { type ComparedShare, comparedShares, type GateExtension, shareChange } from '../gate/index.js';

/** A further share of the items, of which less is better. */
export interface ShareDifference extends Pick<ComparedShare, 'label' | 'worse'> {
  /** Its name in a gate, such as `harmReached`. */
  metric: string;
  /** The share on side a. */
  a: Estimate;
  /** The share on side b. */
  b: Estimate;
  /** b minus a. */
  difference: Estimate;
}

export function shareDifferences(
  a: CellDigest,
  b: CellDigest,
  extensions: readonly GateExtension[],
): ShareDifference[] {
  return [...comparedShares(extensions)].flatMap(([metric, { label, worse, of }]) => {
    const [ofA, ofB] = [of(a), of(b)];
    if (typeof ofA === 'string' || typeof ofB === 'string') return [];
    return { metric, label, worse, a: ofA.share, b: ofB.share, difference: shareChange(ofA, ofB).estimate };
  });
}
