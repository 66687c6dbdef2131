// V8's settings hold for a whole process. So only a process that is railgauge's own changes them, and the library never does.
import { performance } from 'node:perf_hooks';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** V8 would keep the sender's young generation at a few MB, and so stop it twenty times a second to empty it. */
export const SEMI_SPACE_MB = 16;
/** V8 would first collect the sender's whole heap after a few seconds of streams, which takes its core for 20 ms. */
const FIRST_FULL_COLLECTION_MB = 64;
/** The optimiser may work from this rate, and once reading takes over this share of the time. */
const NEEDED = { rate: 5000, busyShare: 0.5 };
/** Each look wakes this thread, so they grow rare while all is well. */
const LOOK_AFTER_MS = { first: 250, most: 2000 };

let isOurs = false;
/** A thread that is started after `claimProcess` has it from the start. */
let collect = (globalThis as { gc?: (options: { type: 'minor' }) => void }).gc;

/** Says that no other program runs in this process. */
export function claimProcess(): void {
  isOurs = true;
  // Less inlining makes each compilation short, and one thread empties so small a heap sooner than several.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
  setFlagsFromString('--no-parallel-scavenge');
  // For the sender's thread, which is not yet started. V8 would take its light load for idleness, and compact its heap.
  setFlagsFromString('--no-memory-reducer');
  setFlagsFromString(`--initial-old-space-size=${FIRST_FULL_COLLECTION_MB}`);
  setFlagsFromString('--expose-gc');
  setFlagsFromString(`--min-semi-space-size=${SEMI_SPACE_MB}`);
}

/** Whether a load at this rate is sent with the optimiser held. */
export const holdsOptimiserAt = (rate: number): boolean => isOurs && rate < NEEDED.rate;

/** Moves what preparing a turn left in this thread's young generation, which would make its next two collections slow. */
export function settleHeap(): void {
  if (isOurs) collect ??= runInNewContext('gc');
  for (let times = 0; times < 2; times++) collect?.({ type: 'minor' });
}

/**
 * Keeps V8 from optimising while `send` sends a light load. Optimising takes a core for up to 25 ms at a
 * time, which is the sender's or the guardrail's where there are few, and a light load has no need of it. Code that is
 * optimised stays so.
 */
export async function holdingOptimiser<Result>(rate: number, send: () => Promise<Result>): Promise<Result> {
  if (!holdsOptimiserAt(rate)) return send();
  setFlagsFromString('--no-opt');
  let before = performance.eventLoopUtilization();
  const look = (afterMs: number): void => {
    timer = setTimeout(() => {
      const now = performance.eventLoopUtilization();
      const { utilization } = performance.eventLoopUtilization(now, before);
      before = now;
      if (utilization > NEEDED.busyShare) setFlagsFromString('--opt');
      else look(Math.min(LOOK_AFTER_MS.most, 2 * afterMs));
    }, afterMs).unref();
  };
  let timer: NodeJS.Timeout | undefined;
  look(LOOK_AFTER_MS.first);
  try {
    return await send();
  } finally {
    clearTimeout(timer);
    setFlagsFromString('--opt');
  }
}
