import { roundMs } from '../base/units.js';
import { median } from '../stats/percentile.js';
import { hasVerdict, TIMEOUT } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';

/** Each call is held against this many around it, so that a slow spell marks no connection. */
const NEIGHBOURS = 48;
/** Where times scatter widely, a far slower replica stands out only against the larger factor. */
const SLOWER = { times: [1.5, 6], plusMs: 2 };
/** In standard deviations, and in pairs of calls. Both are needed, since a few slow calls are far from normal. */
const EVIDENCE = { deviations: 4.5, pairs: 4 };
const MIN_SHARE = 0.01;

export interface ConnectionFigures {
  /** How many connections carried the calls. */
  used: number;
  /**
   * If some were slower than the rest: how many `connections`, their `share` of the calls, their median `p50Ms`, and
   * `othersP50Ms`.
   */
  slow: { connections: number; share: number; p50Ms: number; othersP50Ms: number } | null;
}

interface Tally {
  timesMs: number[];
  /** Slow calls beyond those expected, and the most that there could have been. */
  excess: number;
  room: number;
  squares: number;
  variance: number;
  varianceSquares: number;
}

type Range = [from: number, to: number];

const slowFrom = (ms: number, times: number): number => times * ms + SLOWER.plusMs;

/** No block spans two turns: each has its own sockets, and under overload one ends slow and the next starts quick. */
function blocksOf(turnStarts: readonly number[], count: number): Range[] {
  return turnStarts.flatMap((start, turn) => {
    const length = (turnStarts[turn + 1] ?? count) - start;
    const blocks = Math.max(1, Math.round(length / NEIGHBOURS));
    const edge = (block: number): number => start + Math.floor((block * length) / blocks);
    return Array.from({ length: blocks }, (_, block): Range => [edge(block), edge(block + 1)]);
  });
}

function talliesOf(
  connections: readonly number[],
  timesMs: readonly number[],
  blocks: Range[],
  times: number,
): Tally[] {
  const tallies = new Map<number, Tally>();
  for (const [from, to] of blocks) {
    const near = timesMs.slice(from, to);
    const limitMs = slowFrom(Float64Array.from(near).sort()[Math.floor(near.length / 5)] ?? 0, times);
    const expected = near.filter((ms) => ms > limitMs).length / near.length;
    const variance = expected * (1 - expected);
    near.forEach((ms, offset) => {
      const connection = connections[from + offset] ?? 0;
      const tally = tallies.get(connection) ?? {
        timesMs: [],
        excess: 0,
        room: 0,
        squares: 0,
        variance: 0,
        varianceSquares: 0,
      };
      tallies.set(connection, tally);
      const excess = Number(ms > limitMs) - expected;
      tally.timesMs.push(ms);
      tally.excess += excess;
      tally.room += 1 - expected;
      tally.squares += excess ** 2;
      tally.variance += variance;
      tally.varianceSquares += variance ** 2;
    });
  }
  return [...tallies.values()];
}

/** Whether two calls on one connection are alike, both slow or both not, more often than chance allows. */
function differs(tallies: readonly Tally[]): boolean {
  let [pairs, variance] = [0, 0];
  for (const tally of tallies) {
    pairs += (tally.excess ** 2 - tally.squares) / 2;
    variance += (tally.variance ** 2 - tally.varianceSquares) / 2;
  }
  return pairs > EVIDENCE.pairs && pairs > EVIDENCE.deviations * Math.sqrt(Math.max(0, variance));
}

function slowOf(tallies: readonly Tally[], calls: number, times: number): ConnectionFigures['slow'] {
  if (!differs(tallies)) return null;
  const isSlow = ({ excess, room }: Tally): boolean => excess > room / 2;
  const slowMs = tallies.filter(isSlow).flatMap((tally) => tally.timesMs);
  const p50Ms = median(slowMs);
  const othersP50Ms = median(tallies.flatMap((tally) => (isSlow(tally) ? [] : tally.timesMs)));
  const share = slowMs.length / calls;
  if (p50Ms === null || othersP50Ms === null || p50Ms <= slowFrom(othersP50Ms, times) || share < MIN_SHARE) return null;
  return {
    connections: tallies.filter(isSlow).length,
    share,
    p50Ms: roundMs(p50Ms),
    othersP50Ms: roundMs(othersP50Ms),
  };
}

/** `connections` and `timesMs` have an entry for each call, in the order in which they were due. */
export function compareConnections(
  connections: readonly number[],
  timesMs: readonly number[],
  turnStarts: readonly number[] = [0],
): ConnectionFigures['slow'] {
  const blocks = blocksOf(turnStarts, timesMs.length);
  const found = SLOWER.times.flatMap(
    (times) => slowOf(talliesOf(connections, timesMs, blocks, times), timesMs.length, times) ?? [],
  );
  // The larger factor finds only part of a replica whose times lie around it.
  return found.sort((a, b) => b.share - a.share)[0] ?? null;
}

/** Absent when the log names no connections. */
export function connectionFigures(calls: CallTable): ConnectionFigures | undefined {
  const column = calls.numbers('connection');
  if (!column) return undefined;
  const connections: number[] = [];
  const timesMs: number[] = [];
  const used = new Set<number>();
  const turnStarts = new Map<number | undefined, number>();
  column.forEach((connection, row) => {
    if (Number.isNaN(connection)) return;
    used.add(connection);
    if (!hasVerdict(calls.outcome[row]) && calls.outcome[row] !== TIMEOUT) return;
    if (!turnStarts.has(calls.round[row])) turnStarts.set(calls.round[row], timesMs.length);
    connections.push(connection);
    timesMs.push((calls.latencyMs[row] ?? 0) - (calls.sendLagMs[row] ?? 0) - (calls.waitMs[row] ?? 0));
  });
  return { used: used.size, slow: compareConnections(connections, timesMs, [...turnStarts.values()]) };
}
