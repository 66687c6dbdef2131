import { roundMs } from '../base/units.js';
import { nearestRank } from '../stats/percentile.js';
import { withWorkspace } from '../stats/workspace.js';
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
  calls: number;
  /** Slow calls beyond those expected, and the most that there could have been. */
  excess: number;
  room: number;
  squares: number;
  variance: number;
  varianceSquares: number;
}

/** Gives each call's connection and time, in the order in which they were due. */
type EachCall = (take: (connection: number, ms: number) => void) => void;
/** By connection. */
type Tallies = Map<number, Tally>;

const slowFrom = (ms: number, times: number): number => times * ms + SLOWER.plusMs;

/** No block spans two turns: each has its own sockets, and under overload one ends slow and the next starts quick. */
function* blockSizes(turnLengths: readonly number[]): Generator<number, undefined> {
  for (const length of turnLengths) {
    const blocks = Math.max(1, Math.round(length / NEIGHBOURS));
    const edge = (block: number): number => Math.floor((block * length) / blocks);
    for (let block = 0; block < blocks; block++) yield edge(block + 1) - edge(block);
  }
}

function tallyBlock(tallies: Tallies, connections: Float64Array, timesMs: Float64Array, limitMs: number): void {
  let slow = 0;
  for (let at = 0; at < timesMs.length; at++) if ((timesMs[at] ?? 0) > limitMs) slow++;
  const expected = slow / timesMs.length;
  const variance = expected * (1 - expected);
  for (let at = 0; at < timesMs.length; at++) {
    const connection = connections[at] ?? 0;
    let tally = tallies.get(connection);
    if (!tally) {
      tally = { calls: 0, excess: 0, room: 0, squares: 0, variance: 0, varianceSquares: 0 };
      tallies.set(connection, tally);
    }
    const excess = Number((timesMs[at] ?? 0) > limitMs) - expected;
    tally.calls++;
    tally.excess += excess;
    tally.room += 1 - expected;
    tally.squares += excess ** 2;
    tally.variance += variance;
    tally.varianceSquares += variance ** 2;
  }
}

/** The tallies for each of the factors. */
function talliesOf(each: EachCall, turnLengths: readonly number[]): { times: number; tallies: Tallies }[] {
  const factors = SLOWER.times.map((times) => ({ times, tallies: new Map() as Tallies }));
  const column = (): Float64Array => new Float64Array(2 * NEIGHBOURS);
  const [connections, timesMs, sortedMs] = [column(), column(), column()];
  const sizes = blockSizes(turnLengths);
  let [size, count] = [sizes.next().value, 0];
  each((connection, ms) => {
    connections[count] = connection;
    timesMs[count] = sortedMs[count] = ms;
    if (++count !== size) return;
    const quickMs = sortedMs.subarray(0, count).sort()[Math.floor(count / 5)] ?? 0;
    const near = timesMs.subarray(0, count);
    for (const { times, tallies } of factors) tallyBlock(tallies, connections, near, slowFrom(quickMs, times));
    [size, count] = [sizes.next().value, 0];
  });
  return factors;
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

function slowOf(each: EachCall, tallies: Tallies, calls: number, times: number): ConnectionFigures['slow'] {
  if (!differs([...tallies.values()])) return null;
  const slow = new Map([...tallies].filter(([, { excess, room }]) => excess > room / 2));
  const share = [...slow.values()].reduce((sum, tally) => sum + tally.calls, 0) / calls;
  if (share < MIN_SHARE) return null;
  const [p50Ms = null, othersP50Ms = null] = withWorkspace(calls, (space) => {
    let [front, back] = [0, calls];
    each((connection, ms) => {
      space[slow.has(connection) ? front++ : --back] = ms;
    });
    return [space.subarray(0, front), space.subarray(back)].map((part) => nearestRank(part.sort(), 0.5));
  });
  if (p50Ms === null || othersP50Ms === null || p50Ms <= slowFrom(othersP50Ms, times)) return null;
  return { connections: slow.size, share, p50Ms: roundMs(p50Ms), othersP50Ms: roundMs(othersP50Ms) };
}

/** `turnLengths` says how many of the calls each turn has, and none is empty. */
export function compareConnections(each: EachCall, turnLengths: readonly number[]): ConnectionFigures['slow'] {
  const calls = turnLengths.reduce((sum, length) => sum + length, 0);
  const found = talliesOf(each, turnLengths).flatMap(({ times, tallies }) => slowOf(each, tallies, calls, times) ?? []);
  // The larger factor finds only part of a replica whose times lie around it.
  return found.sort((a, b) => b.share - a.share)[0] ?? null;
}

function figuresOf(calls: CallTable): ConnectionFigures | undefined {
  const column = calls.column('connection');
  if (!column) return undefined;
  const { latencyMs, sendLagMs, waitMs } = calls.packed;
  const isTimed = (row: number): boolean => hasVerdict(calls.outcome[row]) || calls.outcome[row] === TIMEOUT;
  const used = new Set<number>();
  const rounds = new Set<number | undefined>();
  const turnLengths: number[] = [];
  for (let row = 0; row < calls.length; row++) {
    const connection = column.at(row);
    if (Number.isNaN(connection)) continue;
    used.add(connection);
    if (!isTimed(row)) continue;
    const turn = rounds.add(calls.round[row]).size - 1;
    turnLengths[turn] = (turnLengths[turn] ?? 0) + 1;
  }
  const each: EachCall = (take) => {
    for (let row = 0; row < calls.length; row++) {
      const connection = column.at(row);
      if (!Number.isNaN(connection) && isTimed(row))
        take(connection, latencyMs.at(row) - sendLagMs.at(row) - waitMs.at(row));
    }
  };
  return { used: used.size, slow: compareConnections(each, turnLengths) };
}

const known = new WeakMap<CallTable, ConnectionFigures | undefined>();

/** Absent when the log names no connections. */
export function connectionFigures(calls: CallTable): ConnectionFigures | undefined {
  if (!known.has(calls)) known.set(calls, figuresOf(calls));
  return known.get(calls);
}
