/** A trip round the event loop that took this long was time without the core. */
const PAUSE_MS = 1;
/** Polling is judged in stretches of this length. */
const STRETCH_MS = 60;
/** One long pause is more likely the compiler or the host than another process. */
const CONTENDED = { pauses: 4, share: 0.25 };
const YIELD_MS = { least: 250, most: 16_000 };

/**
 * Tells when to stop spinning. A kernel takes a shared core from a spinning thread for whole time slices, in which
 * replies wait unread and so read slow. A thread that naps gets the core back as soon as it wakes.
 */
export class Contention {
  #polledMs = 0;
  #pausedMs = 0;
  #pauses = 0;
  #yieldMs = YIELD_MS.least;
  #yieldsUntil = Number.NEGATIVE_INFINITY;
  #yieldedMs = 0;

  yields(now: number): boolean {
    return now < this.#yieldsUntil;
  }

  /** In all, up to `now`. */
  yieldedMs(now: number): number {
    return this.#yieldedMs - Math.max(0, this.#yieldsUntil - now);
  }

  /** Hears of each trip round the event loop that was spent spinning. */
  polled(tripMs: number, now: number): void {
    this.#polledMs += tripMs;
    if (tripMs > PAUSE_MS) {
      this.#pausedMs += tripMs;
      this.#pauses++;
    }
    if (this.#polledMs < STRETCH_MS) return;
    if (this.#pauses >= CONTENDED.pauses && this.#pausedMs > CONTENDED.share * this.#polledMs) {
      // Only spinning shows whether the core is free again, and each try costs some error, so tries grow rare.
      this.#yieldedMs = this.yieldedMs(now) + this.#yieldMs;
      this.#yieldsUntil = now + this.#yieldMs;
      this.#yieldMs = Math.min(YIELD_MS.most, 8 * this.#yieldMs);
    } else this.#yieldMs = Math.max(YIELD_MS.least, this.#yieldMs / 2);
    this.#polledMs = this.#pausedMs = this.#pauses = 0;
  }
}
