import { backlogOf, type SaturationSetting } from '../../figures/saturation.js';
import { median } from '../../stats/percentile.js';
import { hasVerdict } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';
import type { Trial } from './pilot.js';

/** railgauge has fallen behind when its usual lateness is past both of these. One stall does not move a median. */
const LATE = { ms: 2, share: 0.25 };
/** A climb that is not sure counts when it has also lifted the latency by this factor. */
const LIFTED = 1.5;

type Third = Record<'atMs' | 'ms' | 'meanMs', number>;

const meanOf = (values: Float64Array): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** What the calls of one turn show. `stopped` is for a turn that was cut short because it had fallen far behind. */
export function trialOf(calls: CallTable, rate: number, setting: SaturationSetting, stopped: boolean): Trial {
  const readLagsMs = calls.numbers('readLagMs');
  const ownMs = calls.latencyMs.map((ms, row) =>
    Math.max(0.001, ms - (calls.sendLagMs[row] ?? 0) - (readLagsMs?.[row] || 0)),
  );
  const meanMs = meanOf(ownMs);
  // A call's latency is the backlog that it met, so its growth over the turn tells by how much the server fell short.
  const third = Math.ceil(calls.length / 3);
  const [first, last] = [0, calls.length - third].map((from) => ({
    atMs: meanOf(calls.dueMs.subarray(from, from + third)),
    ms: median(calls.latencyMs.slice(from, from + third)) ?? 0,
    meanMs: meanOf(calls.latencyMs.subarray(from, from + third)),
  })) as [Third, Third];
  // The median stays flat when only a minority of calls queue.
  const isLifted = last.ms >= LIFTED * first.ms || last.meanMs >= LIFTED * first.meanMs;
  const slope = Math.max(0, (last.ms - first.ms) / (last.atMs - first.atMs) || 0);
  const backlog = backlogOf(calls, setting);
  const lagMs = median(Float64Array.from(calls.sendLagMs)) ?? 0;
  const sentRate = (1000 * (calls.length - third)) / (last.atMs - first.atMs) || rate;
  return {
    rate,
    calls: calls.length,
    meanMs,
    deviationMs: Math.sqrt(meanOf(ownMs.map((ms) => (ms - meanMs) ** 2))),
    failedShare: calls.outcome.filter((outcome) => !hasVerdict(outcome)).length / calls.length,
    grew: stopped || backlog === 'growing' || (backlog === 'unclear' && isLifted),
    throughput: sentRate / (1 + slope),
    sentLate: lagMs > Math.max(LATE.ms, LATE.share * (median(ownMs) ?? 0)),
  };
}

/** Returns a function that hears each call, and says when so many in a row were far too slow that the trial can stop. */
export function watchForOverload(rate: number, target: number): (latencyMs: number) => boolean {
  let inARow = 0;
  return (latencyMs) => {
    inARow = (rate * latencyMs) / 1000 > 6 * target ? inARow + 1 : 0;
    return inARow >= Math.max(30, rate / 4);
  };
}
