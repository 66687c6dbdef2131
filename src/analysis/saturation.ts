import { median } from '../stats/percentile.js';
import { ALLOW, BLOCK, TIMEOUT } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { roundRanges } from './sections.js';

type Calls = Pick<CallTable, 'round' | 'length' | 'dueMs' | 'latencyMs' | 'outcome'>;

const STRETCHES = 4;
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

function profileOf(calls: Calls, [from, to]: [number, number], queued: readonly number[]): Profile[] {
  const all = new Uint32Array(to - from);
  let count = 0;
  for (let row = from; row < to; row++) if (queued.includes(calls.outcome[row] ?? -1)) all[count++] = row;
  if (count < STRETCHES) return [];
  const rows = all.subarray(0, count);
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

/**
 * Whether a backlog grew through the cell's turns. A call's latency is the backlog that it met, so the test is a
 * steady climb from the start of a turn to its end, in most turns, beyond what scatter explains.
 * A gateway's blocks skip the queue behind it, so `blocksQueue` is false for one.
 */
export function isSaturated(calls: Calls, timeoutMs: number, blocksQueue: boolean): boolean {
  const queued = blocksQueue ? [ALLOW, BLOCK, TIMEOUT] : [ALLOW, TIMEOUT];
  const turns = roundRanges(calls).flatMap((range) => profileOf(calls, range, queued));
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
