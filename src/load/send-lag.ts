export type LagGrade = 'fine' | 'noticeable' | 'spoiled';

/** Send lag up to this never voids a cell. */
export const SPOILING_LAG_MS = 10;
/** Send lag up to this never brings a warning. */
export const NOTICEABLE_LAG_MS = 1;

/** How far the generator's own lateness disturbed the calls that it timed. Both are p99s. */
export function gradeSendLag(lagMs: number, answeredMs: number): LagGrade {
  if (lagMs > SPOILING_LAG_MS && lagMs > answeredMs / 4) return 'spoiled';
  return lagMs > 50 || (lagMs > NOTICEABLE_LAG_MS && lagMs > answeredMs / 10) ? 'noticeable' : 'fine';
}

/** How much of the calls' times may have been replies waiting, unread, for a pause of the generator to end. */
export interface ReadLag {
  maxMs: number;
  /** How much lower the p99 would be without it. */
  p99ShiftMs: number;
  /** The share of the timeouts whose reply had come, perhaps in time. */
  doubtfulTimeouts: number;
}

/** Read lag is an upper bound, and a busy machine gives some all the time, so these are wider than for send lag. */
const SPOILING_READ_LAG = { p99ShiftMs: 25, onceMs: 500, doubtfulTimeouts: 0.1 };

export function gradeReadLag({ maxMs, p99ShiftMs, doubtfulTimeouts }: ReadLag, answeredMs: number): LagGrade {
  const limits = SPOILING_READ_LAG;
  if (doubtfulTimeouts > limits.doubtfulTimeouts) return 'spoiled';
  if (p99ShiftMs > Math.max(limits.p99ShiftMs, answeredMs / 4)) return 'spoiled';
  if (maxMs > Math.max(limits.onceMs, answeredMs / 4)) return 'spoiled';
  return doubtfulTimeouts > 0 || gradeSendLag(p99ShiftMs, answeredMs) !== 'fine' ? 'noticeable' : 'fine';
}
