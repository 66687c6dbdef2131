import { Call, isReply, type Step, UNSCORED } from './call.js';
import type { Clock } from './clock.js';
import type { Contention } from './contention.js';
import { CAUSES } from './failure.js';
import { InFlight, type InFlightSample } from './in-flight.js';
import { Pacer, type Pacing, type Pause } from './pacer.js';
import { Queue } from './queue.js';
import type { Schedule } from './schedule.js';
import { ScheduleCursor } from './schedule-cursor.js';
import type { Transport } from './transport.js';

export interface TurnOptions {
  schedule: Schedule;
  /** The clock time of `dueMs` 0. */
  startAt: number;
  cap: number;
  timeoutMs: number;
  /** A task's steps go on after the schedule, so calls in flight are then sampled until the last scored one has ended. */
  hasTasks?: boolean;
  pacing: Pacing;
  /** Shared by a run's turns, so that each need not find it out again. */
  contention: Contention;
  clock: Clock;
  transport: Transport;
  /** How a scored call begins, or the next unscored one. */
  firstStep(seq: number): Step;
  /** While true, the unscored load goes on after the last scored call has ended. */
  prolonged?(): boolean;
  /**
   * Hears of each step that ends, and of a call that timed out unsent. An unscored call has the `seq` UNSCORED. It
   * returns true if another step may follow, and must then call `proceed`, later. Otherwise the call has ended.
   */
  onStep(call: Call): boolean;
  /** Runs after each round of sends, and hears when the next is due. Returns the time by which it must run again. */
  between?(now: number, nextSendAt: number): number;
  onInFlight(sample: InFlightSample): void;
}

export interface TurnResult {
  unscored: number;
  timeouts: number;
  /** Scored calls that were still out when a stopped turn ran out of time to drain. */
  abandoned: number;
}

/**
 * When behind, sockets are read after this many sends, so that replies are not timed late as well. Hundreds of streams
 * take milliseconds to read, and a few sends in between would never catch up.
 */
const SENDS_PER_TICK = { least: 16, ofInFlight: 1 / 8 };
/**
 * Up to this much of the time to choose a next step is left out of a call's latency, as it is none of the server's. A
 * longer wait could bunch the steps together and so slow the server, and the rest of it counts as send lag.
 */
const CHOICE_MS = 2;
/** While replies come within this, the thread stays awake for them. Waking adds under 1% to a slower one. */
const QUICK_MS = 20;
/** A busy machine loses its core for less than this all the time. */
const LONG_PAUSE_MS = 100;
const NEVER = Number.POSITIVE_INFINITY;

/** A stream that ended on time may still have had tokens waiting through a long pause. */
function earlierReadLagMs({ dueAt, answers }: Call, pauses: readonly Pause[]): number {
  const pause = pauses.length > 0 && pauses.findLast(({ from, to }) => to - from > LONG_PAUSE_MS);
  if (!pause) return 0;
  const waited = (atMs: number, index: number): boolean =>
    index % 2 === 1 && dueAt + atMs > pause.from && dueAt + atMs <= pause.to;
  return answers.some((answer) => isReply(answer) && answer.marks.some(waited)) ? pause.to - pause.from : 0;
}

/**
 * Sends one schedule at one arm. A call's clock runs from when it was due, however late it went out. Only its first step
 * is scheduled: a later one is due when it has been chosen.
 */
export class Turn {
  readonly done: Promise<TurnResult>;
  readonly #options: TurnOptions;
  readonly #pacer: Pacer;
  readonly #inFlight: InFlight;
  readonly #next: ScheduleCursor;
  /** Calls in the order in which they were due, which is also the order of their deadlines. */
  readonly #open = new Queue<Call>();
  readonly #waiting = new Queue<Call>();
  /** Calls in a pause between two steps, in the order in which they go on. */
  readonly #pausing = new Queue<Call>();
  readonly #result: TurnResult = { unscored: 0, timeouts: 0, abandoned: 0 };
  #scoredOpen = 0;
  #isQuick = true;
  #abandonAt = NEVER;
  #finish: (result: TurnResult) => void = () => {};
  /** The time, in all, for which calls waited too long to hear their next step, and up to when that is counted. */
  readonly #slowChoices = { ms: 0, until: 0 };

  constructor(options: TurnOptions) {
    this.#options = options;
    this.#pacer = new Pacer(options.clock, options.pacing, options.contention, (now) => this.#tick(now));
    this.#inFlight = new InFlight(options.hasTasks ? NEVER : options.schedule.spanMs, options.onInFlight);
    this.#next = new ScheduleCursor(options.schedule);
    this.done = new Promise((resolve) => (this.#finish = resolve));
    this.#pacer.start();
  }

  get inFlight(): number {
    return this.#inFlight.count;
  }

  /** No further call becomes due. Those already due have `drainMs` to end; by default, until their timeout. */
  stop(drainMs = NEVER): void {
    this.#next.end();
    this.#abandonAt = Math.min(this.#abandonAt, this.#options.clock.now() + drainMs);
    this.#pacer.wake();
  }

  /** Takes the choice that `onStep` promised: the call's next step, or null to end it. */
  proceed(call: Call, step: Step | null): void {
    const now = this.#options.clock.now();
    const slow = this.#slowChoices;
    const choosingMs = now - call.waitingSince;
    if (choosingMs > CHOICE_MS) {
      slow.ms += now - Math.max(slow.until, call.waitingSince);
      slow.until = now;
    }
    this.#pacer.awaited--;
    this.#pacer.worked();
    const next = step && call.carryOn(step, Math.min(CHOICE_MS, choosingMs));
    if (next === call) this.#send(call);
    else if (!next) this.#end(call, now);
    else {
      this.#close(call, now);
      this.#pausing.insert(next, ({ dueAt }) => dueAt <= next.dueAt);
    }
    this.#release();
    this.#pacer.wake();
  }

  #tick(now: number): number | null {
    const { startAt, schedule } = this.#options;
    for (let call = this.#open.first; call; call = this.#open.first) {
      if (call.state !== 'ended') {
        if (call.state === 'choosing') break;
        if (now >= call.deadlineAt) this.#endStep(call, now);
        else if (now >= this.#abandonAt) this.#abandon(call, now);
        else break;
      } else this.#open.drop();
    }
    this.#release();

    if (this.#isScored && !this.#options.prolonged?.()) this.#next.end();
    if (this.#pausing.first) this.#dropPausing(now);
    this.#next.skipStaleWarmup(now - startAt);
    const hasRoom = this.#inFlight.count < this.#options.cap;
    if (hasRoom && now + this.#pacer.headStartMs >= this.#nextDueAt) this.#begin();
    const mostSends = Math.max(SENDS_PER_TICK.least, this.#inFlight.count * SENDS_PER_TICK.ofInFlight);
    for (let sends = 0; sends < mostSends && now >= this.#nextDueAt; sends++) this.#begin();
    const sampledToMs = this.#isScored ? this.#inFlight.endBy(Math.max(schedule.spanMs, now - startAt)) : now - startAt;

    const againAt = this.#options.between?.(now, this.#nextDueAt) ?? NEVER;

    while (this.#open.first?.state === 'ended') this.#open.drop();
    const oldest = this.#open.first;
    if (oldest || this.#pausing.first || !this.#next.hasEnded) {
      // Nothing can be done about a call until its choice comes, which wakes the pacer.
      const giveUpAt = oldest?.state === 'choosing' ? NEVER : Math.min(oldest?.deadlineAt ?? NEVER, this.#abandonAt);
      return Math.min(this.#nextDueAt, giveUpAt, againAt);
    }
    this.#inFlight.change(0, sampledToMs);
    this.#inFlight.flush();
    this.#finish(this.#result);
    return null;
  }

  /** Whether every scored call has ended. */
  get #isScored(): boolean {
    return this.#next.isPastScored && this.#scoredOpen === 0;
  }

  /** When the next call is due, or the next pause ends. */
  get #nextDueAt(): number {
    return Math.min(this.#options.startAt + this.#next.dueMs, this.#pausing.first?.dueAt ?? NEVER);
  }

  /** Nobody waits out the pauses of unscored calls once the scored ones have ended, nor any once time is up. */
  #dropPausing(now: number): void {
    if (now < this.#abandonAt && (this.#scoredOpen > 0 || !this.#next.hasEnded)) return;
    for (let call = this.#pausing.first; call; call = this.#pausing.first) {
      this.#pausing.drop();
      this.#abandon(call, now);
    }
  }

  #takeNextDue(): Call {
    const { startAt, timeoutMs } = this.#options;
    const { seq, dueMs } = this.#next;
    const pausing = this.#pausing.first;
    if (pausing && pausing.dueAt <= startAt + dueMs) {
      this.#pausing.drop();
      return pausing;
    }
    if (seq !== UNSCORED) this.#scoredOpen++;
    this.#next.advance();
    return new Call(seq, dueMs, startAt + dueMs, timeoutMs);
  }

  #begin(): void {
    const { cap, clock } = this.#options;
    const call = this.#takeNextDue();
    this.#open.push(call);
    this.#pacer.worked();
    if (this.#inFlight.count < cap) {
      this.#send(call);
      return;
    }
    call.state = 'waiting';
    call.waitingSince = clock.now();
    call.overworkedMsBefore = this.#overworkedMs(call.waitingSince);
    this.#waiting.push(call);
  }

  #send(call: Call): void {
    const { firstStep, clock, startAt, transport } = this.#options;
    if (call.seq === UNSCORED && !call.step) this.#result.unscored++;
    const step = call.step ?? firstStep(call.seq);
    const now = clock.now();
    this.#splitDelay(call, now);
    call.send(step, transport, this.#answered);
    if (!call.hasPlace) this.#inFlight.change(1, now - startAt);
    call.hasPlace = true;
    if (this.#isQuick) this.#pacer.listensUntil = now + QUICK_MS;
  }

  /** Waiting for the cap is the server's doing, except while the generator had no idle time to read replies in. */
  #splitDelay(call: Call, now: number): void {
    let waitMs = 0;
    if (call.state === 'waiting') {
      const overworkedMs = this.#overworkedMs(now) - call.overworkedMsBefore;
      waitMs = Math.max(0, now - call.waitingSince - Math.max(0, overworkedMs));
    }
    call.delayed(now, waitMs);
  }

  #overworkedMs(now: number): number {
    return this.#pacer.overworkedMs(now) + this.#slowChoices.ms;
  }

  /** Sends waiting calls while the cap has room. */
  #release(): void {
    const { cap, clock } = this.#options;
    for (let call = this.#waiting.first; call; call = this.#waiting.first) {
      if (call.state === 'waiting') {
        if (this.#inFlight.count >= cap) return;
        const now = clock.now();
        if (now >= call.deadlineAt) this.#endStep(call, now);
        else if (call.seq === UNSCORED && call.dueMs > 0 && this.#scoredOpen === 0) this.#abandon(call, now);
        else this.#send(call);
      }
      this.#waiting.drop();
    }
  }

  readonly #answered = (call: Call, at: number): void => {
    const pauses = this.#pacer.pausesBetween(call.stepDueAt, at);
    if (pauses.length > 0) call.pausesMs = pauses.flatMap(({ from, to }) => [from - call.dueAt, to - call.dueAt]);
    call.readLagMs += Math.min(this.#pacer.read(at) || earlierReadLagMs(call, pauses), at - call.stepDueAt);
    this.#isQuick = at - call.stepDueAt < QUICK_MS;
    this.#endStep(call, at);
    if (this.#inFlight.count === 0) this.#pacer.listensUntil = 0;
    this.#release();
    this.#pacer.wake();
  };

  #endStep(call: Call, at: number): void {
    if (call.state === 'waiting') {
      this.#splitDelay(call, Math.max(call.waitingSince, call.deadlineAt));
      call.answers = (call.step?.requests ?? [null]).map(() => CAUSES.neverSent);
    }
    call.endStep(at);
    if (call.timedOut) this.#result.timeouts++;
    this.#pacer.worked();
    if (!this.#options.onStep(call)) {
      this.#end(call, at);
      return;
    }
    call.state = 'choosing';
    call.waitingSince = at;
    this.#pacer.awaited++;
  }

  #end(call: Call, at: number): void {
    this.#close(call, at);
    if (call.seq !== UNSCORED) this.#scoredOpen--;
    call.forget();
  }

  #abandon(call: Call, now: number): void {
    call.endStep(now);
    this.#close(call, now);
    this.#pacer.worked();
    if (call.seq === UNSCORED) return;
    this.#result.abandoned++;
    this.#scoredOpen--;
  }

  #close(call: Call, at: number): void {
    if (call.hasPlace) this.#inFlight.change(-1, at - this.#options.startAt);
    call.state = 'ended';
  }
}
