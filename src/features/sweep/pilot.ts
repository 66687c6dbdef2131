// Finds the rate at which so many calls are in flight. By Little's law that is the rate times the mean latency, so each
// trial is open-loop, and only the choice of the next one looks at replies.

import { LOAD_LIMITS } from '../../scenario/load.js';

/** A short turn at one rate. */
export interface Trial {
  rate: number;
  calls: number;
  /** Of the calls' real times, without railgauge's own lateness. */
  meanMs: number;
  deviationMs: number;
  failedShare: number;
  /** Whether a backlog grew. */
  grew: boolean;
  /** The rate at which calls ended. */
  throughput: number;
  /** Whether railgauge itself could not hold the rate. */
  sentLate: boolean;
}

/** What stood between the pilot and the number that was asked for. `trials` ran out before they showed which. */
export type Limit = 'server' | 'generator' | 'trials';

export interface Found {
  rate: number;
  /** The mean latency to expect at that rate. */
  meanMs: number;
  limit: Limit | null;
}

export type Move = { found: Found } | { next: { rate: number; calls: number; meanMs: number } };

const MAX_TRIALS = 12;
const MAX_GROWTH = 3;
/** The first trial has about this many in flight at most. */
const FIRST_IN_FLIGHT = 2;
/** A trial is near enough within this share of the target, or within its own standard error. */
const NEAR = 0.03;
/** Two rates that are this close are not told apart. */
const CLOSE = 1.04;
/** A capacity is stated only when a rate that fell behind is within this factor of one that kept up. */
const BRACKET = 1.1;
/** A server that keeps up with under this share of the target is past its capacity. */
const SHORT = 0.85;
/** Such a server is measured at this share of what it managed, so that the cell does not tip over. */
const MARGIN = 0.95;
const SHED_SHARE = 0.05;
const LENGTH = { leastMs: 1500, leastCalls: 20, latencies: 15, error: 0.04, noisyMs: 15_000 };

export const heldBy = ({ rate, meanMs }: Pick<Trial, 'rate' | 'meanMs'>): number => (rate * meanMs) / 1000;
const byRate = (trials: readonly Trial[]): Trial[] => trials.toSorted((a, b) => a.rate - b.rate);

/** The share of calls that fail whatever the rate. A rate limiter answers as many at a lower rate, so it has none. */
function usualFailures(trials: readonly Trial[]): number {
  const [lowest, ...others] = byRate(trials);
  const higher = others.find(({ rate }) => lowest && rate >= 2 * lowest.rate);
  if (!lowest || !higher) return 0;
  const answered = ({ rate, failedShare }: Trial): number => rate * (1 - failedShare);
  return answered(lowest) <= 0.75 * answered(higher) ? lowest.failedShare : 0;
}

function keepsUp(trial: Trial, trials: readonly Trial[]): boolean {
  const usual = usualFailures(trials);
  const chance = 3 * Math.sqrt((usual * (1 - usual)) / Math.min(...trials.map(({ calls }) => calls)));
  return !trial.grew && !trial.sentLate && trial.failedShare <= usual + chance + SHED_SHARE;
}

/** Long enough for queues to settle, and for the mean of scattered times to be known. */
function callsAt(rate: number, meanMs: number, like: Trial | undefined): number {
  const settledMs = Math.max(LENGTH.leastMs, LENGTH.latencies * meanMs);
  const precise = like ? (like.deviationMs / like.meanMs / LENGTH.error) ** 2 : 0;
  const calls = Math.max(
    LENGTH.leastCalls,
    (settledMs * rate) / 1000,
    Math.min(precise, (LENGTH.noisyMs * rate) / 1000),
  );
  return Math.ceil(calls);
}

function trialAt(wanted: number, meanMs: number, like: Trial | undefined): Move {
  const rate = Math.min(LOAD_LIMITS.maxRate, Math.max(LOAD_LIMITS.minRate, wanted));
  return { next: { rate, meanMs, calls: callsAt(rate, meanMs, like) } };
}

/** Too short for the times that it met, so that a backlog may not have shown. */
const isBrief = (trial: Trial): boolean => callsAt(trial.rate, trial.meanMs, trial) >= 2 * trial.calls;

/** Where latency grows in step with the calls in flight, as in a queue or a batch, 1/rate is linear in 1/held. */
function between(under: Trial, over: Trial, target: number): number {
  const part = (1 / heldBy(under) - 1 / target) / (1 / heldBy(under) - 1 / heldBy(over));
  return 1 / ((1 - part) / under.rate + part / over.rate);
}

const served = ({ throughput, failedShare }: Trial): number => throughput * (1 - failedShare);

/**
 * A rate between one that kept up and the lowest of those `above` it, which did not. An overloaded server mostly shows its
 * capacity, so the rates just below and above that are the ones to try. Where it does not, the gap is halved.
 */
function towardCapacity(under: Trial, over: Trial, above: number): number {
  const [middle, shown] = [Math.sqrt(under.rate * over.rate), served(over)];
  // When only a minority of calls queue, as in a cascade, the median shows too little of the shortfall, or none.
  const isTrusted = shown < 0.99 * over.rate && above < 3;
  const below = 0.98 * shown;
  if (below > 1.02 * under.rate) return isTrusted ? below : Math.min(below, middle);
  const isNear = shown <= CLOSE * under.rate && under.rate <= CLOSE * shown;
  return isTrusted && isNear ? 0.995 * CLOSE * under.rate : middle;
}

/**
 * The next trial, or the answer. `trials` are all that the arm has had, for any target, and `made` counts those for this
 * one. `idleMs` is what a call takes alone.
 */
export function nextMove(trials: readonly Trial[], target: number, idleMs: number, made: number): Move {
  // A brief trial gives way to a later one at its rate.
  const sorted = byRate(trials).filter((trial, at, all) => all[at + 1]?.rate !== trial.rate || !isBrief(trial));
  const [lowest] = sorted;
  if (!lowest) return trialAt((1000 * Math.min(target, FIRST_IN_FLIGHT)) / idleMs, idleMs, undefined);
  const steady = sorted.filter((trial) => keepsUp(trial, trials));
  const isOver = made >= MAX_TRIALS;
  const found = (rate: number, { meanMs }: Pick<Trial, 'meanMs'>, limit: Limit | null = null): Move => ({
    found: { rate: Math.max(LOAD_LIMITS.minRate, rate), meanMs, limit },
  });
  const hit = steady.find((trial) => {
    const error = trial.deviationMs / trial.meanMs / Math.sqrt(trial.calls);
    const isKnown = error <= 2 * LENGTH.error || made > 1;
    return isKnown && Math.abs(heldBy(trial) / target - 1) <= Math.max(NEAR, Math.min(error, 1 - SHORT));
  });
  if (hit) return found(hit.rate, hit);

  // A trial that a stall spoiled is forgotten once a higher rate has held fewer.
  const under = steady.findLast((trial) => heldBy(trial) < target);
  if (!under) {
    const isSteady = steady.includes(lowest);
    const lower = isSteady
      ? (lowest.rate * target) / heldBy(lowest)
      : Math.max(lowest.rate / 4, Math.min(lowest.rate / 2, 0.8 * served(lowest)));
    if (isOver) return found(lower, lowest, isSteady ? null : 'trials');
    return trialAt(lower, Math.min(lowest.meanMs, (1000 * target) / lower), isSteady ? lowest : undefined);
  }

  // Latency does not fall as the rate rises, so no higher rate than this can be the answer.
  const most = Math.min((1000 * target) / under.meanMs, MAX_GROWTH * under.rate);
  const above = sorted.filter(({ rate }) => rate > under.rate);
  const [over] = above;
  if (!over) return isOver ? found(under.rate, under) : trialAt(most, under.meanMs, under);
  const isClosed = over.rate <= CLOSE * under.rate;
  if (steady.includes(over)) {
    const rate = between(under, over, target);
    const meanMs = (1000 * target) / rate;
    const isKnown = heldBy(over) <= heldBy(under) / SHORT ** 2;
    return isOver || isKnown || (isClosed && made > 2) ? found(rate, { meanMs }) : trialAt(rate, meanMs, under);
  }

  const isRepeated = trials.filter(({ rate }) => rate === under.rate).length > 1;
  if (isBrief(under) && !isRepeated && !isOver) return trialAt(under.rate, under.meanMs, under);
  if (!isClosed && !isOver)
    return trialAt(Math.min(most, towardCapacity(under, over, above.length)), under.meanMs, under);
  if (heldBy(under) >= SHORT * target) return found(under.rate, under);
  if (over.rate > BRACKET * under.rate) return found(under.rate, under, 'trials');
  // One bad trial is no proof.
  const behind = above.filter((trial) => !steady.includes(trial));
  if (behind.length < 2 && !isOver) return trialAt(Math.min(most, 1.15 * over.rate), under.meanMs, under);
  const capacity = Math.min(under.rate, Math.max(...behind.map(served), under.rate / 1.1));
  return found(MARGIN * capacity, under, over.sentLate ? 'generator' : 'server');
}
