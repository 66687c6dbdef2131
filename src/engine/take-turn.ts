import { setTimeout as sleep } from 'node:timers/promises';
import { roundMs } from '../base/units.js';
import { UNSCORED } from '../load/call.js';
import { systemClock } from '../load/clock.js';
import { Pool } from '../load/pool.js';
import { buildSchedule, type Schedule, WHOLE } from '../load/schedule.js';
import { singleCall } from '../load/single-call.js';
import { Turn, type TurnResult } from '../load/turn.js';
import type { CallRecord } from '../store/call-record.js';
import { Live } from './live.js';
import type { TurnFacts } from './observer.js';
import { roundOrder } from './order.js';
import { type Cell, meanTokens } from './plan.js';
import type { LiveStatus } from './progress.js';
import { readingOf, recorder } from './recorder.js';
import { newSaltStem, type Requests } from './requests.js';
import type { Session } from './session.js';
import { strataOf } from './workloads.js';

const STATUS_MS = 500;
/** How long calls that are out may take to end after Ctrl-C. */
const INTERRUPT_DRAIN_MS = 2000;
/** Lets the sockets that were just opened, and this thread, settle before the first call is due. */
const LEAD_IN_MS = 10;
const SOCKETS_AHEAD = { min: 4, max: 512, withinMs: 2000 };
const MAX_DRAIN_CALLS = 3;
/** The last deadlines fall at the very end of a slot, and a timer can fire early. */
const SLOT_GRACE_MS = 50;

export interface TurnHooks {
  /** Hears of each scored call. It runs between sends, so it must be quick. */
  onCall?(record: CallRecord, itemIndex: number, cell: Cell): void;
  /** Receives the running turn, whose `stop` ends it early, and the clock time at which its scored part begins. */
  onStart?(turn: Turn, startAt: number): void;
  /** Keeps the turn out of the logs. */
  unlogged?: boolean;
  noCooldown?: boolean;
  /** From 1, when the round is being redone. */
  attempt?: number;
  /** A fixed slot on the clock: the warm-up begins at its start, and whatever is out at its end is dropped. */
  slot?(schedule: Schedule): { startAt: number; endAt: number };
}

async function openSockets(
  pool: Pool,
  { plan, target, group }: Cell,
  requests: Requests,
  share: number,
): Promise<void> {
  // A server that closes after each reply gains nothing from it, and may serve nobody else while a socket sits idle.
  if (!target.checked?.keepsAlive) return;
  const burst = group.arrivals.kind === 'bursts' ? group.arrivals.size : 0;
  const expected = burst + (1.5 * plan.rate * target.expectedMs(meanTokens(group.workload))) / 1000;
  const calls = Math.min(plan.concurrency, plan.calls, SOCKETS_AHEAD.min + expected) * share;
  const sockets = Math.min(SOCKETS_AHEAD.max, Math.ceil(calls * requests.requestsPerCall));
  await pool.openAhead(sockets, SOCKETS_AHEAD.withinMs, plan.concurrency * share * requests.requestsPerCall);
}

/** Some servers finish work that its caller gave up on. An answer to a new call shows that they are through it. */
async function drainAbandonedWork(session: Session, pool: Pool, cell: Cell): Promise<void> {
  const { id, timeoutMs } = cell.plan;
  for (let tries = 0; tries < MAX_DRAIN_CALLS; tries++) {
    const { timedOut } = await singleCall(pool, session.requestsOf(cell).unscored(), timeoutMs, session.signal);
    if (!timedOut || session.signal.aborted) return;
  }
  const message =
    'The server still gave no answer three timeouts after a turn, so its backlog may have slowed the next turn, ' +
    "which can be another arm's. Lower the rate.";
  session.warn({ code: 'not-drained', message, cell: id });
}

/** Runs one arm through one round of its cell, from the first warm-up call until nothing is in flight. */
export async function takeTurn(
  session: Session,
  cell: Cell,
  round: number,
  hooks: TurnHooks = {},
): Promise<TurnResult> {
  const { plan, target, group } = cell;
  const { signal, progress, log } = session;
  const { attempt = 0 } = hooks;
  const { items } = group.workload;
  const slice = session.options.shard ?? WHOLE;
  const observers = hooks.unlogged ? [] : session.observers;

  await session.bringUp(cell);
  const requests = session.requestsOf(cell);
  if (plan.warmupMs > 0) requests.prepareUnscored();
  // A pass that spans several rounds keeps its salt; a redone round must not find its first attempt cached.
  const saltStem = attempt > 0 ? newSaltStem() : session.saltStemOf(cell);
  const order = roundOrder(strataOf(items), plan, round, [...group.key, 'order']);
  const schedule = buildSchedule({
    arrivals: group.arrivals,
    rate: plan.rate,
    firstSeq: order.firstSeq,
    calls: order.items.length,
    warmupMs: plan.warmupMs,
    minWarmupCalls: session.isFirstTurn(target) ? cell.firstWarmupCalls : 1,
    key: [...group.key, 'arrivals', round],
    slice,
  });
  if (hooks.noCooldown) schedule.cooldownDueMs = () => [].values();

  const facts: TurnFacts = {
    cell,
    round,
    event(type, fields) {
      if (!hooks.unlogged) log.event({ type, cell: plan.id, round, ...(attempt > 0 && { attempt }), ...fields });
    },
  };
  const toRecord = recorder({
    plan,
    guardrail: target.guardrail,
    round,
    attempt,
    itemCount: items.length,
    secrets: session.loaded.secrets,
    includeText: session.options.includeText ?? false,
  });
  const itemAt = (seq: number): number => order.items[Math.max(0, seq - order.firstSeq)] ?? 0;
  const rehearsal = new Live(plan.timeoutMs, 0);

  const slot = hooks.slot?.(schedule);
  // Sockets that are opened long before the slot would be closed again by then.
  if (slot) await sleep(Math.max(0, slot.startAt - systemClock.now() - 300), null, { signal });
  for (const observer of observers) await observer.beforeTurn?.(facts);
  // New sockets for each turn: idle ones would hold threads of a server that the next arm also uses.
  const pool = new Pool(target.dialer);
  await openSockets(pool, cell, requests, 1 / slice.count);

  const readyAt = systemClock.now();
  const startAt = (slot?.startAt ?? readyAt + LEAD_IN_MS) + schedule.leadMs;
  const live = new Live(plan.timeoutMs, startAt);
  facts.event('turn', { at: new Date(Date.now() + startAt - readyAt).toISOString() });
  const turn = new Turn({
    schedule,
    startAt,
    cap: Math.ceil((plan.concurrency - slice.index) / slice.count),
    timeoutMs: plan.timeoutMs,
    pacing: group.load.pacing,
    contention: session.contention,
    clock: systemClock,
    transport: pool,
    wires: (seq) => (seq === UNSCORED ? requests.unscored() : requests.scored(itemAt(seq), seq, saltStem)),
    onCall(call) {
      const index = itemAt(call.seq);
      const item = items[index];
      if (!item) return;
      const verdict = readingOf(call, target.guardrail, item);
      const record = toRecord(call, item, verdict);
      // Unscored calls go this far too, so that this code is compiled, and as busy, before the first scored one.
      const scored = call.seq !== UNSCORED;
      const line = `${JSON.stringify(record)}\n`;
      (scored ? live : rehearsal).add(record);
      if (!scored) return;
      if (!hooks.unlogged) log.callLine(line);
      for (const observer of observers) observer.call?.(record, item, verdict);
      hooks.onCall?.(record, index, cell);
    },
    onInFlight: ({ atMs, forMs, mean, max }) =>
      facts.event('inFlight', { atMs, forMs: roundMs(forMs), mean: roundMs(mean), max }),
  });

  const status = (): LiveStatus => {
    const now = systemClock.now();
    const leftMs = session.laterMs === null ? null : session.laterMs + Math.max(0, startAt + schedule.spanMs - now);
    return { cell: plan.id, round, rounds: plan.rounds, inFlight: turn.inFlight, leftMs, ...live.figures(now) };
  };
  const interrupt = (): void => turn.stop(INTERRUPT_DRAIN_MS);
  const ticker = setInterval(() => progress.status(status()), STATUS_MS);
  const cancels = [
    systemClock.after(Math.max(0, startAt - readyAt), () => {
      for (const observer of observers) observer.scoring?.(facts);
    }),
    ...(slot && slot.endAt > readyAt
      ? [systemClock.after(slot.endAt + SLOT_GRACE_MS - readyAt, () => turn.stop(0))]
      : []),
  ];
  signal.addEventListener('abort', interrupt);
  if (signal.aborted) interrupt();
  try {
    hooks.onStart?.(turn, startAt);
    const result = await turn.done;
    clearInterval(ticker);
    const lateMs = slot && roundMs(Math.max(0, readyAt - slot.startAt));
    facts.event('turnEnd', { spanMs: roundMs(schedule.spanMs), ...result, lateMs });
    progress.turnEnded(status());
    for (const observer of observers) await observer.afterTurn?.(facts);
    if (result.timeouts > 0 && plan.warmupMs > 0 && !slot && !hooks.noCooldown) {
      await drainAbandonedWork(session, pool, cell);
    }
    return result;
  } finally {
    signal.removeEventListener('abort', interrupt);
    clearInterval(ticker);
    for (const cancel of cancels) cancel();
    pool.close();
  }
}
