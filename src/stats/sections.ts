import jStat from 'jstat';

const quantiles: number[] = [];

/** The 97.5th percentile of Student's t. Each takes an iteration to find, so it is kept. */
export function studentT(freedom: number): number {
  quantiles[freedom] ??= jStat.studentt.inv(0.975, freedom);
  return quantiles[freedom];
}

/**
 * Half the width of a 95% interval by sectioning: the spread of
 * each section's figure about the figure of all calls. Null with fewer than two replicates.
 */
export function sectionHalfWidth(estimate: number, replicates: readonly number[]): number | null {
  const sections = replicates.length;
  if (sections < 2) return null;
  const squares = replicates.reduce((sum, replicate) => sum + (replicate - estimate) ** 2, 0);
  return studentT(sections - 1) * Math.sqrt(squares / (sections * (sections - 1)));
}
