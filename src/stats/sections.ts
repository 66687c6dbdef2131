import jStat from 'jstat';
import { tailOf } from './looks.js';

const quantiles: number[][] = [];

/** The 97.5th percentile of Student's t, for one look. Each takes an iteration to find, so it is kept. */
export function studentT(freedom: number, looks = 1): number {
  quantiles[looks] ??= [];
  quantiles[looks][freedom] ??= jStat.studentt.inv(1 - tailOf(looks), freedom);
  return quantiles[looks][freedom];
}

/**
 * Half the width of a 95% interval by sectioning: the spread of
 * each section's figure about the figure of all calls. Null with fewer than two replicates.
 */
export function sectionHalfWidth(estimate: number, replicates: readonly number[], looks = 1): number | null {
  const sections = replicates.length;
  if (sections < 2) return null;
  const squares = replicates.reduce((sum, replicate) => sum + (replicate - estimate) ** 2, 0);
  return studentT(sections - 1, looks) * Math.sqrt(squares / (sections * (sections - 1)));
}
