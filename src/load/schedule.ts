import { type Random, seededRandom } from '../stats/random.js';

export type Arrivals =
  | { kind: 'constant' }
  | { kind: 'poisson' }
  /** `size` calls spread over `overMs`, then silence until the mean rate is met. */
  | { kind: 'bursts'; size: number; overMs: number }
  /** Recorded gaps, repeated when they run out, and scaled to the rate. */
  | { kind: 'trace'; gapsMs: Float64Array; meanGapMs: number };

export interface Slice {
  index: number;
  count: number;
}

export const WHOLE: Slice = { index: 0, count: 1 };

export interface ScheduleOptions {
  arrivals: Arrivals;
  rate: number;
  /** The `seq` of the turn's first scored call, and how many there are. */
  firstSeq: number;
  calls: number;
  /** Zero means no unscored load, before or after. */
  warmupMs: number;
  minWarmupCalls?: number;
  /** The same key gives the same arrivals. */
  key: readonly (string | number)[];
  /** A shard sends every `count`th call of the one schedule. */
  slice?: Slice;
}

/** When each call of a turn is due, in ms from the first scored one. It never looks at replies. */
export interface Schedule {
  /** Unscored calls before the turn: negative and rising. */
  warmupDueMs: Float64Array;
  /** Scored calls; the nth has `seq` firstSeq + n × stride. */
  dueMs: Float64Array;
  firstSeq: number;
  stride: number;
  /** How long the whole warm-up and the whole scored part last, whatever the slice. */
  leadMs: number;
  spanMs: number;
  /** Unscored calls after the turn, without end; null for none. */
  cooldown: Cooldown | null;
}

/** Plain data, so that a schedule can be posted to the sender's thread. */
export interface Cooldown extends Pick<ScheduleOptions, 'arrivals' | 'rate' | 'key'> {
  /** The place in the cell of its first call. */
  place: number;
  slice: Slice;
  /** Each call comes at a random moment of the gap that follows it. */
  scattered?: boolean;
}

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

/** The gap between the call at a place in the cell and the next one. */
function gapsMs(arrivals: Arrivals, rate: number, random: Random): (place: number) => number {
  const meanMs = 1000 / rate;
  switch (arrivals.kind) {
    case 'constant':
      return () => meanMs;
    case 'poisson':
      return () => -meanMs * Math.log(1 - random());
    case 'bursts': {
      const { size } = arrivals;
      const innerMs = Math.min(arrivals.overMs / size, meanMs);
      return (place) => (modulo(place, size) === size - 1 ? size * meanMs - (size - 1) * innerMs : innerMs);
    }
    case 'trace': {
      const scale = meanMs / arrivals.meanGapMs;
      return (place) => (arrivals.gapsMs[modulo(place, arrivals.gapsMs.length)] ?? 0) * scale;
    }
  }
}

export function buildSchedule(options: ScheduleOptions): Schedule {
  const { arrivals, rate, firstSeq, calls, warmupMs, minWarmupCalls = 1, key, slice = WHOLE } = options;
  const gaps = (part: string): ((place: number) => number) => gapsMs(arrivals, rate, seededRandom(...key, part));
  const isMine = (place: number): boolean => modulo(place, slice.count) === slice.index;

  const warmupCalls = warmupMs > 0 ? Math.max(minWarmupCalls, Math.ceil((warmupMs * rate) / 1000)) : 0;
  const warmupGap = gaps('warm-up');
  const warmupDueMs: number[] = [];
  let leadMs = 0;
  for (let place = firstSeq - 1; place >= firstSeq - warmupCalls; place--) {
    leadMs += warmupGap(place);
    if (isMine(place)) warmupDueMs.push(-leadMs);
  }

  const skipped = modulo(slice.index - firstSeq, slice.count);
  const dueMs = new Float64Array(Math.max(0, Math.ceil((calls - skipped) / slice.count)));
  const scoredGap = gaps('scored');
  let spanMs = 0;
  for (let place = firstSeq, row = 0; place < firstSeq + calls; place++) {
    if (isMine(place)) dueMs[row++] = spanMs;
    spanMs += scoredGap(place);
  }

  return {
    warmupDueMs: Float64Array.from(warmupDueMs).reverse(),
    dueMs,
    firstSeq: firstSeq + skipped,
    stride: slice.count,
    leadMs,
    spanMs,
    cooldown: warmupCalls > 0 ? { arrivals, rate, key, place: firstSeq + calls, slice } : null,
  };
}

/** When each call after the turn is due. */
export function* cooldownDueMs({ cooldown, spanMs }: Schedule): Generator<number> {
  if (!cooldown) return;
  const { arrivals, rate, key, slice, scattered } = cooldown;
  const random = seededRandom(...key, 'cool-down');
  const gap = gapsMs(arrivals, rate, random);
  for (let place = cooldown.place, atMs = spanMs; ; place++) {
    const gapMs = gap(place);
    if (modulo(place, slice.count) === slice.index) yield scattered ? atMs + random() * gapMs : atMs;
    atMs += gapMs;
  }
}
