// Code runs slowly the first few hundred times, and V8 optimises it only after thousands. So those calls are made
// ahead, to a stand-in on loopback, and the user's server gets none of them.
import { openSync } from 'node:fs';
import { devNull } from 'node:os';
import { systemClock } from '../load/clock.js';
import { Dialer } from '../load/dialer.js';
import type { Endpoint } from '../load/pools.js';
import { type Arrivals, buildSchedule, WHOLE } from '../load/schedule.js';
import { newSaltStem } from '../sender/blanks.js';
import type { SocketPlan } from '../sender/messages.js';
import { holdingOptimiser, holdsOptimiserAt } from '../sender/runtime.js';
import { canned } from '../sender/stand-in.js';
import { LineWriter } from '../store/line-writer.js';
import { Live } from './live.js';
import type { Cell } from './plan.js';
import { callListener } from './recorder.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';

/** The long one has the code optimised too. It is for a high rate, and for the library, which cannot hold the optimiser. */
const LASTS_MS = { short: 80, long: 1000 };
/** It takes no more than this share of the cell's own time, and is not worth its sockets for less than `leastMs`. */
const WORTH = { share: 0.25, leastMs: 60 };
const SOCKETS: SocketPlan = {
  spread: { least: 8, most: Number.POSITIVE_INFINITY, slice: WHOLE },
  ahead: { count: 4, withinMs: 100, sparesUpTo: 16 },
};
/** Fewer than can be sent at the quicker pace, so that calls also wait for the cap. */
const CAP = 48;

interface Scene {
  rate: number;
  arrivals: Arrivals;
  forMs: number;
}

/** First with time to sleep and to poll, and then flat out, in several turns, as each has functions of its own. */
function scenesOf(lastsMs: number): Scene[] {
  const calm: Scene = { rate: 2000, arrivals: { kind: 'bursts', size: 10, overMs: 1 }, forMs: 30 };
  const turns = lastsMs > LASTS_MS.short ? 3 : 1;
  const busy: Scene = { rate: 40_000, arrivals: { kind: 'poisson' }, forMs: (lastsMs - calm.forMs) / turns };
  return [calm, ...Array<Scene>(turns).fill(busy)];
}

/** A reply of this many pieces costs about as much again as a plain call. */
const PIECES_IN_A_CALL = 8;

/** The plain calls a second that would be as much work as this process's share of a cell. */
export function workRate({ options }: Session, { plan, target }: Cell): number {
  const pieces = (target.sampleReply?.marks.length ?? 0) / 2;
  return (plan.rate / (options.shard?.count ?? 1)) * Math.max(1, pieces / PIECES_IN_A_CALL);
}

/** Gets the code that sends an arm's calls and reads their replies hot, once for each kind of arm in a run. */
export class Rehearsal {
  readonly #rehearsed = new Set<string>();

  constructor(private readonly session: Session) {}

  async before(cell: Cell): Promise<void> {
    const { plan, target } = cell;
    const rate = workRate(this.session, cell);
    const isLong = !holdsOptimiserAt(rate);
    const kind = [isLong, ...target.endpoints.map(({ arm }) => arm.api)].join();
    const lastsMs = Math.min(isLong ? LASTS_MS.long : LASTS_MS.short, (WORTH.share * 1000 * plan.calls) / plan.rate);
    if (lastsMs < WORTH.leastMs || this.#rehearsed.has(kind)) return;
    this.#rehearsed.add(kind);

    const { sender, signal } = this.session;
    const requests = this.session.requests.prepare(cell);
    if (plan.warmupMs > 0) requests.prepareUnscored();
    const standIns = await Promise.all(target.endpoints.map(({ sampleReply }) => sender.standIn(canned(sampleReply))));
    const endpoints = target.endpoints.flatMap(({ name }, index) => {
      const standIn = standIns[index];
      return standIn ? [{ name, dialer: new Dialer(standIn.url), signer: undefined }] : [];
    });
    await holdingOptimiser(rate, async () => {
      for (const scene of endpoints.length === standIns.length ? scenesOf(lastsMs) : [])
        if (!signal.aborted) await this.#play(scene, endpoints, cell, requests);
    });
    await Promise.all(standIns.map((standIn) => standIn?.close()));
  }

  async #play({ rate, arrivals, forMs }: Scene, endpoints: Endpoint[], cell: Cell, requests: Requests): Promise<void> {
    const { session } = this;
    const { plan, group } = cell;
    const calls = Math.ceil((rate * forMs) / 1000);
    const warmupMs = requests.firsts.length > requests.itemCount ? 1 : 0;
    const schedule = buildSchedule({ arrivals, rate, firstSeq: 0, calls, warmupMs, key: ['rehearsal'] });
    const items = Uint32Array.from({ length: calls }, (_, seq) => seq % requests.itemCount);
    const itemAt = (seq: number): number => items[Math.max(0, seq)] ?? 0;
    const log = new LineWriter(openSync(devNull, 'w'), () => {});
    const audience = { itemAt, live: new Live(plan.timeoutMs), observers: [{}], log };
    const listen = callListener(session, { cell, place: { cell: plan.id, round: 0 } }, audience);
    const link = session.sender.open(endpoints, () => SOCKETS);
    let isOver = false;
    const turn = session.sender.plan(
      link,
      requests,
      {
        schedule,
        cap: CAP,
        timeoutMs: plan.timeoutMs,
        pacing: group.load.pacing,
        texts: { replayed: { firstSeq: 0, items, stem: newSaltStem() } },
      },
      // A user's adapter may be slow, and the start must not wait for it to catch up.
      { onCall: (call) => void (isOver || listen(call)), prolonged: () => false },
    );
    await link.opened;
    turn.start(systemClock.now() + schedule.leadMs);
    const cancel = systemClock.after(forMs, () => {
      isOver = true;
      turn.stop(0);
    });
    await turn.done.finally(() => {
      cancel();
      log.close();
    });
    await link.close();
  }
}
