import { type Estimate, UNKNOWN } from './estimate.js';
import { zOf } from './looks.js';

export { Z } from './looks.js';

export const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

/** A rate with the 95% Wilson score interval that `evidence` independent trials give it. */
export function wilson(rate: number | null, evidence: number, looks = 1): Estimate {
  if (rate === null) return { ...UNKNOWN };
  if (evidence <= 0) return { ...UNKNOWN, value: rate };
  const pull = zOf(looks) ** 2 / evidence;
  const centre = (rate + pull / 2) / (1 + pull);
  const halfWidth = Math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull);
  return { value: rate, low: rate === 0 ? 0 : centre - halfWidth, high: rate === 1 ? 1 : centre + halfWidth };
}

/** `hits` of `total`. Give `evidence` when the trials repeat fewer distinct ones. */
export function proportion(hits: number, total: number, evidence: number = total): Estimate {
  return wilson(ratio(hits, total), evidence);
}

/** An estimate through a function that never falls. */
export function mapEstimate({ value, low, high }: Estimate, rising: (figure: number) => number): Estimate {
  const map = (figure: number | null): number | null => (figure === null ? null : rising(figure));
  return { value: map(value), low: map(low), high: map(high) };
}

/**
 * `b` minus `a`, by squaring and adding the distances to their bounds (Newcombe, Statistics in Medicine 17, 1998).
 * `correlation` is 0 for independent samples.
 */
export function difference(a: Estimate, b: Estimate, correlation = 0): Estimate {
  if (a.value === null || b.value === null) return { ...UNKNOWN };
  const value = b.value - a.value;
  if (a.low === null || a.high === null || b.low === null || b.high === null) return { ...UNKNOWN, value };
  const reach = (x: number, y: number): number => Math.sqrt(Math.max(0, x * x + y * y - 2 * correlation * x * y));
  return {
    value,
    low: value - reach(b.value - b.low, a.high - a.value),
    high: value + reach(b.high - b.value, a.value - a.low),
  };
}
