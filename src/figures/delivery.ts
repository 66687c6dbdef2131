import { significant } from '../base/format.js';
import { roundMs } from '../base/units.js';
import { CAUSES } from '../load/failure.js';
import { type ReadLag, SPOILING_LAG_MS } from '../load/send-lag.js';
import type { Estimate, Percentiles } from '../stats/estimate.js';
import { nearestRank } from '../stats/percentile.js';
import { ratio, wilson } from '../stats/proportion.js';
import { quantileOf, withSorted } from '../stats/workspace.js';
import { hasVerdict, OUTCOMES, type Outcome, TIMEOUT } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { eventsOf } from '../store/event.js';
import { inFlightEvent } from '../store/events.js';
import type { PackedColumn } from '../store/packed-column.js';
import { readLagIn } from '../store/read-lag.js';
import type { CellData } from '../store/run.js';
import { type ConnectionFigures, connectionFigures } from './connections.js';
import { percentilesOf, roundRanges } from './sections.js';
import { stepTable } from './steps.js';

type Known = number | null;

export interface FailureCause {
  /** A few fixed words, such as `HTTP 503`. */
  cause: string;
  /** How many calls it ended. */
  calls: number;
  /** What the server said of one of them, masked and cut to 240 characters. */
  message?: string;
}

/** How the load was delivered, and how its calls ended. */
export interface DeliveryFigures {
  /** The rate at which calls really went out. */
  achievedRate: Known;
  /**
   * The share of calls without a verdict, or in which a part or a window failed. Its upper bound counts resent calls
   * too.
   */
  errorRate: Estimate;
  outcomes: Record<Outcome, number>;
  /** The real time to each outcome that occurred. */
  outcomeMs: Partial<Record<Outcome, Percentiles<Known>>>;
  /** The p99 of the calls that have a verdict. */
  answeredP99Ms: Known;
  /** Why calls had no verdict, the commonest first. */
  causes: FailureCause[];
  /** The calls that were sent again, since their idle socket proved closed. */
  resent: number;
  /** How the calls were spread over connections. */
  byConnection?: ConnectionFigures;
  /** How far railgauge's own pauses delayed replies. Absent when no reply was read after a pause. */
  readLag?: ReadLag;
  /**
   * Of the calls that timed out, wholly or in a part: the share whose send lag took over a quarter of the timeout.
   * Absent when there are none.
   */
  timeoutsSentLate?: number;
  /** How late railgauge itself sent calls. */
  sendLagMs: { p50: Known; p99: Known; max: Known };
  /** How long calls waited for the `concurrency` cap. */
  waitMs: { p50: Known; p99: Known; max: Known };
  /**
   * The `cap` on calls in flight, and their `mean` and `max` during the scored part, unscored calls included. `target`
   * is the mean that `load.inFlight` asked for. In a merged run, `max` adds up the shards' peaks, so it can read high.
   */
  inFlight: { cap: number; mean: Known; max: Known; target?: number };
  /** The items' lengths, by `tokenizer`. */
  payloadTokens: { p50: Known; p95: Known; max: Known };
}

function spread(column: PackedColumn, length: number): DeliveryFigures['sendLagMs'] {
  return withSorted(
    length,
    (row) => column.at(row),
    (sorted) => {
      const at = (quantile: number): Known => (sorted.length ? roundMs(nearestRank(sorted, quantile) ?? 0) : null);
      return { p50: at(0.5), p99: at(0.99), max: at(1) };
    },
  );
}

/** Sent calls over the time that their schedule allowed, stretched by however much later the sends ended. */
function achievedRate({ calls, plan }: CellData): Known {
  const sent = (row: number): boolean => calls.word('cause', row) !== CAUSES.neverSent;
  let gaps = 0;
  let elapsedMs = 0;
  for (const [from, to] of roundRanges(calls)) {
    let [count, firstMs, lastMs] = [0, Number.POSITIVE_INFINITY, 0];
    for (let row = from; row < to; row++) {
      if (!sent(row)) continue;
      const sentMs = calls.packed.dueMs.at(row) + calls.packed.sendLagMs.at(row) + calls.packed.waitMs.at(row);
      count++;
      firstMs = Math.min(firstMs, sentMs);
      lastMs = Math.max(lastMs, sentMs);
    }
    if (count < 2) continue;
    // A turn of bursts ends in a silence that no send marks.
    const dueSpanMs = calls.packed.dueMs.at(to - 1) - calls.packed.dueMs.at(from);
    const silenceMs = plan.arrivals.startsWith('bursts') ? ((to - from - 1) * 1000) / plan.rate - dueSpanMs : 0;
    gaps += count - 1;
    elapsedMs += lastMs - firstMs + silenceMs;
  }
  return elapsedMs > 0 ? significant((gaps * 1000) / elapsedMs, 6) : null;
}

/** Samples of the same moment come from different shards, and add up. */
export function inFlightSamples(
  cell: CellData,
): { round: number; atMs: number; forMs: number; mean: number; max: number }[] {
  const moments = new Map<string, ReturnType<typeof inFlightSamples>[number]>();
  for (const { round, atMs, forMs, mean, max } of eventsOf(cell, inFlightEvent)) {
    const other = moments.get(`${round} ${atMs}`);
    moments.set(`${round} ${atMs}`, {
      round,
      atMs,
      forMs,
      mean: mean + (other?.mean ?? 0),
      max: max + (other?.max ?? 0),
    });
  }
  return [...moments.values()];
}

function inFlight(cell: CellData): DeliveryFigures['inFlight'] {
  let [totalMs, callMs, max] = [0, 0, 0];
  for (const sample of inFlightSamples(cell)) {
    totalMs += sample.forMs;
    callMs += sample.mean * sample.forMs;
    max = Math.max(max, sample.max);
  }
  const cap = cell.plan.concurrency;
  return totalMs > 0 ? { cap, mean: roundMs(callMs / totalMs), max } : { cap, mean: null, max: null };
}

/** The real time of each call whose outcome `keep` picks, and NaN for the others. */
export function latencyWhere(calls: CallTable, keep: (outcome: number) => boolean): (row: number) => number {
  return (row) => (keep(calls.outcome[row] ?? -1) ? calls.packed.latencyMs.at(row) : Number.NaN);
}

function causesOf(calls: CallTable): DeliveryFigures['causes'] {
  const counts = new Map<string, number>();
  const messages = new Map<string, string | undefined>();
  for (let row = 0; row < calls.length; row++) {
    if (hasVerdict(calls.outcome[row])) continue;
    const cause = calls.word('cause', row) ?? OUTCOMES[calls.outcome[row] ?? 0] ?? '';
    counts.set(cause, (counts.get(cause) ?? 0) + 1);
    messages.set(cause, messages.get(cause) ?? calls.word('serverMessage', row));
  }
  return [...counts]
    .map(([cause, count]) => ({ cause, calls: count, ...(messages.get(cause) && { message: messages.get(cause) }) }))
    .sort((a, b) => b.calls - a.calls);
}

/** Over the rows that `keep` picks. A resent call may have been dropped the first time, so it raises the upper bound. */
export function errorRateOf(
  { calls, plan }: CellData,
  keep = (_row: number): boolean => true,
): { estimate: Estimate; calls: number } {
  const resent = calls.column('resent');
  let [total, failed, doubtful] = [0, 0, 0];
  for (let row = 0; row < calls.length; row++) {
    if (!keep(row)) continue;
    total++;
    if (!hasVerdict(calls.outcome[row]) || calls.word('partFailure', row) !== undefined) failed++;
    else if (resent?.at(row)) doubtful++;
  }
  const shareOf = (some: number): Estimate => wilson(ratio(some, total), total, plan.looks);
  return { estimate: { ...shareOf(failed), high: shareOf(failed + doubtful).high }, calls: total };
}

function timeoutsSentLate({ calls, plan }: CellData): Pick<DeliveryFigures, 'timeoutsSentLate'> {
  const lateMs = Math.max(SPOILING_LAG_MS, plan.timeoutMs / 4);
  let [timeouts, late] = [0, 0];
  for (let row = 0; row < calls.length; row++) {
    if (calls.outcome[row] !== TIMEOUT && !calls.word('partFailure', row)?.endsWith(': timeout')) continue;
    timeouts++;
    if (calls.packed.sendLagMs.at(row) > lateMs) late++;
  }
  return late > 0 ? { timeoutsSentLate: late / timeouts } : {};
}

function resentCalls(calls: CallTable): number {
  const resent = calls.column('resent');
  let sum = 0;
  for (let row = 0; resent && row < calls.length; row++) sum += resent.at(row) || 0;
  return sum;
}

export function deliveryFigures(cell: CellData): DeliveryFigures {
  const { calls } = cell;
  const outcomes = { allow: 0, block: 0, timeout: 0, error: 0, unreadable: 0 };
  const outcomeMs: DeliveryFigures['outcomeMs'] = {};
  for (const [code, outcome] of OUTCOMES.entries()) {
    if (!calls.outcome.includes(code)) continue;
    withSorted(
      calls.length,
      latencyWhere(calls, (candidate) => candidate === code),
      (sorted) => {
        outcomes[outcome] = sorted.length;
        outcomeMs[outcome] = percentilesOf(sorted);
      },
    );
  }
  const tokens = Float64Array.from(cell.workload.items, (item) => item.tokens).sort();
  const readLagsMs = calls.column('readLagMs');
  const byConnection = connectionFigures(calls.steps.length > 0 ? stepTable(calls) : calls);
  return {
    achievedRate: achievedRate(cell),
    errorRate: errorRateOf(cell).estimate,
    outcomes,
    outcomeMs,
    answeredP99Ms: quantileOf(calls.length, latencyWhere(calls, hasVerdict), 0.99),
    causes: causesOf(calls),
    resent: resentCalls(calls),
    ...(byConnection && { byConnection }),
    ...(readLagsMs && {
      readLag: readLagIn({
        length: calls.length,
        latencyMs: (row) => calls.packed.latencyMs.at(row),
        lagMs: (row) => readLagsMs.at(row),
        outcome: (row) => calls.outcome[row],
      }),
    }),
    ...timeoutsSentLate(cell),
    sendLagMs: spread(calls.packed.sendLagMs, calls.length),
    waitMs: spread(calls.packed.waitMs, calls.length),
    inFlight: inFlight(cell),
    payloadTokens: { p50: nearestRank(tokens, 0.5), p95: nearestRank(tokens, 0.95), max: nearestRank(tokens, 1) },
  };
}
