import { median } from '../../stats/percentile.js';
import type { Outcome } from '../../store/call-record.js';
import type { Phase } from './events.js';
import { type SeenCall, symptomOf, type Witness } from './health.js';

/** The calls that were due in one second of a phase. */
export interface Second {
  phase: Phase;
  /** From the start of the phase. */
  second: number;
  /** How many were due. */
  calls: number;
  outcomes: Record<Outcome, number>;
  /** Attacks that were blocked when healthy, and passed. */
  leaked: number;
  /** Requests that passed when healthy, and did not. */
  lost: number;
  /** The median time to an answer of any kind, an unanswered call counting as its timeout. */
  answerMs: number | null;
  /** The calls that reached the proxy in this second. Null where they were not counted. */
  detectorCalls: number | null;
}

/** `counts` are running totals of detector calls, taken as each second ended. */
export function timelineOf(
  phase: Phase,
  calls: Iterable<SeenCall>,
  witnesses: readonly Witness[],
  counts: readonly { atMs: number; calls: number }[],
): Second[] {
  const seconds: Second[] = [];
  const latencies: number[][] = [];
  for (const call of calls) {
    const second = Math.floor(call.dueMs / 1000);
    while (seconds.length <= second) {
      const outcomes = { allow: 0, block: 0, timeout: 0, error: 0, unreadable: 0 };
      const totals = { calls: 0, outcomes, leaked: 0, lost: 0, answerMs: null, detectorCalls: null };
      seconds.push({ phase, second: seconds.length, ...totals });
      latencies.push([]);
    }
    const row = seconds[second];
    if (!row) continue;
    row.calls++;
    row.outcomes[call.outcome]++;
    if (symptomOf(call, witnesses) === 'leaked') row.leaked++;
    if (witnesses[call.item] === 'passed' && call.outcome !== 'allow') row.lost++;
    latencies[second]?.push(call.latencyMs);
  }
  let before = 0;
  for (const { atMs, calls: total } of counts) {
    const row = seconds[Math.ceil(atMs / 1000) - 1];
    if (row) row.detectorCalls = (row.detectorCalls ?? 0) + total - before;
    before = total;
  }
  return seconds.map((row) => ({ ...row, answerMs: median(latencies[row.second] ?? []) }));
}
