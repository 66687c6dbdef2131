import { type Schedule, WHOLE } from '../../load/schedule.js';
import { type Random, seededRandom } from '../../stats/random.js';
import type { SourceEvent } from './events.js';

type Pace = Pick<SourceEvent, 'rate' | 'arrivals'>;

/**
 * Times from `fromMs` on, without end. An even call comes at a random moment of its own interval: two constant rates
 * would keep step, and so meet on the server either always or never.
 */
function* dueTimes({ rate, arrivals }: Pace, random: Random, fromMs: number): Generator<number> {
  const gapMs = 1000 / rate;
  for (let call = 0, atMs = fromMs; ; call++) {
    atMs = arrivals === 'even' ? fromMs + (call + random()) * gapMs : atMs - gapMs * Math.log(1 - random());
    yield atMs;
  }
}

function before(endMs: number, times: Iterable<number>): Float64Array {
  const kept: number[] = [];
  for (const atMs of times) {
    if (atMs >= endMs) break;
    kept.push(atMs);
  }
  return Float64Array.from(kept);
}

/** The calls of a stretch of time, where a cell's schedule has a number of calls. A shorter `spanMs` gives the first of them. */
export function scheduleFor(pace: Pace, leadMs: number, spanMs: number, key: readonly (string | number)[]): Schedule {
  const from = (part: string, fromMs: number): Generator<number> => dueTimes(pace, seededRandom(...key, part), fromMs);
  return {
    warmupDueMs: before(0, from('warm-up', -leadMs)),
    dueMs: before(spanMs, from('scored', 0)),
    firstSeq: 0,
    stride: 1,
    leadMs,
    spanMs,
    cooldown: {
      ...{ rate: pace.rate, key, place: 0, slice: WHOLE, scattered: true },
      arrivals: { kind: pace.arrivals === 'even' ? 'constant' : 'poisson' },
    },
  };
}
