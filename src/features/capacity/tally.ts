import { paired, type RowMs, rankedMs, shapeOf } from '../../figures/latency.js';
import { measureOf } from '../../figures/measures.js';
import { percentileOf } from '../../figures/metrics.js';
import { roundRanges } from '../../figures/sections.js';
import { type Population, populationOf } from '../../figures/traffic-times.js';
import { isLatencyMetric, type LatencyMetric, limitsOf, type Slo } from '../../scenario/metrics.js';
import { PERCENTILES } from '../../stats/estimate.js';
import { median } from '../../stats/percentile.js';
import { tidy } from '../../stats/rate-search.js';
import { BLOCK, hasVerdict, OUTCOMES } from '../../store/call-record.js';
import { baselineOf, type CellData, type Run } from '../../store/run.js';
import type { Tally } from './fit.js';

/** A latency limit is held to the corpus's calls and to traffic's, so each has a tally. */
export interface LimitTally extends Tally {
  metric: LatencyMetric;
  of: 'corpus' | 'traffic';
}

/** The share of calls that may be over a limit: 0.01 for a p99. */
export const allowedShare = (metric: LatencyMetric): number => 1 - PERCENTILES[percentileOf(metric)];

/** A clump lasts until a call is as quick as the median, which shows that the queue has cleared. */
export function tallyOf(rows: number, msAt: RowMs, limitMs: number, weightAt: (row: number) => number): Tally {
  const times = new Float64Array(rows).map((_, row) => msAt(row));
  const clearMs = Math.min(limitMs, median(times.filter((ms) => !Number.isNaN(ms))) ?? 0);
  let [calls, squares, late, clump, clumpSquares] = [0, 0, 0, 0, 0];
  times.forEach((ms, row) => {
    if (Number.isNaN(ms)) return;
    const weight = weightAt(row);
    calls += weight;
    squares += weight ** 2;
    if (ms <= clearMs) clump = 0;
    if (ms <= limitMs) return;
    late += weight;
    clumpSquares += weight * (2 * clump + weight);
    clump += weight;
  });
  // Weighted calls are counted as the equal ones that would tell as much.
  const scale = calls / squares || 0;
  return { calls: calls * scale, late: late * scale, clumpSquares: clumpSquares * scale ** 2 };
}

/** How many of a step's calls were over each latency limit. A call without a verdict is over any. */
export function limitTallies(cell: CellData, run: Run, slo: Slo): LimitTally[] {
  const baseline = baselineOf(cell, run);
  const corpus: Population = { attackShare: null, keep: (row) => !baseline || cell.calls.outcome[row] !== BLOCK };
  const populations = { corpus, traffic: populationOf(cell, run) ?? corpus };
  const { isAttack } = shapeOf(cell).sections;
  return limitsOf(slo).flatMap(([metric, limit]) => {
    if (!isLatencyMetric(metric)) return [];
    const measure = measureOf(metric);
    const msAt = rankedMs(cell.calls, measure);
    return (['corpus', 'traffic'] as const).flatMap((of) => {
      const { keep, weights } = populations[of];
      // Added latency is within its limit just when the arm's percentile is within the baseline's plus the limit.
      const baseMs = baseline ? paired(cell, baseline, measure, keep, weights)[1].whole[percentileOf(metric)] : 0;
      if (baseMs === null || !Number.isFinite(baseMs)) return [];
      const keptMs: RowMs = (row) => (keep(row) ? msAt(row) : Number.NaN);
      const tally = tallyOf(
        cell.calls.length,
        keptMs,
        baseMs + limit,
        (row) => weights?.[isAttack?.[row] ? 1 : 0] ?? 1,
      );
      return tally.calls > 0 ? { metric, of, ...tally } : [];
    });
  });
}

/** The longest that scored calls kept coming without a break. */
export function heldMsOf({ calls, plan }: CellData): number {
  const spansMs = [...roundRanges(calls)].map(([from, to]) => (calls.dueMs[to - 1] ?? 0) - (calls.dueMs[from] ?? 0));
  return Math.round(Math.max(0, ...spansMs) + 1000 / plan.rate);
}

const ERROR = OUTCOMES.indexOf('error');
/** Fewer errors than this say nothing of a rate. */
const QUOTA_ERRORS = 30;

/** Verdicts a second from the first error to the last, in a cell of one turn: what a quota allows after its burst. */
export function quotaOf({ calls: { outcome, dueMs }, plan }: CellData): number | null {
  const [first, last] = [outcome.indexOf(ERROR), outcome.lastIndexOf(ERROR)];
  const refusing = outcome.subarray(first, last + 1);
  const elapsedMs = (dueMs[last] ?? 0) - (dueMs[first] ?? 0);
  if (plan.rounds > 1 || elapsedMs <= 0 || refusing.filter((one) => one === ERROR).length < QUOTA_ERRORS) return null;
  return tidy((1000 * refusing.filter(hasVerdict).length) / elapsedMs);
}

/** Verdicts a second, from the first reply of each turn to its last. */
export function throughputOf({ calls }: CellData): number | null {
  let [verdicts, elapsedMs] = [0, 0];
  for (const [from, to] of roundRanges(calls)) {
    let [count, firstMs, lastMs] = [0, Number.POSITIVE_INFINITY, 0];
    for (let row = from; row < to; row++) {
      if (!hasVerdict(calls.outcome[row])) continue;
      const endMs = (calls.dueMs[row] ?? 0) + (calls.latencyMs[row] ?? 0);
      count++;
      firstMs = Math.min(firstMs, endMs);
      lastMs = Math.max(lastMs, endMs);
    }
    if (count < 2) continue;
    verdicts += count - 1;
    elapsedMs += lastMs - firstMs;
  }
  return elapsedMs > 0 ? tidy((verdicts * 1000) / elapsedMs) : null;
}
