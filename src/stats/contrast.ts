import { type Estimate, UNKNOWN } from './estimate.js';
import { sectionHalfWidth } from './sections.js';

/** A percentile with its own interval, and its replicate in each section: NaN where a section has none. */
export interface Replicated extends Estimate {
  value: number;
  replicates: readonly number[];
  /** How many times its run could look at it and stop. */
  looks?: number;
}

const STRONG = 0.95;
const ANGLES = 32;
const HALVINGS = 24;
/** A ratio that could be larger than this has no upper bound. */
const MAX_RATIO = 1e9;

const halfWidthOf = (value: number, replicates: readonly number[], looks: number): number | null =>
  sectionHalfWidth(value, replicates.filter(Number.isFinite), looks);

/** A place in an interval: −1 is its lower bound, 0 its value, and 1 its upper bound. */
const within = ({ value, low, high }: Replicated, place: number): number =>
  value + Math.abs(place) * (((place < 0 ? low : high) ?? value) - value);

/**
 * The least and the most of `b` − `a` while both move within their own intervals, together as far as they are
 * correlated. For even intervals that is squaring and adding; a bound that lies in a slow mode keeps its full reach.
 */
function jointRange(a: Replicated, b: Replicated, correlation: number): number[] {
  // A few sections show a middling correlation by chance, so only a strong one keeps its effect.
  const lag = Math.acos(correlation >= STRONG ? Math.min(1, correlation) : Math.max(0, correlation) ** 3);
  return Array.from({ length: ANGLES }, (_, step) => {
    const angle = (2 * Math.PI * step) / ANGLES;
    return within(b, Math.cos(angle)) - within(a, Math.cos(angle + lag));
  });
}

/**
 * `b` − `a`, by sections. They pair up when both sides have as many, so that what the two share cancels. In a tail,
 * where all sections can miss a rare slow mode, the interval also holds what the sides' own intervals allow jointly.
 * It never holds more than they allow at their opposite ends.
 */
export function differenceOf(a: Replicated, b: Replicated, isTail: boolean): Estimate {
  const value = b.value - a.value;
  const looks = Math.max(a.looks ?? 1, b.looks ?? 1);
  const [ofA, ofB] = [halfWidthOf(a.value, a.replicates, looks), halfWidthOf(b.value, b.replicates, looks)];
  if (ofA === null || ofB === null) return { ...UNKNOWN, value };
  const differences = b.replicates.map((replicate, section) => replicate - (a.replicates[section] ?? Number.NaN));
  const halfWidth =
    a.replicates.length === b.replicates.length ? halfWidthOf(value, differences, looks) : Math.hypot(ofA, ofB);
  if (halfWidth === null) return { ...UNKNOWN, value };
  const correlation = ofA * ofB > 0 ? (ofA ** 2 + ofB ** 2 - halfWidth ** 2) / (2 * ofA * ofB) : 0;
  const reached = [value - halfWidth, value + halfWidth, ...(isTail ? jointRange(a, b, correlation) : [])];
  return {
    value,
    // Where a side has no upper bound, neither has the difference on that side.
    low: a.high === null ? null : Math.max(Math.min(...reached), (b.low ?? Number.NEGATIVE_INFINITY) - a.high),
    high: b.high === null ? null : Math.min(Math.max(...reached), b.high - (a.low ?? Number.NEGATIVE_INFINITY)),
  };
}

function scaled({ value, low, high, replicates, looks }: Replicated, factor: number): Replicated {
  return {
    looks,
    value: value * factor,
    low: low === null ? null : low * factor,
    high: high === null ? null : high * factor,
    replicates: replicates.map((replicate) => replicate * factor),
  };
}

/**
 * `b` ÷ `a`, for positive values: the factors of `a` from which `differenceOf` cannot tell `b` (Fieller). It is one
 * test, so the ratio's interval holds 1 just when the difference's holds 0.
 */
export function ratioOf(a: Replicated, b: Replicated, isTail: boolean): Estimate {
  const value = b.value / a.value;
  const plain = differenceOf(a, b, isTail);
  const edge = (side: 'low' | 'high', far: number): number | null => {
    const fits = (factor: number): boolean =>
      (differenceOf(scaled(a, factor), b, isTail)[side] ?? 0) * (side === 'low' ? -1 : 1) >= 0;
    let [inside, outside] = [value, far];
    if (value < 1 !== far < 1) [inside, outside] = fits(1) ? [1, far] : [value, 1];
    if (fits(outside)) return side === 'low' ? 0 : null;
    for (let halving = 0; halving < HALVINGS; halving++) {
      const middle = Math.sqrt(inside * outside);
      if (fits(middle)) inside = middle;
      else outside = middle;
    }
    return inside;
  };
  return {
    value,
    low: plain.low === null ? null : edge('low', 1 / MAX_RATIO),
    high: plain.high === null ? null : edge('high', MAX_RATIO),
  };
}
