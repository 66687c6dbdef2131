import { everyTwo } from '../base/lists.js';
import { median, nearestRank } from '../stats/percentile.js';
import { quantileOf, withSorted } from '../stats/workspace.js';
import { ALLOW, BLOCK, TIMEOUT } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { roundRanges } from './sections.js';

type Calls = Pick<CallTable, 'round' | 'length' | 'packed' | 'outcome'>;

/** Some rows of a table, in order. */
interface Rows {
  length: number;
  at(index: number): number | undefined;
}

const dueMsAt = (calls: Calls, rows: Rows, index: number): number => calls.packed.dueMs.at(rows.at(index) ?? 0);
const latencyMsAt = (calls: Calls, rows: Rows, index: number): number => calls.packed.latencyMs.at(rows.at(index) ?? 0);

/** A quantile of the latencies from one index of `rows` up to another. */
const latencyIn = (calls: Calls, rows: Rows, from: number, to: number, quantile: number): number =>
  quantileOf(to - from, (index) => latencyMsAt(calls, rows, from + index), quantile) ?? 0;

export const STRETCHES = 4;
/** Latency gained for each ms that passes. An overload of 5% gains 0.05. */
const CLEAR_SLOPE = 0.02;
/** A milder climb counts when the turn is long enough for it to multiply the latency. */
const MILD_SLOPE = 0.002;
const MILD_GROWTH = 3;
/** Each stretch must add this share of the climb, which tells a backlog from a stall. */
const STEADY_SHARE = 0.1;
/** In standard deviations. A few widely scattered calls understate their scatter, so they need more. */
const NOISE_MARGIN = { usual: 3, scattered: 4.5 };

interface Profile {
  /** The median latency in each stretch of a turn. */
  mediansMs: number[];
  /** From the middle of the first stretch to that of the last. */
  elapsedMs: number;
  /** The variance that call-to-call scatter alone gives the climb. */
  variance: number;
}

/** The rows of a turn that `keep` picks. Mostly that is all of them, which needs no list. */
function rowsWhere([from, to]: [number, number], keep: (row: number) => boolean): Rows {
  let length = 0;
  for (let row = from; row < to; row++) if (keep(row)) length++;
  if (length === to - from) return { length, at: (index) => from + index };
  const rows = new Uint32Array(length);
  for (let row = from, count = 0; row < to; row++) if (keep(row)) rows[count++] = row;
  return rows;
}

function profileOf(calls: Calls, rows: Rows): Profile[] {
  const count = rows.length;
  if (count < STRETCHES) return [];
  const edge = (stretch: number): number => Math.round((stretch * count) / STRETCHES);
  const middleMs = (stretch: number): number => dueMsAt(calls, rows, (edge(stretch) + edge(stretch + 1) - 1) >> 1);
  const stepMs = (index: number): number =>
    Math.abs(latencyMsAt(calls, rows, index + 1) - latencyMsAt(calls, rows, index));
  const scatterMs = quantileOf(count - 1, stepMs, 0.5) ?? 0;
  return [
    {
      mediansMs: Array.from({ length: STRETCHES }, (_, at) => latencyIn(calls, rows, edge(at), edge(at + 1), 0.5)),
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
  const multiplies = climbMs >= (MILD_GROWTH - 1) * (mediansMs[0] ?? 0);
  const steep = slope >= CLEAR_SLOPE || (slope >= MILD_SLOPE && multiplies);
  const noiseMs = Math.sqrt(mean((turn) => turn.variance) / turns.length);
  const isScattered = noiseMs > CLEAR_SLOPE * mean((turn) => turn.elapsedMs) && !multiplies;
  return steady && steep && climbMs > NOISE_MARGIN[isScattered ? 'scattered' : 'usual'] * noiseMs;
}

const WINDOW_CALLS = 16;
const MIN_WINDOWS = 10;
/** Replies whose spacing varies by less than this share of the arrivals' are paced by the server. */
const EVENED_OUT = 0.65;

/**
 * Poisson arrivals wander by more than a mild overload adds, which hides the climb. But a server that is never idle
 * evens them out, and the pace of its replies is then its capacity: this looks for such a pace, below the rate.
 */
function repliesLagRate(calls: Calls, turns: readonly Rows[], meanGapMs: number): boolean {
  const windows = (timeMs: (row: number) => number): Float64Array =>
    Float64Array.from(
      turns.flatMap((rows) =>
        withSorted(
          rows.length,
          (index) => timeMs(rows.at(index) ?? 0),
          (times) =>
            Array.from(
              { length: Math.max(0, Math.floor((rows.length - 1) / WINDOW_CALLS)) },
              (_, window) => (times[(window + 1) * WINDOW_CALLS] ?? 0) - (times[window * WINDOW_CALLS] ?? 0),
            ),
        ),
      ),
    ).sort();
  const quartileRange = (sorted: Float64Array): number =>
    (nearestRank(sorted, 0.75) ?? 0) - (nearestRank(sorted, 0.25) ?? 0);
  const dueMs = (row: number): number => calls.packed.dueMs.at(row);
  const replies = windows((row) => dueMs(row) + calls.packed.latencyMs.at(row));
  if (replies.length < MIN_WINDOWS || quartileRange(replies) > EVENED_OUT * quartileRange(windows(dueMs))) return false;
  const offeredMs = (WINDOW_CALLS * meanGapMs * calls.length) / turns.reduce((sum, rows) => sum + rows.length, 0);
  // The standard error of a median is about the quartile range over √n.
  const marginMs = Math.max(CLEAR_SLOPE * offeredMs, (2 * quartileRange(replies)) / Math.sqrt(replies.length));
  return (nearestRank(replies, 0.5) ?? 0) > offeredMs + marginMs;
}

/** The tail is read in more stretches than the median, since it wanders more. */
const TAIL = { stretches: 8, leastCalls: 3, quantiles: [0.9, 0.98] };
/** In standard deviations. One turn can show 3.46 at most; more turns can also rule out a queue that only wanders. */
const clearTrend = (turns: number): number => Math.min(4.5, 2.8 + 0.4 * turns);
const LIKELY_TREND = 2.4;
/** Half as many calls again as a server can take add this slope. If it doubles latency, a weaker trend is suspect. */
const STEEP_SLOPE = 0.5;
const STEEP_TREND = 1.3;
/** A backlog that is older than the warm-up adds at least this share to the latency in one turn. */
const MIN_GROWTH = 0.25;
/** A turn is short while it lasts under this many of its slowest latencies. */
const MIN_TURN_LATENCIES = 20;
/** A server that takes this many times as long as when it was idle is holding calls back. */
const HELD_BACK = 3;

interface Trend {
  /** Pairs of stretches in which the later is slower, less those in which it is quicker (Mann and Kendall). */
  score: number;
  variance: number;
  /** The median of the pairs' slopes (Theil and Sen), which one stall does not move. */
  slope: number;
  elapsedMs: number;
  startMs: number;
}

/** How one quantile of latency moves through a turn. */
function trendOf(calls: Calls, rows: Rows, quantile: number, leastCalls: number, timeoutMs: number): Trend[] {
  const stretches = Math.min(TAIL.stretches, Math.floor(rows.length / leastCalls));
  if (stretches < 3) return [];
  const points = Array.from({ length: stretches }, (_, at) => {
    const [from, to] = [Math.round((at * rows.length) / stretches), Math.round(((at + 1) * rows.length) / stretches)];
    return { atMs: dueMsAt(calls, rows, from + ((to - from) >> 1)), ms: latencyIn(calls, rows, from, to, quantile) };
  });
  // Timeouts cap a climb, so two stretches that have reached them say nothing against it.
  const pairs = everyTwo(points).filter(([a, b]) => b.atMs > a.atMs && Math.min(a.ms, b.ms) < 0.9 * timeoutMs);
  const slopes = pairs.map(([a, b]) => (b.ms - a.ms) / (b.atMs - a.atMs));
  const trend = {
    score: slopes.reduce((sum, slope) => sum + Math.sign(slope), 0),
    variance: (slopes.length * (2 * stretches + 5)) / 9,
    slope: median(slopes) ?? 0,
    elapsedMs: (points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0),
    startMs: points[0]?.ms ?? 0,
  };
  return slopes.length > 0 ? [trend] : [];
}

/** The trend of all turns together: its strength in standard deviations, and the middle turn's figures. */
function pooled(trends: readonly Trend[]): { strength: number; slope: number; climbMs: number; startMs: number } {
  const sum = (of: (trend: Trend) => number): number => trends.reduce((total, trend) => total + of(trend), 0);
  const middle = (of: (trend: Trend) => number): number => median(trends.map(of)) ?? 0;
  return {
    strength: sum(({ score }) => score) / Math.sqrt(sum(({ variance }) => variance)),
    slope: middle(({ slope }) => slope),
    climbMs: middle(({ slope, elapsedMs }) => slope * elapsedMs),
    startMs: middle(({ startMs }) => startMs),
  };
}

/** One overloaded replica among several leaves the median flat, and lifts the tail. */
function tailClimbs(calls: Calls, turns: readonly Rows[], timeoutMs: number): boolean {
  return TAIL.quantiles.some((quantile) => {
    const trends = turns.flatMap((rows) => trendOf(calls, rows, quantile, TAIL.leastCalls, timeoutMs));
    const { strength, slope, climbMs, startMs } = pooled(trends);
    return strength >= clearTrend(trends.length) && slope >= CLEAR_SLOPE && climbMs >= MIN_GROWTH * startMs;
  });
}

/** Whether latency rises, though not surely, by so much that the turns are too short for it to have settled. */
function seemsToClimb(calls: Calls, turns: readonly Rows[], timeoutMs: number): boolean {
  return [0.5, ...TAIL.quantiles].some((quantile) => {
    const trends = turns.flatMap((rows) => trendOf(calls, rows, quantile, 1, timeoutMs));
    const { strength, slope, climbMs, startMs } = pooled(trends);
    const isLarge = slope >= 1 / MIN_TURN_LATENCIES && climbMs >= MIN_GROWTH * startMs;
    return isLarge && strength >= (slope >= STEEP_SLOPE && climbMs >= startMs ? STEEP_TREND : LIKELY_TREND);
  });
}

/** A server that batches answers a short turn's calls together, so no climb shows, however overloaded it is. */
function outlastsTurns(calls: Calls, turns: readonly Rows[], idleMs: number): boolean {
  const outlasted = turns.filter((rows) => {
    if (rows.length === 0) return false;
    const spanMs = dueMsAt(calls, rows, rows.length - 1) - dueMsAt(calls, rows, 0);
    return latencyIn(calls, rows, 0, rows.length, 0.5) > Math.max(spanMs, HELD_BACK * idleMs);
  });
  return 2 * outlasted.length > turns.length;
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
  /** What a call takes when the server has no other. */
  idleMs?: number;
}

/** `unclear` looks like growth, in turns too short to tell. */
export type Backlog = 'steady' | 'unclear' | 'growing';

/** Whether a backlog grew through the cell's turns. */
export function backlogOf(
  calls: Calls,
  { timeoutMs, blocksQueue, poissonRate, burst = 1, idleMs }: SaturationSetting,
): Backlog {
  const wasQueued = (row: number): boolean => {
    const outcome = calls.outcome[row];
    return outcome === ALLOW || outcome === TIMEOUT || (outcome === BLOCK && blocksQueue);
  };
  const byTurn = (keep: (row: number) => boolean): Rows[] => roundRanges(calls).map((range) => rowsWhere(range, keep));
  const queued = byTurn(wasQueued);
  const turns = burst === 1 ? queued : byTurn((row) => wasQueued(row) && calls.packed.seq.at(row) % burst === 0);
  const profiles = turns.flatMap((rows) => profileOf(calls, rows));
  if (latencyClimbs(profiles, timeoutMs) || tailClimbs(calls, turns, timeoutMs)) return 'growing';
  if (poissonRate !== undefined && repliesLagRate(calls, queued, 1000 / poissonRate)) return 'growing';
  const isHeldBack = idleMs !== undefined && outlastsTurns(calls, turns, idleMs);
  return isHeldBack || seemsToClimb(calls, turns, timeoutMs) ? 'unclear' : 'steady';
}
