import { Call, isReply, type Step, UNSCORED } from './call.js';
import type { Clock } from './clock.js';
import type { Contention } from './contention.js';
import { CAUSES } from './failure.js';
import { InFlight, type InFlightSample } from './in-flight.js';
import { Pacer, type Pacing } from './pacer.js';
import { Queue } from './queue.js';
import { cooldownDueMs, type Schedule } from './schedule.js';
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
/** A warm-up call is left out when this many after it are due already. */
const STALE_WARMUP_CALLS = 256;
const NEVER = Number.POSITIVE_INFINITY;

/**
 * Sends one schedule at one arm. A call's clock runs from when it was due, however late it went out. Only its first step
 * is scheduled: a later one is due when it has been chosen.
 */
export class Turn {
  readonly done: Promise<TurnResult>;
  readonly #options: TurnOptions;
  readonly #pacer: Pacer;
  readonly #inFlight: InFlight;
  readonly #cooldown: Iterator<number>;
  /** Calls in the order in which they were due, which is also the order of their deadlines. */
  readonly #open = new Queue<Call>();
  readonly #waiting = new Queue<Call>();
  /** Calls in a pause between two steps, in the order in which they go on. */
  readonly #pausing = new Queue<Call>();
  readonly #result: TurnResult = { unscored: 0, timeouts: 0, abandoned: 0 };
  /** The next call's row in the scored schedule: negative in the warm-up. */
  #row: number;
  #nextDueMs = NEVER;
  #scoredOpen = 0;
  #abandonAt = NEVER;
  #finish: (result: TurnResult) => void = () => {};
  /** The time, in all, for which calls waited too long to hear their next step, and up to when that is counted. */
  readonly #slowChoices = { ms: 0, until: 0 };

  constructor(options: TurnOptions) {
    this.#options = options;
    this.#pacer = new Pacer(options.clock, options.pacing, options.contention, (now) => this.#tick(now));
    this.#inFlight = new InFlight(options.hasTasks ? NEVER : options.schedule.spanMs, options.onInFlight);
    this.#cooldown = cooldownDueMs(options.schedule);
    this.#row = -options.schedule.warmupDueMs.length - 1;
    this.#advance();
    this.done = new Promise((resolve) => (this.#finish = resolve));
    this.#pacer.start();
  }

  get inFlight(): number {
    return this.#inFlight.count;
  }

  /** No further call becomes due. Those already due have `drainMs` to end; by default, until their timeout. */
  stop(drainMs = NEVER): void {
    this.#nextDueMs = NEVER;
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

  #advance(): void {
    const { warmupDueMs, dueMs } = this.#options.schedule;
    const row = ++this.#row;
    if (row < 0) this.#nextDueMs = warmupDueMs[warmupDueMs.length + row] ?? NEVER;
    else if (row < dueMs.length) this.#nextDueMs = dueMs[row] ?? NEVER;
    else this.#nextDueMs = this.#cooldown.next().value ?? NEVER;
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

    if (this.#row >= schedule.dueMs.length && this.#scoredOpen === 0 && !this.#options.prolonged?.())
      this.#nextDueMs = NEVER;
    if (this.#pausing.first) this.#dropPausing(now);
    if (this.#row < 0) this.#skipStaleWarmup(now);
    const hasRoom = this.#inFlight.count < this.#options.cap;
    if (hasRoom && now + this.#pacer.headStartMs >= this.#nextDueAt) this.#begin();
    const mostSends = Math.max(SENDS_PER_TICK.least, this.#inFlight.count * SENDS_PER_TICK.ofInFlight);
    for (let sends = 0; sends < mostSends && now >= this.#nextDueAt; sends++) this.#begin();
    const isScored = this.#row >= schedule.dueMs.length && this.#scoredOpen === 0;
    const sampledToMs = isScored ? this.#inFlight.endBy(Math.max(schedule.spanMs, now - startAt)) : now - startAt;

    const againAt = this.#options.between?.(now, this.#nextDueAt) ?? NEVER;

    while (this.#open.first?.state === 'ended') this.#open.drop();
    const oldest = this.#open.first;
    if (oldest || this.#pausing.first || this.#nextDueMs !== NEVER) {
      // Nothing can be done about a call until its choice comes, which wakes the pacer.
      const giveUpAt = oldest?.state === 'choosing' ? NEVER : Math.min(oldest?.deadlineAt ?? NEVER, this.#abandonAt);
      return Math.min(this.#nextDueAt, giveUpAt, againAt);
    }
    this.#inFlight.change(0, sampledToMs);
    this.#inFlight.flush();
    this.#finish(this.#result);
    return null;
  }

  /** Catching up on a warm-up would only carry the sender's own backlog into the scored calls. */
  #skipStaleWarmup(now: number): void {
    const { schedule, startAt } = this.#options;
    const { warmupDueMs } = schedule;
    const isStale = (): boolean =>
      startAt + (warmupDueMs[warmupDueMs.length + this.#row + STALE_WARMUP_CALLS] ?? NEVER) <= now;
    while (this.#nextDueMs !== NEVER && isStale()) this.#advance();
  }

  /** When the next call is due, or the next pause ends. */
  get #nextDueAt(): number {
    return Math.min(this.#options.startAt + this.#nextDueMs, this.#pausing.first?.dueAt ?? NEVER);
  }

  /** Nobody waits out the pauses of unscored calls once the scored ones have ended, nor any once time is up. */
  #dropPausing(now: number): void {
    if (now < this.#abandonAt && (this.#scoredOpen > 0 || this.#nextDueMs !== NEVER)) return;
    for (let call = this.#pausing.first; call; call = this.#pausing.first) {
      this.#pausing.drop();
      this.#abandon(call, now);
    }
  }

  #takeNextDue(): Call {
    const { schedule, startAt, timeoutMs } = this.#options;
    const pausing = this.#pausing.first;
    if (pausing && pausing.dueAt <= startAt + this.#nextDueMs) {
      this.#pausing.drop();
      return pausing;
    }
    const scored = this.#row >= 0 && this.#row < schedule.dueMs.length;
    const seq = scored ? schedule.firstSeq + this.#row * schedule.stride : UNSCORED;
    const call = new Call(seq, this.#nextDueMs, startAt + this.#nextDueMs, timeoutMs);
    if (scored) this.#scoredOpen++;
    this.#advance();
    return call;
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
    call.readLagMs += Math.min(this.#pacer.read(at) || this.#earlierReadLagMs(call), at - call.stepDueAt);
    this.#endStep(call, at);
    this.#release();
    this.#pacer.wake();
  };

  /** A stream that ended on time may still have had tokens waiting through a pause. */
  #earlierReadLagMs({ dueAt, stepDueAt, answers }: Call): number {
    const { from, to } = this.#pacer.longPause;
    if (stepDueAt >= to) return 0;
    const waited = (atMs: number, index: number): boolean =>
      index % 2 === 1 && dueAt + atMs > from && dueAt + atMs <= to;
    return answers.some((answer) => isReply(answer) && answer.marks.some(waited)) ? to - from : 0;
  }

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
