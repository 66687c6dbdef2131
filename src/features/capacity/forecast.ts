import { InputError } from '../../base/errors.js';
import { count, duration, percent, setting } from '../../base/format.js';
import { plannedMs } from '../../engine/measure.js';
import { decide } from '../../figures/decide.js';
import { boundOf, isLatencyMetric, limitsOf } from '../../scenario/metrics.js';
import { wilson } from '../../stats/proportion.js';
import { type Bounds, tidy } from '../../stats/rate-search.js';
import { crossingOf } from './estimate.js';
import { idleMsOf, planStep, type Search } from './plan-step.js';
import { nextStep, PRECISION } from './search.js';
import { boundsOf, CONFIRM_STEPS, callsToConfirm } from './sizing.js';
import { allowedShare, type LimitTally } from './tally.js';
import { bracketOf, type Step, type Trial } from './trial.js';

export interface Forecast {
  /** The capacity that is assumed. */
  rate: number;
  /** The steps that are still to come, up to and with one confirmation. */
  searchMs: number;
  confirmMs: number;
  /** What is stated: those, with room for a step that has to be run again. */
  likelyMs: number;
}

/** Under bursts or a trace, steps this near the capacity tend to be run again. */
const CLOSE_SHARE = 0.1;
export const SLACK = 1.1;
/** Under Poisson arrivals, the imagined server's late calls grow as this power of the rate, in clumps of this size. */
const IMAGINED = { slope: 10, clump: 10 };

function imagine(search: Search, step: Step, calls: number, capacity: number): Trial {
  const { kind = 'poisson' } = search.workload.arrivals ?? {};
  const tallies = limitsOf(search.slo).flatMap(([metric]): LimitTally[] => {
    if (kind !== 'poisson' || !isLatencyMetric(metric)) return [];
    const allowed = allowedShare(metric);
    const late = calls * Math.min(1, allowed * (step.rate / capacity) ** IMAGINED.slope);
    return [{ metric, of: 'corpus', calls, late, clumpSquares: IMAGINED.clump * late }];
  });
  const passes = step.rate <= capacity;
  const doubtful = kind !== 'constant' && Math.abs(step.rate / capacity - 1) < CLOSE_SHARE;
  const missed = passes
    ? []
    : limitsOf(search.slo)
        .map(([metric]) => metric)
        .filter((metric) => !tallies[0] || isLatencyMetric(metric));
  return { ...step, result: passes ? 'pass' : 'fail', missed, doubtful, futile: false, tallies };
}

/** The fit, or else the rate that was given or that of a server that takes one call at a time, as far as steps allow. */
function likelyRate(search: Search, given: Partial<Bounds>, trials: readonly Trial[]): number {
  const { minRate, maxRate } = boundsOf(idleMsOf(search), given);
  const { passing, failing } = bracketOf(trials);
  const usual = given.startRate ?? 1000 / Math.max(1, idleMsOf(search));
  const [least, most] = [passing?.rate ?? 0, (failing?.rate ?? Number.POSITIVE_INFINITY) / PRECISION];
  const rate = crossingOf(trials)?.rateAt(0.5) ?? Math.max(least, Math.min(most, usual));
  return Math.min(maxRate, Math.max(minRate, tidy(rate)));
}

/** Runs the rest of the search against an imagined server, and adds up its steps. */
export function forecast(search: Search, given: Partial<Bounds>, done: readonly Trial[] = []): Forecast {
  const bounds = boundsOf(idleMsOf(search), given);
  const rate = likelyRate(search, given, done);
  const trials = [...done];
  let [searchMs, confirmMs] = [0, 0];
  for (let step = nextStep(trials, bounds); step; step = nextStep(trials, bounds)) {
    const group = planStep(search, step, 0);
    searchMs += plannedMs([group]);
    if (step.step === 'confirm') {
      confirmMs = plannedMs([group]);
      break;
    }
    trials.push(imagine(search, step, group.cells[0]?.plan.calls ?? 0, rate));
  }
  return { rate, searchMs, confirmMs, likelyMs: SLACK * searchMs };
}

export const roughly = (ms: number): string =>
  duration(ms < 120_000 ? Math.ceil(ms / 1000) * 1000 : Math.ceil(ms / 10_000) * 10_000);

/** Returns a function that hears the time spent and still needed, and gives a new time once they pass the one stated. */
export function timeKeeper(
  statedMs: number,
  maxTimeMs = Number.POSITIVE_INFINITY,
): (spentMs: number, leftMs: number) => string | null {
  let promisedMs = statedMs;
  return (spentMs, leftMs) => {
    if (Math.min(maxTimeMs, spentMs + leftMs) <= promisedMs) return null;
    promisedMs = Math.min(maxTimeMs, SLACK * (spentMs + leftMs));
    return `This will take longer than stated: about ${roughly(promisedMs)} in all.`;
  };
}

const unitOf = ({ items }: Search['workload']): string => (items.some(({ steps }) => steps) ? 'tasks' : 'calls');

export function forecastWords({ target, workload }: Search, { rate, likelyMs, confirmMs }: Forecast): string {
  return (
    `${target.name} on ${workload.name}: about ${roughly(likelyMs)} if its capacity is near a first guess of ${setting(rate)} ${unitOf(workload)}/s, ` +
    `and ${roughly(confirmMs)} more for each confirmation that has to step down.`
  );
}

/** Says which accuracy limits so few items can never confirm, and refuses one that has no items at all. */
export function itemShortfalls({ slo, workload }: Search): string[] {
  return limitsOf(slo).flatMap(([metric, limit]) => {
    if (isLatencyMetric(metric) || metric === 'errorRate') return [];
    const bound = boundOf(metric);
    const label = bound === 'min' ? 'attack' : 'benign';
    const items = new Set(workload.items.filter((item) => item.label === label).map(({ id, parent }) => parent ?? id));
    if (items.size === 0)
      throw new InputError(
        `slo.${metric} needs ${label} items, and ${workload.name} has none; add some, or remove it.`,
      );
    const best = wilson(bound === 'min' ? 1 : 0, items.size);
    if (decide(best, bound, limit) === 'pass') return [];
    return (
      `${metric} cannot be confirmed on ${workload.name}: with no mistake, its ${count(items.size)} ${label} items ` +
      `still allow ${percent(bound === 'min' ? best.low : best.high)}. Raise \`sample\`, or ease the limit.`
    );
  });
}

/** Says which limits a confirmation at the forecast rate would have too few calls for. */
export function callShortfalls(search: Search, { rate }: Forecast): string[] {
  const calls = planStep(search, { step: 'confirm', rate }, 0).cells[0]?.plan.calls ?? 0;
  const unit = unitOf(search.workload);
  return limitsOf(search.slo).flatMap(([metric, limit]) => {
    const needed = callsToConfirm(metric, limit);
    if (needed <= calls) return [];
    if (!Number.isFinite(needed)) return `An errorRate of 0 can be met, but no number of calls confirms it; try 0.1%.`;
    return (
      `${metric} takes ${count(needed)} ${unit} to confirm, and near ${setting(rate)} ${unit}/s ${search.target.name} ` +
      `gets ${count(calls)}. Expect "not confirmed", or pass --duration ${Math.ceil(needed / rate / CONFIRM_STEPS)}s.`
    );
  });
}
