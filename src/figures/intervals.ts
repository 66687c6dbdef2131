import { roundMs } from '../base/units.js';
import { eachPercentile, type PercentileName, type Percentiles, UNKNOWN } from '../stats/estimate.js';
import { sectionHalfWidth } from '../stats/sections.js';
import type { Sectioned } from './sections.js';

/** With fewer calls, too few lie beyond the percentile to bound it from above. */
export const MIN_CALLS: Percentiles<number> = { p50: 0, p95: 60, p99: 300 };
const RESOLUTION_MS = 0.001;

/** Times with what limits their interpretation. */
export interface Timed extends Sectioned {
  /** Where censored calls rank. */
  timeoutMs: number;
  /** A saturated cell's percentiles grow with its length, so they have no upper bound. */
  saturated: boolean;
}

/** Whether the percentile can be given an upper bound at all. */
export function isBounded({ calls, whole, sections, saturated }: Timed, name: PercentileName): boolean {
  const censored = [whole, ...sections].some((percentiles) => percentiles[name] === Number.POSITIVE_INFINITY);
  return !saturated && !censored && calls >= MIN_CALLS[name];
}

/** Percentiles with 95% intervals from their sections, worked in logs. */
export function latencyEstimates(times: Timed): Percentiles {
  const { whole, sections, timeoutMs } = times;
  const log = (ms: number): number => Math.log(Math.max(RESOLUTION_MS, Math.min(ms, timeoutMs)));
  return eachPercentile((name) => {
    const ranked = whole[name];
    if (ranked === null) return { ...UNKNOWN, censored: false };
    const value = Math.min(ranked, timeoutMs);
    const replicates = sections.flatMap((section) => (section[name] === null ? [] : [log(section[name])]));
    const halfWidth = sectionHalfWidth(log(value), replicates);
    const high = halfWidth === null || !isBounded(times, name) ? null : value * Math.exp(halfWidth);
    return {
      value,
      low: halfWidth === null ? null : roundMs(value * Math.exp(-halfWidth)),
      high: high === null || high > timeoutMs ? null : roundMs(high),
      censored: ranked > timeoutMs,
    };
  });
}

/** Each percentile of `times` minus that of `base`, with intervals from the differences of their sections. */
export function differenceEstimates(times: Timed, base: Timed): Percentiles {
  const minus = (ms: number | null | undefined, baseMs: number | null | undefined): number[] =>
    ms == null || baseMs == null ? [] : [Math.min(ms, times.timeoutMs) - Math.min(baseMs, base.timeoutMs)];
  return eachPercentile((name) => {
    const baseMs = base.whole[name];
    const [value] = minus(times.whole[name], baseMs);
    const censored = [times, base].some(({ whole }) => whole[name] === Number.POSITIVE_INFINITY);
    if (value === undefined || baseMs === null || baseMs > base.timeoutMs) return { ...UNKNOWN, censored };
    const replicates = times.sections.flatMap((section, index) => minus(section[name], base.sections[index]?.[name]));
    const halfWidth = sectionHalfWidth(value, replicates);
    if (halfWidth === null) return { ...UNKNOWN, value: roundMs(value), censored };
    const hasHigh = isBounded(times, name) && baseMs + value + halfWidth <= times.timeoutMs;
    return {
      value: roundMs(value),
      // A base without an upper bound leaves the difference without a lower one.
      low: isBounded(base, name) ? roundMs(value - halfWidth) : null,
      high: hasHigh ? roundMs(value + halfWidth) : null,
      censored,
    };
  });
}
