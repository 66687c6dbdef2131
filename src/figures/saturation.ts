import { median, nearestRank } from '../stats/percentile.js';
import { ALLOW, BLOCK, TIMEOUT } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { roundRanges } from './sections.js';

type Calls = Pick<CallTable, 'seq' | 'round' | 'length' | 'dueMs' | 'latencyMs' | 'outcome'>;

export const STRETCHES = 4;
/** Latency gained for each ms that passes. An overload of 5% gains 0.05. */
const CLEAR_SLOPE = 0.02;
/** A milder climb counts when the turn is long enough for it to multiply the latency. */
const MILD_SLOPE = 0.002;
const MILD_GROWTH = 3;
/** Each stretch must add this share of the climb, which tells a backlog from a stall. */
const STEADY_SHARE = 0.1;
const NOISE_MARGIN = 3;

interface Profile {
  /** The median latency in each stretch of a turn. */
  mediansMs: number[];
  /** From the middle of the first stretch to that of the last. */
  elapsedMs: number;
  /** The variance that call-to-call scatter alone gives the climb. */
  variance: number;
}

/** The rows of a turn that went through the server's queue. */
function queuedRows(calls: Calls, [from, to]: [number, number], blocksQueue: boolean): Uint32Array {
  const rows = new Uint32Array(to - from);
  let count = 0;
  for (let row = from; row < to; row++) {
    const outcome = calls.outcome[row];
    if (outcome === ALLOW || outcome === TIMEOUT || (outcome === BLOCK && blocksQueue)) rows[count++] = row;
  }
  return rows.subarray(0, count);
}

function profileOf(calls: Calls, rows: Uint32Array): Profile[] {
  const count = rows.length;
  if (count < STRETCHES) return [];
  const latenciesMs = new Float64Array(count).map((_, index) => calls.latencyMs[rows[index] ?? 0] ?? 0);
  const edge = (stretch: number): number => Math.round((stretch * count) / STRETCHES);
  const middleMs = (stretch: number): number =>
    calls.dueMs[rows[(edge(stretch) + edge(stretch + 1) - 1) >> 1] ?? 0] ?? 0;
  const scatterMs = median(latenciesMs.subarray(1).map((ms, index) => Math.abs(ms - (latenciesMs[index] ?? 0)))) ?? 0;
  return [
    {
      mediansMs: Array.from(
        { length: STRETCHES },
        (_, at) => median(latenciesMs.subarray(edge(at), edge(at + 1))) ?? 0,
      ),
      elapsedMs: middleMs(STRETCHES - 1) - middleMs(0),
      // Two medians, each with the variance π/2 · σ²/n, where σ is about the median step between calls.
      variance: (Math.PI * scatterMs ** 2) / (count / STRETCHES),
    },
  ];
}

/** A call's latency is the backlog that it met, so this looks for a steady climb, in most turns, beyond scatter. */
function latencyClimbs(turns: readonly Profile[], timeoutMs: number): boolean {
  const mean = (of: (turn: Profile) => number): number => turns.reduce((sum, turn) => sum + of(turn), 0) / turns.length;
  const climbOf = ({ mediansMs }: Profile): number => (mediansMs.at(-1) ?? 0) - (mediansMs[0] ?? 0);
  const climbing = turns.filter((turn) => climbOf(turn) > MILD_SLOPE * turn.elapsedMs).length;
  if (climbing * 2 <= turns.length) return false;

  const mediansMs = Array.from({ length: STRETCHES }, (_, at) => mean((turn) => turn.mediansMs[at] ?? 0));
  const climbMs = mean(climbOf);
  // Timeouts cap the climb, so stretches that have reached them need not rise further.
  const steady = mediansMs.every(
    (ms, at) => at === 0 || ms >= 0.9 * timeoutMs || ms - (mediansMs[at - 1] ?? 0) >= STEADY_SHARE * climbMs,
  );
  const slope = climbMs / mean((turn) => turn.elapsedMs);
  const steep = slope >= CLEAR_SLOPE || (slope >= MILD_SLOPE && climbMs >= (MILD_GROWTH - 1) * (mediansMs[0] ?? 0));
  return steady && steep && climbMs > NOISE_MARGIN * Math.sqrt(mean((turn) => turn.variance) / turns.length);
}

const WINDOW_CALLS = 16;
const MIN_WINDOWS = 10;
/** Replies whose spacing varies by less than this share of the arrivals' are paced by the server. */
const EVENED_OUT = 0.65;

/**
 * Poisson arrivals wander by more than a mild overload adds, which hides the climb. But a server that is never idle
 * evens them out, and the pace of its replies is then its capacity: this looks for such a pace, below the rate.
 */
function repliesLagRate(calls: Calls, turns: readonly Uint32Array[], meanGapMs: number): boolean {
  const windows = (timeMs: (row: number) => number): Float64Array =>
    Float64Array.from(
      turns.flatMap((rows) => {
        const times = new Float64Array(rows.length).map((_, index) => timeMs(rows[index] ?? 0)).sort();
        return Array.from(
          { length: Math.max(0, Math.floor((rows.length - 1) / WINDOW_CALLS)) },
          (_, window) => (times[(window + 1) * WINDOW_CALLS] ?? 0) - (times[window * WINDOW_CALLS] ?? 0),
        );
      }),
    ).sort();
  const quartileRange = (sorted: Float64Array): number =>
    (nearestRank(sorted, 0.75) ?? 0) - (nearestRank(sorted, 0.25) ?? 0);
  const dueMs = (row: number): number => calls.dueMs[row] ?? 0;
  const replies = windows((row) => dueMs(row) + (calls.latencyMs[row] ?? 0));
  if (replies.length < MIN_WINDOWS || quartileRange(replies) > EVENED_OUT * quartileRange(windows(dueMs))) return false;
  const offeredMs = (WINDOW_CALLS * meanGapMs * calls.length) / turns.reduce((sum, rows) => sum + rows.length, 0);
  // The standard error of a median is about the quartile range over √n.
  const marginMs = Math.max(CLEAR_SLOPE * offeredMs, (2 * quartileRange(replies)) / Math.sqrt(replies.length));
  return (nearestRank(replies, 0.5) ?? 0) > offeredMs + marginMs;
}

/** The calls in each burst, from a plan's `arrivals`; 1 without bursts. */
export const burstSizeOf = (arrivals: string): number => Number(/^bursts of (\d+)/.exec(arrivals)?.[1] ?? 1);

export interface SaturationSetting {
  timeoutMs: number;
  /** False for a gateway, whose blocks skip the queue behind it. */
  blocksQueue: boolean;
  /** Under Poisson arrivals, their rate. */
  poissonRate?: number;
  /** Latency climbs through any burst, so only the first call of each, which meets what the last one left, counts. */
  burst?: number;
}

/** Whether a backlog grew through the cell's turns. */
export function isSaturated(
  calls: Calls,
  { timeoutMs, blocksQueue, poissonRate, burst = 1 }: SaturationSetting,
): boolean {
  const turns = roundRanges(calls).map((range) => queuedRows(calls, range, blocksQueue));
  if (
    latencyClimbs(
      turns.flatMap((rows) =>
        profileOf(
          calls,
          rows.filter((row) => burst === 1 || (calls.seq[row] ?? 0) % burst === 0),
        ),
      ),
      timeoutMs,
    )
  )
    return true;
  return poissonRate !== undefined && repliesLagRate(calls, turns, 1000 / poissonRate);
}
