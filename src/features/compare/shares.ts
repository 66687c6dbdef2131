import type { CellDigest } from '../../figures/stored/digest.js';
import type { Estimate } from '../../stats/estimate.js';
import { type ComparedShare, comparedShares, type GateExtension, shareChange } from '../gate/index.js';

/** A share of the items that another feature measures, of which less is better. */
export interface ShareDifference extends Pick<ComparedShare, 'label' | 'worse'> {
  metric: string;
  a: Estimate;
  b: Estimate;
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
