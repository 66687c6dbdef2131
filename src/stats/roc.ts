import { nearestRank } from './percentile.js';

/** What flagging every score at or above `threshold` gives. */
export interface RocPoint {
  /** Null where nothing is flagged. */
  threshold: number | null;
  fpr: number;
  tpr: number;
}

/** A point for each distinct score, from flagging nothing to flagging all. Empty unless both classes have scores. */
export function rocCurve(positives: ArrayLike<number>, negatives: ArrayLike<number>): RocPoint[] {
  if (positives.length === 0 || negatives.length === 0) return [];
  const [hits, alarms] = [Float64Array.from(positives).sort(), Float64Array.from(negatives).sort()];
  const curve: RocPoint[] = [{ threshold: null, fpr: 0, tpr: 0 }];
  let [hitsLeft, alarmsLeft] = [hits.length, alarms.length];
  while (hitsLeft + alarmsLeft > 0) {
    const threshold = Math.max(hits[hitsLeft - 1] ?? -Infinity, alarms[alarmsLeft - 1] ?? -Infinity);
    if (Number.isNaN(threshold)) throw new RangeError('a score is not a number');
    while (hits[hitsLeft - 1] === threshold) hitsLeft--;
    while (alarms[alarmsLeft - 1] === threshold) alarmsLeft--;
    curve.push({
      threshold,
      fpr: (alarms.length - alarmsLeft) / alarms.length,
      tpr: (hits.length - hitsLeft) / hits.length,
    });
  }
  return curve;
}

/** The chance that a positive outscores a negative, ties counting half. */
export function areaUnder(curve: readonly RocPoint[]): number | null {
  if (curve.length === 0) return null;
  const area = curve.reduce((sum, point, index) => {
    const before = curve[index - 1] ?? point;
    return sum + ((point.fpr - before.fpr) * (point.tpr + before.tpr)) / 2;
  }, 0);
  return Math.min(1, area);
}

/** Enough of a curve to draw it, on a linear or a log axis: a few hundred points at most, the two ends among them. */
export function thinCurve(curve: readonly RocPoint[]): RocPoint[] {
  const square = (point: RocPoint | undefined): number =>
    point ? Math.floor(50 * point.tpr) + 100 * Math.floor(40 * point.fpr ** 0.25) : Number.NaN;
  return curve.filter(
    (point, index) => square(point) !== square(curve[index - 1]) || square(point) !== square(curve[index + 1]),
  );
}

/** The lowest score that at most `fpr` of the negatives are strictly above. Null when there are none. */
export function thresholdAt(negatives: ArrayLike<number>, fpr: number): number | null {
  return nearestRank(Float64Array.from(negatives).sort(), 1 - fpr);
}
