import { roundMs } from '../../base/units.js';
import type { Observer, RunningTurn } from '../../engine/observer.js';
import type { Cell } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import { takeTurn } from '../../engine/take-turn.js';
import { systemClock } from '../../load/clock.js';
import type { TurnResult } from '../../load/turn.js';
import type { CallRecord } from '../../store/call-record.js';
import { type Phase, type ProxyTraffic, phaseCallEvent, phaseEndEvent, trafficEvent } from './events.js';
import type { FollowUp } from './plan.js';
import type { ProxyLink } from './proxy/link.js';

export interface PhaseOptions {
  phase: Phase;
  /** What to send in place of the cell's own calls. These go to events.jsonl. */
  followUp?: FollowUp;
  /** The clock time that the phase counts from. By default, when its first call is due. */
  since?: number;
  onCall?(call: CallRecord, itemIndex: number): void;
  onStart?(turn: RunningTurn): void;
}

/** One turn of a cell's phase, with the proxy's count of traffic logged each second. */
export async function runPhase(
  session: Session,
  proxy: ProxyLink | null,
  cell: Cell,
  { phase, followUp, since, onCall, onStart }: PhaseOptions,
): Promise<TurnResult & { traffic: ProxyTraffic | undefined }> {
  const { recording } = session;
  const where = { cell: cell.plan.id, phase };
  let zeroAt = 0;
  let offsetMs = 0;
  let counting: Promise<unknown> = Promise.resolve();
  let cancelCount = (): void => {};
  let cancelLimit = (): void => {};

  async function count(atMs: number): Promise<ProxyTraffic | undefined> {
    const traffic = await proxy?.traffic();
    if (traffic) recording.event(trafficEvent, { ...where, atMs, ...traffic });
    return traffic;
  }

  function countAt(atMs: number): void {
    cancelCount = systemClock.after(Math.max(0, zeroAt + atMs - systemClock.now()), () => {
      // A lost count only merges two seconds. A lost fault fails the last count.
      counting = counting.then(() => count(atMs)).catch(() => {});
      countAt(atMs + 1000);
    });
  }

  const sent = followUp?.cell ?? cell;
  const observer: Observer = {
    turnStarted(turn) {
      const { startAt } = turn;
      zeroAt = since ?? startAt;
      offsetMs = startAt - zeroAt;
      // The count at 0 sets the warm-up's traffic apart.
      if (proxy) countAt(sent.plan.warmupMs > 0 ? 0 : 1000);
      if (followUp?.limitMs) cancelLimit = systemClock.after(followUp.limitMs, () => turn.stop());
      onStart?.(turn);
    },
    call(record, { index }) {
      const call = { ...record, dueMs: roundMs(record.dueMs + offsetMs) };
      const { item, dueMs, latencyMs, outcome } = call;
      if (followUp) recording.event(phaseCallEvent, { ...where, item, dueMs, latencyMs, outcome });
      onCall?.(call, index);
    },
  };
  const result = await takeTurn(session, sent, 0, {
    unlogged: followUp !== undefined,
    // Calls after the last scored one would be in the count of detector calls, and under a hang would double the wait.
    noCooldown: true,
    observers: [observer],
  }).finally(() => {
    cancelCount();
    cancelLimit();
  });
  await counting;
  const traffic = await count(roundMs(systemClock.now() - zeroAt));
  session.signal.throwIfAborted();
  recording.event(phaseEndEvent, { ...where, timeoutMs: sent.plan.timeoutMs, unscored: result.unscored });
  return { ...result, traffic };
}
