import { median } from '../../stats/percentile.js';
import type { ChangeRules, Observation } from './change-points.js';

/** Two runs of one level that lie too far apart to call it steady. */
export interface Extremes {
  low: number;
  high: number;
  /** Only the newest run stands out, and it may be the first of a new level. */
  newestOnly: boolean;
}

type Placed = Observation & { place: number };

function farApart(level: readonly Placed[], minStep: number): Pick<Extremes, 'low' | 'high'> | undefined {
  const [low] = level.toSorted((a, b) => a.value + a.margin - (b.value + b.margin));
  const [high] = level.toSorted((a, b) => b.value - b.margin - (a.value - a.margin));
  if (!low || !high || high.value - low.value <= Math.max(minStep, low.margin + high.margin)) return undefined;
  return { low: low.place, high: high.place };
}

/** The places of the extremes of each level that is not steady. A change may hide in such a level. */
export function swingsIn(
  series: readonly Observation[],
  cuts: readonly number[],
  { minRuns, minStep }: Omit<ChangeRules, 'risk'>,
): Extremes[] {
  const placed = series.map((run, place) => ({ ...run, place }));
  return [0, ...cuts].flatMap((from, index) => {
    const level = placed.slice(from, cuts[index]);
    const extremes = farApart(level, minStep);
    if (!extremes) return [];
    const centre = median(level.map(({ value }) => value)) ?? 0;
    const [furthest, ...rest] = level.toSorted((a, b) => Math.abs(b.value - centre) - Math.abs(a.value - centre));
    const isStray = minRuns > 1 && rest.length > 1 && !farApart(rest, minStep);
    return isStray && furthest?.place !== series.length - 1 ? [] : { ...extremes, newestOnly: isStray };
  });
}
