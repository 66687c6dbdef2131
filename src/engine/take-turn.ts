import { setTimeout as sleep } from 'node:timers/promises';
import { roundMs } from '../base/units.js';
import { systemClock } from '../load/clock.js';
import { buildSchedule, type Schedule, WHOLE } from '../load/schedule.js';
import type { TurnResult } from '../load/turn.js';
import { holdingOptimiser, settleHeap } from '../sender/runtime.js';
import { inFlightEvent, turnEndEvent, turnEvent } from '../store/events.js';
import { Live, STATUS_MS } from './live.js';
import type { Observer } from './observer.js';
import { roundOrder } from './order.js';
import type { Cell } from './plan.js';
import type { LiveStatus } from './progress.js';
import { callListener } from './recorder.js';
import { workRate } from './rehearsal.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';
import { drainAbandonedWork, openLink } from './turn-sockets.js';
import { strataOf } from './workloads.js';

/** How long calls that are out may take to end after Ctrl-C. */
const INTERRUPT_DRAIN_MS = 2000;
/** Lets the sockets that were just opened, and this thread, settle before the first call is due. */
const LEAD_IN_MS = 10;
/** Sockets that were opened longer before a slot could be closed again by its start. */
const OPEN_BEFORE_SLOT_MS = 300;
/** The last deadlines fall at the very end of a slot, and a timer can fire early. */
const SLOT_GRACE_MS = 50;

export interface TurnSettings {
  /** These watch this turn alone, after the session's. */
  observers?: readonly Observer[];
  /** Keeps the turn out of the logs, and from the session's observers. */
  unlogged?: boolean;
  /** Sends texts that the server has never seen in place of the items, so that it primes no cache. */
  unseenTexts?: boolean;
  noCooldown?: boolean;
  /** From 1, when the round is being redone. */
  attempt?: number;
  /** A fixed slot on the clock: the warm-up begins at its start, and whatever is out at its end is dropped. */
  slot?(schedule: Schedule): { startAt: number; endAt: number };
}

/** When each call of a turn is due, and which item it replays. */
function scheduleOf(
  session: Session,
  cell: Cell,
  round: number,
  { noCooldown }: TurnSettings,
): { schedule: Schedule; order: ReturnType<typeof roundOrder> } {
  const { plan, target, group } = cell;
  const order = roundOrder(strataOf(group.workload.items), plan, round, [...group.key, 'order']);
  const schedule = buildSchedule({
    arrivals: group.arrivals,
    rate: plan.rate,
    firstSeq: order.firstSeq,
    calls: order.items.length,
    warmupMs: plan.warmupMs,
    minWarmupCalls: session.arms.isWarm(target) ? 1 : cell.firstWarmupCalls,
    key: [...group.key, 'arrivals', round],
    slice: session.options.shard ?? WHOLE,
  });
  if (noCooldown) schedule.cooldown = null;
  return { schedule, order };
}

/** Runs one arm through one round of its cell, from the first warm-up call until nothing is in flight. */
export async function takeTurn(
  session: Session,
  cell: Cell,
  round: number,
  settings: TurnSettings = {},
): Promise<TurnResult> {
  await session.arms.bringUp(cell);
  const requests = session.requests.prepare(cell);
  if (cell.plan.warmupMs > 0 || settings.unseenTexts) requests.prepareUnscored();
  session.sender.ship(requests);
  // A slot cannot wait, and an unlogged turn may be timing a recovery.
  if (!settings.slot && !settings.unlogged) await session.rehearsal.before(cell);
  return holdingOptimiser(workRate(session, cell), () => sendTurn(session, cell, round, settings, requests));
}

async function sendTurn(
  session: Session,
  cell: Cell,
  round: number,
  settings: TurnSettings,
  requests: Requests,
): Promise<TurnResult> {
  const { plan, target, group } = cell;
  const { signal } = session;
  const { attempt = 0, unlogged = false } = settings;
  const slice = session.options.shard ?? WHOLE;
  const recording = unlogged ? null : session.recording;
  const observers = [
    ...session.observers.filter(({ sendsLoad }) => sendsLoad || !unlogged),
    ...(settings.observers ?? []),
  ];
  const place = { cell: plan.id, round, ...(attempt > 0 && { attempt }) };
  const stem = session.requests.drawSaltStem(cell, attempt);
  const { schedule, order } = scheduleOf(session, cell, round, settings);
  const itemAt = (seq: number): number => order.items[Math.max(0, seq - order.firstSeq)] ?? 0;
  session.arms.markWarm(target);

  const slot = settings.slot?.(schedule);
  if (slot) await sleep(Math.max(0, slot.startAt - systemClock.now() - OPEN_BEFORE_SLOT_MS), null, { signal });
  for (const observer of observers) await observer.beforeTurn?.({ cell, place, schedule, logged: !unlogged });
  // New sockets for each turn: idle ones would hold threads of a server that the next arm also uses.
  const link = openLink(session.sender, cell, requests, slice);
  const live = new Live(plan.timeoutMs);
  const turn = session.sender.plan(
    link,
    requests,
    {
      schedule,
      cap: Math.ceil((plan.concurrency - slice.index) / slice.count),
      timeoutMs: plan.timeoutMs,
      hasTasks: plan.mostSteps !== undefined,
      pacing: group.load.pacing,
      texts: settings.unseenTexts ? {} : { replayed: { ...order, stem } },
    },
    {
      prolonged: () => observers.some((observer) => observer.prolongs?.()),
      onCall: callListener(session, { cell, place }, { itemAt, live, observers, log: recording?.log?.calls ?? null }),
      onInFlight: ({ atMs, forMs, mean, max }) =>
        recording?.event(inFlightEvent, { ...place, atMs, forMs: roundMs(forMs), mean: roundMs(mean), max }),
    },
  );
  await link.opened;
  settleHeap();

  const readyAt = systemClock.now();
  const startAt = (slot?.startAt ?? readyAt + LEAD_IN_MS) + schedule.leadMs;
  turn.start(startAt);
  recording?.event(turnEvent, { ...place, at: new Date(Date.now() + startAt - readyAt).toISOString() });

  const status = (): LiveStatus => {
    const now = systemClock.now();
    const leftMs = session.laterMs === null ? null : session.laterMs + Math.max(0, startAt + schedule.spanMs - now);
    const { inFlight } = turn;
    return { cell: plan.id, round, rounds: plan.rounds, inFlight, leftMs, warmingUp: now < startAt, ...live.figures() };
  };
  const ticker = setInterval(() => session.progress.status(status()), STATUS_MS);
  const cancelCutoff =
    slot && slot.endAt > readyAt ? systemClock.after(slot.endAt + SLOT_GRACE_MS - readyAt, () => turn.stop(0)) : null;
  const interrupt = (): void => turn.stop(INTERRUPT_DRAIN_MS);
  signal.addEventListener('abort', interrupt);
  if (signal.aborted) interrupt();
  try {
    for (const observer of observers) observer.turnStarted?.({ cell, place, startAt, stop: () => turn.stop() });
    const { yieldedShare, ...result } = await turn.done;
    clearInterval(ticker);
    const lateMs = slot && roundMs(Math.max(0, readyAt - slot.startAt));
    const paced = { pacing: group.load.pacing, yieldedShare: Number(yieldedShare.toFixed(3)) };
    const firstSockets = await link.close();
    recording?.event(turnEndEvent, {
      ...place,
      spanMs: roundMs(schedule.spanMs),
      ...result,
      lateMs,
      firstSockets,
      ...paced,
    });
    session.progress.turnEnded(status());
    for (const observer of observers) await observer.afterTurn?.({ cell, place });
    if (result.timeouts > 0 && plan.warmupMs > 0 && !slot && !settings.noCooldown) {
      await drainAbandonedWork(session, cell);
    }
    return result;
  } finally {
    signal.removeEventListener('abort', interrupt);
    clearInterval(ticker);
    cancelCutoff?.();
    turn.stop(0);
    await link.close();
  }
}
