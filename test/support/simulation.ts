import { type Call, UNSCORED } from '../../src/load/call.js';
import type { Clock } from '../../src/load/clock.js';
import { Contention } from '../../src/load/contention.js';
import type { InFlightSample } from '../../src/load/in-flight.js';
import { Reply } from '../../src/load/reply.js';
import { buildSchedule, type ScheduleOptions } from '../../src/load/schedule.js';
import { Turn, type TurnOptions } from '../../src/load/turn.js';

const TRIP_MS = 0.01;
const TIMER_LATE_MS = 1.1;

/** An event loop in simulated time, whose timers fire late as real ones do. */
export class FakeClock implements Clock {
  time = 0;
  idle = 0;
  naps = 0;
  trips = 0;
  private events: { at: number; run: () => void }[] = [];
  private immediates: (() => void)[] = [];

  now = () => this.time;
  idleMs = () => this.idle;
  soon = (wake: () => void) => void this.immediates.push(wake);
  after = (ms: number, wake: () => void) => this.at(this.time + ms + TIMER_LATE_MS, wake);
  nap = (ms: number) => {
    this.naps++;
    this.time += ms + 0.05;
  };

  dawdle = () => {};

  at(at: number, run: () => void) {
    const event = { at, run };
    this.events.splice(this.events.findLastIndex((other) => other.at <= at) + 1, 0, event);
    return () => {
      this.events = this.events.filter((other) => other !== event);
    };
  }

  runOut() {
    while (this.events.length + this.immediates.length > 0) {
      const waitMs = this.immediates.length > 0 ? 0 : Math.max(0, (this.events[0]?.at ?? 0) - this.time);
      this.idle += waitMs;
      this.time += waitMs + TRIP_MS;
      this.trips++;
      const polledAt = this.time;
      while ((this.events[0]?.at ?? Infinity) <= polledAt) this.events.shift()?.run();
      for (const wake of this.immediates.splice(0)) wake();
    }
  }
}

export interface Simulation
  extends Partial<ScheduleOptions>,
    Partial<Pick<TurnOptions, 'cap' | 'timeoutMs' | 'hasTasks' | 'pacing' | 'firstStep'>> {
  /** When a request that arrives at `at` is answered; null for never. */
  answerAt(at: number, index: number): number | null;
  /** What each send costs the generator. */
  sendMs?: number;
  /** How long a send loses the core for, given the time and whether the generator has napped since the last one. */
  lostMs?(at: number, napped: boolean): number;
  /** What handing on each reply costs it. */
  readMs?: number;
  /** How long the other thread takes to choose a next step. */
  choiceMs?: number;
  requests?: number;
  prepare?(clock: FakeClock, turn: Turn): void;
}

/** Runs a turn against a simulated server. Its scored part starts at time 1000. */
export async function simulate({
  answerAt,
  sendMs = 0,
  readMs = 0,
  choiceMs = 0,
  lostMs,
  requests = 1,
  prepare,
  ...options
}: Simulation) {
  const clock = new FakeClock();
  const calls: Call[] = [];
  const samples: InFlightSample[] = [];
  const sentAt: number[] = [];
  const nappedBefore: boolean[] = [];
  let naps = 0;
  const report = (call: Call) => {
    // The turn empties a call once it has ended.
    if (call.seq !== UNSCORED) calls.push({ ...call, cause: call.cause } as Call);
  };
  const turn: Turn = new Turn({
    schedule: buildSchedule({
      arrivals: { kind: 'constant' },
      rate: 100,
      firstSeq: 0,
      calls: 100,
      warmupMs: 0,
      key: [1],
      ...options,
    }),
    startAt: 1000,
    cap: options.cap ?? 1024,
    timeoutMs: options.timeoutMs ?? 10_000,
    hasTasks: options.hasTasks,
    pacing: options.pacing ?? 'spin',
    contention: new Contention(),
    clock,
    transport: {
      send(exchange) {
        clock.time = Math.max(clock.time, exchange.dueAt);
        const at = answerAt(clock.time, sentAt.push(clock.time) - 1);
        nappedBefore.push(clock.naps > naps);
        clock.time += sendMs + (lostMs?.(clock.time, clock.naps > naps) ?? 0);
        naps = clock.naps;
        if (at !== null)
          exchange.carrier = { abandon: clock.at(at, () => exchange.end(Reply.of(200, [], []), clock.time)) };
      },
    },
    firstStep:
      options.firstStep ??
      (() => ({ requests: Array.from({ length: requests }, () => ({ fill: () => Buffer.alloc(0) })) })),
    onStep(call) {
      clock.time += readMs;
      if (!call.step?.next) {
        report(call);
        return false;
      }
      clock.at(clock.time + choiceMs, () => {
        const step = call.nextStep();
        if (!step) report(call);
        turn.proceed(call, step);
      });
      return true;
    },
    onInFlight: (sample) => samples.push(sample),
  });
  prepare?.(clock, turn);
  clock.runOut();
  return { ...(await turn.done), calls: calls.sort((a, b) => a.seq - b.seq), samples, sentAt, nappedBefore, clock };
}
