import type { Bound } from '../scenario/metrics.js';
import { type Estimate, isCensored, type PercentileEstimate } from '../stats/estimate.js';

export type Decision = 'pass' | 'fail' | 'inconclusive';

/**
 * Pass when the whole interval is within the limit, and fail when all of it is beyond. An interval with an unknown
 * end never passes. A censored value is itself a lower bound, so it fails a maximum that it exceeds.
 */
export function decide(estimate: Estimate | PercentileEstimate | null, bound: Bound, limit: number): Decision {
  if (estimate?.value == null) return 'inconclusive';
  const { value, low, high } = estimate;
  const censored = isCensored(estimate);
  const isBeyond = (figure: number | null): boolean =>
    figure !== null && (bound === 'max' ? figure > limit : figure < limit);
  if (isBeyond(bound === 'min' ? high : censored ? value : low)) return 'fail';
  if (censored || low === null || high === null) return 'inconclusive';
  return (bound === 'max' ? high <= limit : low >= limit) ? 'pass' : 'inconclusive';
}

/** Failed outranks inconclusive. No decision at all is no pass. */
export function worstOf(decisions: readonly Decision[]): Decision {
  if (decisions.includes('fail')) return 'fail';
  return decisions.length === 0 || decisions.includes('inconclusive') ? 'inconclusive' : 'pass';
}
