import { measureOf } from '../../figures/measures.js';
import { isLatencyMetric, limitsOf, type Slo } from '../../scenario/metrics.js';
import type { CallRecord } from '../../store/call-record.js';
import { allowedShare } from './tally.js';

/** A step goes on until this many calls were bad, so that its figures show a backlog for what it is. */
const ENOUGH = { calls: 8, share: 0.15 };

/**
 * Returns a function that hears each call of a step, and says whether a limit is lost however the rest go.
 * `baselineMs` is the slowest call of the baseline's turn, which no percentile of the baseline exceeds.
 */
export function watchForHopeless(slo: Slo, plannedCalls: number, baselineMs: number): (call: CallRecord) => boolean {
  const budgets = limitsOf(slo).flatMap(([metric, limit]) => {
    if (metric === 'errorRate') return [{ share: limit, isSlow: () => false }];
    if (!isLatencyMetric(metric)) return [];
    const field = measureOf(metric);
    // Over a baseline, blocked calls are no part of added latency.
    const isSlow = (call: CallRecord): boolean =>
      (call[field] ?? 0) > limit + baselineMs && (baselineMs === 0 || call.outcome !== 'block');
    return [{ share: allowedShare(metric), isSlow }];
  });
  const tallies = budgets.map(({ share, isSlow }) => ({
    isSlow,
    left: Math.max(ENOUGH.calls, Math.ceil(Math.max(share, ENOUGH.share) * plannedCalls) + 1),
  }));
  return (call) => {
    const failed = call.outcome !== 'allow' && call.outcome !== 'block';
    for (const tally of tallies) if (failed || tally.isSlow(call)) tally.left--;
    return tallies.some(({ left }) => left <= 0);
  };
}
