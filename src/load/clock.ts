import { performance } from 'node:perf_hooks';

/** Time and waiting, so that pacing can be tested without either. */
export interface Clock {
  /** Monotonic, in ms. */
  now(): number;
  /** How long, in all, the thread has been blocked with nothing to do. */
  idleMs(): number;
  /** Calls `wake` after about `ms`, often a millisecond late. Returns a way to cancel. */
  after(ms: number, wake: () => void): () => void;
  /** Calls `wake` as soon as ready sockets have been read. */
  soon(wake: () => void): void;
  /** Blocks the thread, sockets and all. */
  nap(ms: number): void;
  /** Keeps the core for a few microseconds, and makes no garbage. */
  dawdle(): void;
}

/** Each takes about as long whether or not V8 has compiled the loop. */
const DAWDLE_READS = 300;
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

export const systemClock: Clock = {
  now: () => performance.now(),
  idleMs: () => performance.nodeTiming.idleTime,
  after(ms, wake) {
    const timer = setTimeout(wake, ms);
    return () => clearTimeout(timer);
  },
  soon: (wake) => void setImmediate(wake),
  nap: (ms) => void Atomics.wait(neverSignalled, 0, 0, ms),
  dawdle() {
    for (let left = DAWDLE_READS; left > 0; left--) Atomics.load(neverSignalled, 0);
  },
};
