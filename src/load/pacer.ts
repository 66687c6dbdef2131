import type { Clock } from './clock.js';
import type { Contention } from './contention.js';

/**
 * `spin` keeps a core busy just before each send and while a quick reply is due, unless others want that core; `nap`
 * gives most of it back, for a little more error.
 */
export type Pacing = 'spin' | 'nap';

/** Timers are only good to about this much, so the rest of a wait is spent polling. */
const POLL_MS = 2;
/** About how long a call takes to make ready, when its code is not optimised and the caches are cold. */
const HEAD_START_MS = 0.04;
const NAP_MS = 0.05;
/** A nap overshoots by the kernel's timer slack and a wake-up. */
const NAP_MARGIN_MS = 0.15;
/** An empty trip round the event loop that took longer was a pause, not idle time. */
const EMPTY_TRIP_MS = 0.5;
/** Having no idle time for less than this is ordinary work. */
const OVERWORK_MS = 2;
/** No sleep is longer, so that a pause shows as a late wake-up whenever it falls. */
const MAX_SLEEP_MS = 10;
/** Waking this much later than planned is a pause, in which replies may have waited unread. */
const PAUSE_MS = 5;
/** Without a timer's own lateness to allow for, a shorter one can be told. */
const POLLING_PAUSE_MS = 1;
/** A stream that meets more pauses than this is told only of the last. */
const PAUSES_KEPT = 64;

/** From the last look at the sockets before it, to the end of the first look after it. */
export interface Pause {
  from: number;
  to: number;
}

const NO_PAUSES: readonly Pause[] = [];

/** Wakes a job at the moments that it asks for, and keeps count of the time in which it had no rest. */
export class Pacer {
  #spinningSince: number | null = null;
  #cancelSleep: (() => void) | null = null;
  #seenIdleMs = 0;
  #lastTickAt = 0;
  #lastIdleAt = 0;
  #worked = false;
  #wasIdle = false;
  #overworkedMs = 0;
  /** Whether a reply has been read since the generator last had idle time. */
  #readReply = false;
  /** When the next tick is planned. */
  #tickDueAt = Number.POSITIVE_INFINITY;
  /** Whether the sockets are being read after a pause, before the job runs again. */
  #catchingUp = false;
  readonly #pauses: Pause[] = [];
  #lastPauseEndedAt = Number.NEGATIVE_INFINITY;
  /** How many answers the job awaits from another thread, which may need this core to give them. */
  awaited = 0;
  /** Up to when a reply is expected that is too quick to be timed from a sleep, of which waking takes 0.2 ms. */
  listensUntil = 0;

  /** `job` does what is due and returns when it next has something to do, or null when it has ended. */
  constructor(
    private readonly clock: Clock,
    private readonly pacing: Pacing,
    private readonly contention: Contention,
    private readonly job: (now: number) => number | null,
  ) {}

  start(): void {
    this.#lastTickAt = this.#lastIdleAt = this.clock.now();
    this.clock.soon(this.#tick);
  }

  /** How long before its moment the job may begin a send: some time if it would only have polled, and otherwise none. */
  get headStartMs(): number {
    return this.#wasIdle && this.#spinningSince !== null ? HEAD_START_MS : 0;
  }

  /** Tells the pacer that a send or a reply was just handled. */
  worked(): void {
    this.#worked = true;
    if (this.#cancelSleep) this.#noticeIdleTime();
  }

  /** Runs the job now rather than at the time that it asked for. */
  wake(): void {
    if (!this.#cancelSleep) return;
    this.#cancelSleep();
    this.#endSleep();
    this.clock.soon(this.#tick);
  }

  /** Tells the pacer that a reply was read at `at`. Returns how long it may have waited unread in a pause. */
  read(at: number): number {
    this.#readReply = true;
    const lateMs = at - this.#tickDueAt;
    return lateMs > (this.#cancelSleep ? PAUSE_MS : POLLING_PAUSE_MS) ? lateMs : 0;
  }

  /** The pauses that ended after `since`, with the one that may be ending `now`. */
  pausesBetween(since: number, now: number): readonly Pause[] {
    const isEnding = now - this.#tickDueAt > PAUSE_MS;
    if (!isEnding && since >= this.#lastPauseEndedAt) return NO_PAUSES;
    const ended = this.#pauses.filter(({ to }) => to > since);
    return isEnding ? [...ended, { from: this.#lastTickAt, to: now }] : ended;
  }

  /**
   * The total of the stretches, up to `now`, in which the generator had replies to read and no idle time. Losing the
   * core while no reply has come keeps no call waiting for the cap.
   */
  overworkedMs(now: number): number {
    const busyMs = now - this.#lastIdleAt;
    return this.#overworkedMs + (this.#readReply && busyMs > OVERWORK_MS ? busyMs : 0);
  }

  /** Replies are handled while the pacer sleeps, and may leave the thread no rest at all. */
  #noticeIdleTime(): void {
    const idleMs = this.clock.idleMs() - this.#seenIdleMs;
    if (idleMs <= 0) return;
    this.#seenIdleMs += idleMs;
    this.#lastIdleAt += idleMs;
    this.#rest(this.clock.now());
  }

  #endSleep(): void {
    this.#cancelSleep = null;
    this.#noticeIdleTime();
  }

  readonly #afterSleep = (): void => {
    this.#endSleep();
    this.#tick();
  };

  readonly #tick = (): void => {
    const now = this.clock.now();
    if (this.#catchingUp) {
      if (this.#pauses.push({ from: this.#lastTickAt, to: now }) > PAUSES_KEPT) this.#pauses.shift();
      this.#lastPauseEndedAt = now;
    }
    this.#catchingUp = !this.#catchingUp && now - this.#tickDueAt > PAUSE_MS;
    if (this.#catchingUp) {
      // The sockets are read first: a call whose reply is waiting must not be given up as unanswered.
      this.clock.soon(this.#tick);
      return;
    }
    this.#tickDueAt = now;
    if (!this.#worked && now - this.#lastTickAt < EMPTY_TRIP_MS) this.#rest(now);
    this.#wasIdle = !this.#worked;
    this.#worked = false;
    this.#lastTickAt = now;

    const nextAt = this.job(now);
    if (nextAt === null) return;
    const doneAt = this.#worked ? this.clock.now() : now;
    const waitMs = nextAt - doneAt;
    // With the job's own time: the core is mostly lost inside a send, which wakes the server.
    if (this.#spinningSince !== null) this.contention.polled(doneAt - this.#spinningSince, doneAt);
    this.#spinningSince = null;
    const naps = this.pacing === 'nap' || this.awaited > 0 || this.contention.yields(doneAt);
    if (waitMs >= POLL_MS + 1 && (naps || doneAt >= this.listensUntil)) {
      this.#seenIdleMs = this.clock.idleMs();
      const sleepMs = Math.min(MAX_SLEEP_MS, Math.floor(waitMs - POLL_MS));
      this.#tickDueAt += sleepMs;
      this.#cancelSleep = this.clock.after(sleepMs, this.#afterSleep);
      return;
    }
    if (naps) {
      if (waitMs > NAP_MARGIN_MS && !this.#worked) this.clock.nap(NAP_MS);
    } else if (waitMs > 0) {
      this.#spinningSince = doneAt;
      // Each trip round the event loop makes garbage, and collecting it stops this thread.
      if (waitMs > HEAD_START_MS && !this.#worked) this.clock.dawdle();
    }
    this.clock.soon(this.#tick);
  };

  #rest(now: number): void {
    this.#overworkedMs = this.overworkedMs(now);
    this.#lastIdleAt = now;
    this.#readReply = false;
  }
}
