import jStat from 'jstat';
import { median } from '../../stats/percentile.js';

/** One run's figure, on a scale where its scatter does not depend on its size. */
export interface Observation {
  value: number;
  /** From the run's own interval. Drift between runs comes on top of it. */
  standardError: number;
  /** The least distance from another run that is more than a few items going the other way. */
  margin: number;
}

export interface ChangeRules {
  /** The chance of reporting any change in a series that has none. */
  risk: number;
  /** How many runs must show a level. With two, one bad night is no change. */
  minRuns: number;
  /** A smaller step is not worth reporting, however sure it is. */
  minStep: number;
}

/** Of the cuts that are tried besides the jumps. */
const MAX_CHANGES = 12;
/** So many standard deviations from one run to the next are a jump. A run that jumps away and back is a stray. */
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

/** The distance between neighbours that is a jump. It rests on their median distance, which real steps do not widen. */
function reachOf(values: readonly number[], minStep: number): number {
  const distances = values.slice(1).map((value, index) => Math.abs(value - (values[index] ?? 0)));
  return Math.max(minStep, (STRAY_DEVIATIONS * (median(distances) ?? 0)) / MEDIAN_DISTANCE);
}

/** The places of the runs that are no strays. A stray would pass for drift, and hide a real change. */
function steadyPlaces(values: readonly number[], minStep: number): number[] {
  const reach = reachOf(values, minStep);
  return [...values.keys()].filter((place) => {
    const neighbours = [place - 1, place + 1].flatMap((other) => values[other] ?? []);
    return ![1, -1].some((side) => neighbours.every((other) => side * ((values[place] ?? 0) - other) > reach));
  });
}

const fits = (place: number, cuts: readonly number[], length: number, minRuns: number): boolean =>
  [0, ...cuts, length].every((edge) => Math.abs(place - edge) >= minRuns);

/** A cut at every jump, however many there are: one that is left out would count as scatter, and hide the rest. */
function jumpsOf(runs: readonly Observation[], { minRuns, minStep }: ChangeRules): number[] {
  const reach = reachOf(
    runs.map(({ value }) => value),
    minStep,
  );
  const cuts: number[] = [];
  for (const [place, { value, margin }] of runs.entries()) {
    const last = runs[place - 1];
    const isJump = last && Math.abs(value - last.value) > Math.max(reach, Math.hypot(margin, last.margin));
    if (isJump && fits(place, cuts, runs.length, minRuns)) cuts.push(place);
  }
  return cuts;
}

/** Adds to the jumps, one at a time, the cut that leaves the least scatter. */
function proposeCuts(values: readonly number[], jumps: readonly number[], minRuns: number): number[] {
  let cuts = [...jumps];
  const further = Math.min(MAX_CHANGES, Math.max(1, values.length / 5));
  // Some runs must be left to share a level, or there is no scatter to judge by.
  const most = Math.min(jumps.length + further, Math.max(1, values.length / 2 - 1));
  while (cuts.length < most) {
    const [best] = [...values.keys()]
      .filter((place) => fits(place, cuts, values.length, minRuns))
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
    jumpsOf(runs, rules),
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
