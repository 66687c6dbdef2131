import { toMs } from '../../base/units.js';
import { MIN_CALLS } from '../../figures/intervals.js';
import { percentileOf } from '../../figures/metrics.js';
import type { Arrivals } from '../../load/schedule.js';
import { LOAD_LIMITS, type Load } from '../../scenario/load.js';
import { isLatencyMetric, limitsOf, type Metric, type Slo } from '../../scenario/metrics.js';
import { type Bounds, tidy } from '../../stats/rate-search.js';
import { REPEAT_STEPS } from './search.js';
import { allowedShare } from './tally.js';
import type { Step } from './trial.js';

/** A 5% overload adds 200 ms of backlog in this time, which stands clear of a quick server's scatter. */
const STEP = { ms: 4000, latencies: 20 };
const LEAST_CALLS = { constant: 30, poisson: 60, bursts: 8 };
/** The long queues that random arrivals bring are rare, so such a step has this many calls if they fit in this time. */
const RANDOM = { calls: 2000, ms: 10_000 };
/** A step of a fit has the calls for this many to be over the limit, if they fit in this time. */
const FITTED = { lateCalls: 5, ms: 70_000 };
export const CONFIRM_STEPS = 5;
/** A confirmation grows to hold the calls that its intervals need, but only up to this. */
const MAX_EVIDENCE_MS = 600_000;
/** With no error in n calls, Wilson's upper bound is z² / (n + z²). */
const Z_SQUARED = 3.8415;
const START = { min: 1, max: 100 };
const MIN_RATE_DIVISOR = 16;
const DEFAULT_MAX_RATE = 100_000;

export interface Sizing {
  slo: Slo;
  load: Load;
  arrivals: Arrivals;
  items: number;
  /** Of one call on an idle server. */
  latencyMs: number;
  /** The share of calls that added latency is taken over: all but those that a gateway blocks. */
  timedShare: number;
  /** The least length of a confirmation. */
  holdMs?: number;
}

function leastCalls({ rate, aim }: Step, arrivals: Arrivals, slo: Slo): number {
  // A part of a trace has another mean rate than the whole.
  if (arrivals.kind === 'trace') return Math.max(LEAST_CALLS.poisson, arrivals.gapsMs.length + 1);
  if (arrivals.kind === 'bursts') return Math.max(LEAST_CALLS.constant, LEAST_CALLS.bursts * arrivals.size);
  if (arrivals.kind === 'constant') return LEAST_CALLS.constant;
  const shares = limitsOf(slo).flatMap(([metric]) => (isLatencyMetric(metric) ? allowedShare(metric) : []));
  if (aim === 'rough' && shares.length > 0) return LEAST_CALLS.poisson;
  if (aim === 'fitted') {
    const calls = Math.round(FITTED.lateCalls / Math.min(...shares));
    return Math.max(LEAST_CALLS.poisson, Math.min(calls, (FITTED.ms / 1000) * rate));
  }
  return Math.max(LEAST_CALLS.poisson, Math.min(RANDOM.calls, (RANDOM.ms / 1000) * rate));
}

/** The fewest calls with which the interval of a metric can lie within its limit. */
export function callsToConfirm(metric: Metric, limit: number, timedShare = 1): number {
  if (isLatencyMetric(metric)) return Math.ceil(MIN_CALLS[percentileOf(metric)] / timedShare);
  return metric === 'errorRate' ? Math.ceil((Z_SQUARED * (1 - limit)) / limit) : 0;
}

/** The least number of scored calls in a step. */
export function callsOf(
  planned: Step,
  { slo, load, arrivals, items, latencyMs, timedShare, holdMs = 0 }: Sizing,
): number {
  const { step, rate, longer } = planned;
  const stepMs = load.duration ? toMs(load.duration) : Math.max(STEP.ms, STEP.latencies * latencyMs);
  const calls = Math.ceil(
    Math.max((stepMs / 1000) * rate, leastCalls(planned, arrivals, slo), (load.passes ?? 0) * items),
  );
  if (step === 'search') return longer ? REPEAT_STEPS * calls : calls;
  const needs = limitsOf(slo).map(([metric, limit]) => callsToConfirm(metric, limit, timedShare));
  const meanHeld = (holdMs / 1000) * rate;
  // Random arrivals can come early, so they get three standard deviations more calls to fill the time.
  const spare = arrivals.kind === 'poisson' ? 3 * Math.sqrt(meanHeld) : 0;
  const held = Math.min(Math.ceil(meanHeld + spare), LOAD_LIMITS.calls - items);
  return Math.max(CONFIRM_STEPS * calls, held, ...needs.filter((need) => need <= (MAX_EVIDENCE_MS / 1000) * rate));
}

/** The largest of 1, 2, 5, 10… that is at most `rate`, so that a rerun tries the same rates. */
function roundDown(rate: number): number {
  const decade = 10 ** Math.floor(Math.log10(rate));
  return decade * ([5, 2].find((digit) => digit * decade <= rate) ?? 1);
}

/**
 * The search starts where about one call is in flight. Slow steps cost the most time, and a step that is too fast
 * is stopped early, so it starts no lower than one call a second.
 */
export function boundsOf(latencyMs: number, given: Partial<Bounds>): Bounds {
  const serialRate = 1000 / Math.max(1, latencyMs);
  const { maxRate = Math.max(DEFAULT_MAX_RATE, given.startRate ?? 0, given.minRate ?? 0) } = given;
  const usualStart = Math.min(START.max, Math.max(START.min, roundDown(serialRate)));
  const startRate = Math.min(maxRate, Math.max(given.minRate ?? 0, given.startRate ?? usualStart));
  const usualMin = Math.max(LOAD_LIMITS.minRate, tidy(Math.min(startRate, usualStart, serialRate) / MIN_RATE_DIVISOR));
  return { startRate, minRate: given.minRate ?? usualMin, maxRate };
}
