import type { LatencyMetric } from '../../scenario/metrics.js';
import { type Fit, fitCrossing, type Point } from './fit.js';
import { allowedShare, type LimitTally } from './tally.js';
import { isChanceMiss, isSame, standing, type Trial } from './trial.js';

/** The ends of a 95% interval. */
export const ENDS = { low: 0.025, high: 0.975 };
/** The fit is believed this far beyond the rates that were sent. */
export const BELIEVED = 1.25;
/** A throughput this far under the fit shows a server that overload slows down, and not what it can do otherwise. */
const THRASHING = 0.8;
/** Traffic's calls are fitted in place of the corpus's when they are late this much more often. */
const TRAFFIC_MARGIN = 1.1;

export interface Crossing extends Fit {
  /** The limit that is reached first. */
  metric: LatencyMetric;
}

/** The lowest step whose failure no fit may overrule: a backlog, errors, accuracy, or a long run's clear miss. */
const wallOf = (trials: readonly Trial[]): Trial | undefined =>
  standing(trials)
    .filter((trial) => trial.result === 'fail' && !isChanceMiss(trial))
    .filter(({ step, missed }) => step === 'search' || !missed.includes('generator'))
    .sort((a, b) => a.rate - b.rate)[0];

/** The lowest rate at which a backlog grew, unless the same step was run again for longer, to its end, and had none. */
export const backlogRateOf = (trials: readonly Trial[]): number =>
  Math.min(
    ...trials
      .filter((trial, index) => {
        const next = trials[index + 1];
        const isCleared = isSame(trial, next) && !next?.stopped && !next?.missed.includes('generator');
        return trial.missed.includes('backlog') && !isCleared;
      })
      .map(({ rate }) => rate),
  );

/** The most that the server can be given: no rate at which it broke down, nor more than it answered when overloaded. */
export function ceilingOf(trials: readonly Trial[], near: number): number {
  const wall = wallOf(trials.filter(({ missed }) => !missed.includes('generator')));
  const most = Math.max(0, ...standing(trials).map(({ throughput }) => throughput ?? 0));
  return Math.min(backlogRateOf(trials), ...(wall ? [wall.rate] : []), ...(most > THRASHING * near ? [most] : []));
}

/** The least that the server answered in a confirmation that it failed by refusing calls. */
export const leastQuotaOf = (trials: readonly Trial[]): number =>
  Math.min(...trials.flatMap(({ quota, result }) => (result === 'fail' && quota) || []));

const lateShare = (points: readonly Point[]): number =>
  points.reduce((sum, { late }) => sum + late, 0) / points.reduce((sum, { calls }) => sum + calls, 0);

function fitLimits(trials: readonly Trial[]): Crossing | null {
  if (!trials.some(({ result }) => result === 'pass')) return null;
  const points = trials.flatMap(({ rate, tallies = [] }) => tallies.map((tally) => ({ ...tally, rate })));
  const fits = [...new Set(points.map(({ metric }) => metric))].flatMap((metric) => {
    const pointsOf = (of: LimitTally['of']): Point[] => points.filter((one) => one.metric === metric && one.of === of);
    const [corpus, traffic] = [pointsOf('corpus'), pointsOf('traffic')];
    const held = lateShare(traffic) > TRAFFIC_MARGIN * lateShare(corpus) ? traffic : corpus;
    const allowed = allowedShare(metric);
    return held.some(({ late, calls }) => late > allowed * calls) ? { metric, ...fitCrossing(held, allowed) } : [];
  });
  const [first] = fits.sort((a, b) => a.rateAt(0.5) - b.rateAt(0.5));
  if (!first) return null;
  return { ...first, rateAt: (probability) => Math.min(...fits.map((fit) => fit.rateAt(probability))) };
}

const known = new WeakMap<Trial, { steps: number; crossing: Crossing | null }>();

/** Fits every latency limit to every step. Null until one step has passed and another has had too many late calls. */
export function latencyCrossing(trials: readonly Trial[]): Crossing | null {
  const last = trials.at(-1);
  if (!last) return null;
  if (known.get(last)?.steps !== trials.length) known.set(last, { steps: trials.length, crossing: fitLimits(trials) });
  return known.get(last)?.crossing ?? null;
}

/** The fit, held under the ceiling. Null also when something other than latency gives way first. */
export function crossingOf(trials: readonly Trial[]): Crossing | null {
  const fit = latencyCrossing(trials);
  if (!fit || fit.rateAt(0.5) >= (wallOf(trials)?.rate ?? Number.POSITIVE_INFINITY)) return null;
  // Steps that a burst let through would draw the line far above the quota.
  if (leastQuotaOf(trials) < fit.rateAt(0.5)) return null;
  const ceiling = ceilingOf(trials, fit.rateAt(0.5));
  // Where the ceiling lowers the estimate, it lowers the rates under it alike.
  const scale = Math.min(1, ceiling / fit.rateAt(0.5));
  return { ...fit, rateAt: (chance) => Math.min(ceiling, fit.rateAt(chance) * (chance < 0.5 ? scale : 1)) };
}

/** A confirmation that met its latency limits, with too few calls to prove it alone, passes if all the steps prove it. */
export function withEarlier<Kind extends Trial>(trial: Kind, earlier: readonly Trial[]): Kind {
  const { result, settled, tallies = [], missed, rate } = trial;
  const isFitted = missed.every((limiter) => tallies.some(({ metric }) => metric === limiter));
  if (result !== 'inconclusive' || !settled || !isFitted) return trial;
  const low = crossingOf([...earlier, trial])?.rateAt(ENDS.low) ?? 0;
  return rate <= low ? { ...trial, result: 'pass', missed: [], doubtful: false } : trial;
}
