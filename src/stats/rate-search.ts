import { significant } from '../base/format.js';

export interface Bounds {
  startRate: number;
  minRate: number;
  maxRate: number;
}

/** The highest rate that has passed, and the lowest that has failed. */
export interface Bracket {
  passing?: number;
  failing?: number;
}

/** Three digits name a cell well, and are finer than a search. */
export const tidy = (rate: number): number => significant(rate, 3);

/**
 * Doubles or halves until one rate passes and another fails, and then bisects. Null once the failing rate is within
 * `precision` times the passing one, or a bound is reached.
 */
export function nextRate(
  { passing, failing }: Bracket,
  { startRate, minRate, maxRate }: Bounds,
  precision: number,
): number | null {
  if (failing === undefined) {
    if (passing === undefined) return startRate;
    return passing < maxRate ? Math.min(maxRate, tidy(passing * 2)) : null;
  }
  if (passing === undefined) return failing > minRate ? Math.max(minRate, tidy(failing / 2)) : null;
  return failing > passing * precision ? tidy(Math.sqrt(passing * failing)) : null;
}
