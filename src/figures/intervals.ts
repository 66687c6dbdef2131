import { roundMs } from '../base/units.js';
import { differenceOf, type Replicated } from '../stats/contrast.js';
import { eachPercentile, type PercentileName, type Percentiles, UNKNOWN } from '../stats/estimate.js';
import { mapEstimate } from '../stats/proportion.js';
import { sectionHalfWidth } from '../stats/sections.js';
import type { Sectioned } from './sections.js';

/** With fewer calls, too few lie beyond the percentile to bound it from above. */
export const MIN_CALLS: Percentiles<number> = { p50: 0, p95: 60, p99: 300 };
/** The same for a run that looks several times. So few calls all miss the tail once in 20 runs, which the looks share. */
export const minCalls = (name: PercentileName, looks = 1): number =>
  Math.ceil(MIN_CALLS[name] * (1 + Math.log(looks) / Math.log(20)));
const RESOLUTION_MS = 0.001;

/** Times with what limits their interpretation. */
export interface Timed extends Sectioned {
  /** Where censored calls rank. */
  timeoutMs: number;
  /** A backlog grew, or may have. The percentiles then grow with the cell's length, so they have no upper bound. */
  saturated: boolean;
}

/** Whether the percentile can be given an upper bound at all. */
export function isBounded({ calls, whole, sections, saturated, looks }: Timed, name: PercentileName): boolean {
  const censored = [whole, ...sections].some((percentiles) => percentiles[name] === Number.POSITIVE_INFINITY);
  return !saturated && !censored && calls >= minCalls(name, looks);
}

/** Percentiles with 95% intervals: the wider of that from their sections, in logs, and that by share. */
export function latencyEstimates(times: Timed): Percentiles {
  const { whole, sections, byShare, fastestMs, timeoutMs } = times;
  const log = (ms: number): number => Math.log(Math.max(RESOLUTION_MS, Math.min(ms, timeoutMs)));
  return eachPercentile((name) => {
    const [ranked, share] = [whole[name], byShare[name]];
    if (ranked === null) return { ...UNKNOWN, censored: false };
    const [value, censored] = [Math.min(ranked, timeoutMs), ranked > timeoutMs];
    const replicates = sections.flatMap((section) => (section[name] === null ? [] : [log(section[name])]));
    const halfWidth = sectionHalfWidth(log(value), replicates, times.looks);
    if (halfWidth === null || share === null) return { ...UNKNOWN, value, censored };
    const low = Math.min(share.low, Math.max(value * Math.exp(-halfWidth), fastestMs), value);
    const high = Math.max(share.high, value * Math.exp(halfWidth));
    return {
      value,
      low: roundMs(low),
      high: high <= timeoutMs && isBounded(times, name) ? roundMs(high) : null,
      censored,
    };
  });
}

/** Each percentile of `times` minus that of `base`. */
export function differenceEstimates(times: Timed, base: Timed): Percentiles {
  const [own, other] = [latencyEstimates(times), latencyEstimates(base)];
  return eachPercentile((name) => {
    const censored = own[name].censored || other[name].censored;
    const replicated = ({ sections, timeoutMs, looks }: Timed, { [name]: estimate }: Percentiles): Replicated => ({
      ...estimate,
      looks,
      value: estimate.value ?? Number.NaN,
      replicates: sections.map((section) => Math.min(section[name] ?? Number.NaN, timeoutMs)),
    });
    if (own[name].value === null || other[name].value === null || other[name].censored) return { ...UNKNOWN, censored };
    const difference = differenceOf(replicated(base, other), replicated(times, own), name !== 'p50');
    return { ...mapEstimate(difference, roundMs), censored };
  });
}
