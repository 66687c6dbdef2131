import { roundMs } from '../base/units.js';
import type { ReadLag } from '../load/send-lag.js';
import { quantileOf } from '../stats/workspace.js';
import { TIMEOUT } from './call-record.js';

interface Calls {
  length: number;
  latencyMs(row: number): number;
  /** NaN or 0 where there was none. */
  lagMs(row: number): number;
  outcome(row: number): number | undefined;
}

/** What read lag may have done to these calls. */
export function readLagIn({ length, latencyMs, lagMs, outcome }: Calls): ReadLag {
  let [maxMs, timeouts, doubtful] = [0, 0, 0];
  const withoutMs = (row: number): number => {
    const ownMs = lagMs(row) || 0;
    maxMs = Math.max(maxMs, ownMs);
    if (outcome(row) !== TIMEOUT) return latencyMs(row) - ownMs;
    timeouts++;
    if (ownMs > 0) doubtful++;
    return latencyMs(row);
  };
  const p99ShiftMs = roundMs((quantileOf(length, latencyMs, 0.99) ?? 0) - (quantileOf(length, withoutMs, 0.99) ?? 0));
  return { maxMs, p99ShiftMs, doubtfulTimeouts: doubtful / Math.max(1, timeouts) };
}
