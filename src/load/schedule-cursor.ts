import { UNSCORED } from './call.js';
import { cooldownDueMs, type Schedule } from './schedule.js';

/** A warm-up call is left out when this many after it are due already. */
const STALE_WARMUP_CALLS = 256;
const NEVER = Number.POSITIVE_INFINITY;

/** A turn's place in its schedule: through the warm-up, the scored calls, and then the cool-down until it is ended. */
export class ScheduleCursor {
  /** When the next call is due, from the first scored one. Infinite when none follows. */
  dueMs = NEVER;
  readonly #cooldown: Iterator<number>;
  /** Taken one ahead: the first takes 0.3 ms, which would delay the last scored call. */
  #cooldownDueMs: number;
  /** The next call's row among the scored ones: negative in the warm-up. */
  #row: number;

  constructor(private readonly schedule: Schedule) {
    this.#cooldown = cooldownDueMs(schedule);
    this.#cooldownDueMs = this.#cooldown.next().value ?? NEVER;
    this.#row = -schedule.warmupDueMs.length - 1;
    this.advance();
  }

  /** Of the next call. */
  get seq(): number {
    const { firstSeq, stride } = this.schedule;
    return this.#row < 0 || this.isPastScored ? UNSCORED : firstSeq + this.#row * stride;
  }

  get isPastScored(): boolean {
    return this.#row >= this.schedule.dueMs.length;
  }

  get hasEnded(): boolean {
    return this.dueMs === NEVER;
  }

  advance(): void {
    const { warmupDueMs, dueMs } = this.schedule;
    const row = ++this.#row;
    if (row < 0) this.dueMs = warmupDueMs[warmupDueMs.length + row] ?? NEVER;
    else if (row < dueMs.length) this.dueMs = dueMs[row] ?? NEVER;
    else {
      this.dueMs = this.#cooldownDueMs;
      this.#cooldownDueMs = this.#cooldown.next().value ?? NEVER;
    }
  }

  end(): void {
    this.dueMs = NEVER;
  }

  /** Catching up on a warm-up would only carry the sender's own backlog into the scored calls. */
  skipStaleWarmup(nowMs: number): void {
    const { warmupDueMs } = this.schedule;
    while (this.#row < -STALE_WARMUP_CALLS && !this.hasEnded) {
      if ((warmupDueMs[warmupDueMs.length + this.#row + STALE_WARMUP_CALLS] as number) > nowMs) return;
      this.advance();
    }
  }
}
