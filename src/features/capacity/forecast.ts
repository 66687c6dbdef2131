import { InputError } from '../../base/errors.js';
import { count, duration, percent, setting } from '../../base/format.js';
import { plannedMs } from '../../engine/measure.js';
import { decide } from '../../figures/decide.js';
import { boundOf, isLatencyMetric, limitsOf } from '../../scenario/metrics.js';
import { wilson } from '../../stats/proportion.js';
import { type Bounds, tidy } from '../../stats/rate-search.js';
import { idleMsOf, planStep, type Search } from './plan-step.js';
import { nextStep, type Trial } from './search.js';
import { boundsOf, CONFIRM_STEPS, callsToConfirm } from './sizing.js';

export interface Forecast {
  /** The capacity that is assumed: the start that was given, or that of a server that takes one call at a time. */
  rate: number;
  /** With the first confirmation passing, and with both steps down. */
  likelyMs: number;
  longestMs: number;
}

/** Under uneven arrivals, steps this near the capacity tend to be run again. */
const CLOSE_SHARE = 0.1;

/** Runs the search against an imagined server, and adds up its steps. */
export function forecast(search: Search, given: Partial<Bounds>): Forecast {
  const bounds = boundsOf(idleMsOf(search), given);
  const serialRate = tidy(1000 / Math.max(1, idleMsOf(search)));
  const rate = Math.min(bounds.maxRate, Math.max(bounds.minRate, given.startRate ?? serialRate));
  const isRandom = search.workload.arrivals?.kind !== 'constant';
  const trials: Trial[] = [];
  let [likelyMs, longestMs] = [0, 0];
  for (let step = nextStep(trials, bounds); step; step = nextStep(trials, bounds)) {
    longestMs += plannedMs([planStep(search, step, 0)]);
    if (trials.at(-1)?.step !== 'confirm') likelyMs = longestMs;
    const result = step.step === 'confirm' ? 'inconclusive' : step.rate <= rate ? 'pass' : 'fail';
    const doubtful = isRandom && step.step === 'search' && Math.abs(step.rate / rate - 1) < CLOSE_SHARE;
    trials.push({ ...step, result, missed: [], doubtful, futile: false });
  }
  return { rate, likelyMs, longestMs };
}

export const roughly = (ms: number): string =>
  duration(ms < 120_000 ? Math.ceil(ms / 1000) * 1000 : Math.round(ms / 60_000) * 60_000);

export function forecastWords({ target, workload }: Search, { rate, likelyMs, longestMs }: Forecast): string {
  return (
    `${target.name} on ${workload.name}: about ${roughly(likelyMs)} if its capacity is near ${setting(rate)} calls/s, ` +
    `or ${roughly(longestMs)} if the confirmation steps down twice. A lower capacity can take longer.`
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
  return limitsOf(search.slo).flatMap(([metric, limit]) => {
    const needed = callsToConfirm(metric, limit);
    if (needed <= calls) return [];
    if (!Number.isFinite(needed)) return `An errorRate of 0 can be met, but no number of calls confirms it; try 0.1%.`;
    return (
      `${metric} takes ${count(needed)} calls to confirm, and near ${setting(rate)} calls/s ${search.target.name} ` +
      `gets ${count(calls)}. Expect "not confirmed", or pass --duration ${Math.ceil(needed / rate / CONFIRM_STEPS)}s.`
    );
  });
}
