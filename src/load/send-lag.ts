/** Send lag up to this never voids a cell. */
export const SPOILING_LAG_MS = 10;

/** How far the generator's own lateness disturbed the calls that it timed. Both are p99s. */
export function gradeSendLag(lagMs: number, answeredMs: number): 'fine' | 'noticeable' | 'spoiled' {
  if (lagMs > SPOILING_LAG_MS && lagMs > answeredMs / 4) return 'spoiled';
  return lagMs > 50 || (lagMs > 1 && lagMs > answeredMs / 10) ? 'noticeable' : 'fine';
}
