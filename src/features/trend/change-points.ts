import jStat from 'jstat';
import { median } from '../../stats/percentile.js';

/** One run's figure, on a scale where its scatter does not depend on its size. */
export interface Observation {
  value: number;
  /** From the run's own interval. Drift between runs comes on top of it. */
  standardError: number;
}

export interface ChangeRules {
  /** The chance of reporting any change in a series that has none. */
  risk: number;
  /** How many runs must show a level. With two, one bad night is no change. */
  minRuns: number;
  /** A smaller step is not worth reporting, however sure it is. */
  minStep: number;
}

const MAX_CHANGES = 12;
/** A run this many standard deviations from both of its neighbours, on the same side, is a stray. */
const STRAY_DEVIATIONS = 5;
/** The median distance between two normal draws, in standard deviations. */
const MEDIAN_DISTANCE = 0.954;
/** How much of one night's drift is taken to be there on the next. A few weeks of runs cannot rule out the least. */
const CORRELATION = { least: 0.3, most: 0.75 };

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** `cuts` are the places at which a new level begins, rising. */
const levelsOf = (values: readonly number[], cuts: readonly number[]): number[][] =>
  [0, ...cuts].map((from, index) => values.slice(from, cuts[index]));

function residualsOf(values: readonly number[], cuts: readonly number[]): number[] {
  return levelsOf(values, cuts).flatMap((level) => {
    const centre = mean(level);
    return level.map((value) => value - centre);
  });
}

const squaresOf = (residuals: readonly number[]): number => residuals.reduce((sum, one) => sum + one * one, 0);

/** The places of the runs that are no strays. A stray would pass for drift, and hide a real change. */
function steadyPlaces(values: readonly number[], minStep: number): number[] {
  const distances = values.slice(1).map((value, index) => Math.abs(value - (values[index] ?? 0)));
  const reach = Math.max(minStep, (STRAY_DEVIATIONS * (median(distances) ?? 0)) / MEDIAN_DISTANCE);
  return [...values.keys()].filter((place) => {
    const [before, after] = [place - 1, place + 1].map((other) => (values[place] ?? 0) - (values[other] ?? Number.NaN));
    return ![1, -1].some((side) => side * (before ?? 0) > reach && side * (after ?? 0) > reach);
  });
}

/** Adds, one at a time, the cut that leaves the least scatter. */
function proposeCuts(values: readonly number[], minRuns: number): number[] {
  let cuts: number[] = [];
  while (cuts.length < Math.min(MAX_CHANGES, Math.max(1, values.length / 5))) {
    const [best] = [...values.keys()]
      .filter((place) => [0, ...cuts, values.length].every((edge) => Math.abs(place - edge) >= minRuns))
      .map((place) => [...cuts, place].sort((a, b) => a - b))
      .map((next) => ({ next, squares: squaresOf(residualsOf(values, next)) }))
      .sort((a, b) => a.squares - b.squares);
    if (!best) break;
    cuts = best.next;
  }
  return cuts;
}

/** For each cut, its step over the least step that drift could not explain. Under 1, it is no change. */
function strengthsOf(runs: readonly Observation[], cuts: readonly number[], rules: ChangeRules): number[] {
  const values = runs.map(({ value }) => value);
  const residuals = residualsOf(values, cuts);
  const freedom = runs.length - cuts.length - 1;
  const squares = squaresOf(residuals);
  const variance = Math.max(squares / freedom, (median(runs.map(({ standardError }) => standardError)) ?? 0) ** 2);
  // Drift that lingers from one night to the next does not average out. Fitting the levels hides some of it.
  const lagged = residuals.reduce((sum, one, index) => sum + one * (residuals[index - 1] ?? 0), 0);
  const seen = Math.max(0, lagged / (squares || 1));
  const hidden = ((cuts.length + 1) * (1 + 3 * seen)) / runs.length;
  const correlation = Math.min(CORRELATION.most, Math.max(CORRELATION.least, seen + hidden));
  // Any place could have been the cut.
  const critical = jStat.studentt.inv(1 - rules.risk / (2 * runs.length), freedom);
  const levels = levelsOf(values, cuts);
  return cuts.map((_, index) => {
    const [before = [], after = []] = levels.slice(index);
    const step = mean(after) - mean(before);
    const middle = mean(before) + step / 2;
    // A short level must be shown by each of its runs, and not by one stray.
    const holds = (level: readonly number[], side: number): boolean =>
      level.length > rules.minRuns || level.every((value) => side * (value - middle) * step > 0);
    const isHeld = holds(before, -1) && holds(after, 1);
    const lingering = (1 + correlation) / (1 - correlation);
    const share = (level: readonly number[]): number => Math.min(1, lingering / level.length);
    const needed = critical * Math.sqrt(variance * (share(before) + share(after)));
    return isHeld ? Math.abs(step) / Math.max(needed, rules.minStep) : 0;
  });
}

/**
 * The places at which a series moved to a new level. Cuts are proposed freely, and the weakest is dropped until each
 * that is left stands clear of the scatter within the levels.
 */
export function changePoints(series: readonly Observation[], rules: ChangeRules): number[] {
  const all = series.map(({ value }) => value);
  const places = rules.minRuns > 1 ? steadyPlaces(all, rules.minStep) : [...all.keys()];
  const runs = places.flatMap((place) => series[place] ?? []);
  // Scatter cannot be told from a change without two runs on one level.
  if (runs.length < 3) return [];
  const cuts = proposeCuts(
    runs.map(({ value }) => value),
    rules.minRuns,
  );
  while (cuts.length > 0) {
    const strengths = strengthsOf(runs, cuts, rules);
    const weakest = Math.min(...strengths);
    if (weakest > 1) break;
    cuts.splice(strengths.indexOf(weakest), 1);
  }
  return cuts.flatMap((cut) => places[cut] ?? []);
}
