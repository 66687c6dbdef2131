import jStat from 'jstat';
import { tailOf, zOf } from './looks.js';
import { wilson } from './proportion.js';
import { studentT } from './sections.js';

/** Times each of which counts `weight` times. They come in runs, each in rising order, which saves joining them. */
export interface Stratum {
  runs: readonly Float64Array[];
  weight: number;
}

/** The times of each section, by stratum. */
type Sections = readonly (readonly Stratum[])[];

/** From this many calls on, Wilson's interval is as good as the exact one, whose continued fraction stops converging. */
const MANY_CALLS = 500;
/** Slow calls are clumped when it takes this many calls to be worth one. Independent ones seldom seem so. */
const CLUMPED = 8;
/** A tail's decay is read between the percentile and the one with this many times the calls above it. */
const DECAY_SPAN = 5;

const sumOf = <Entry>(entries: readonly Entry[], of: (entry: Entry) => number): number =>
  entries.reduce((sum, entry) => sum + of(entry), 0);

/** The first index at which `holds`, or the length. It must hold for every later value too. */
function firstIndex(sorted: Float64Array, holds: (value: number) => boolean): number {
  let [from, to] = [0, sorted.length];
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (holds(sorted[middle] ?? 0)) to = middle;
    else from = middle + 1;
  }
  return from;
}

const sizeOf = ({ runs }: Stratum): number => sumOf(runs, (run) => run.length);
const countUpTo = ({ runs }: Stratum, limit: number): number =>
  sumOf(runs, (run) => firstIndex(run, (value) => value > limit));
const totalOf = (strata: readonly Stratum[]): number => sumOf(strata, (stratum) => stratum.weight * sizeOf(stratum));
const weightUpTo = (strata: readonly Stratum[], limit: number): number =>
  sumOf(strata, (stratum) => stratum.weight * countUpTo(stratum, limit));

/** The nearest rank by weight: the smallest value with `quantile` of the weight at or below it. */
export function weightedRank(strata: readonly Stratum[], quantile: number): number | null {
  const wanted = quantile * totalOf(strata) * (1 - 8 * Number.EPSILON);
  // What one run has shown spares most of the counting for the next.
  let [short, found] = [null, null] as [number | null, number | null];
  const reaches = (value: number): boolean => {
    if (found !== null && value >= found) return true;
    if (short !== null && value <= short) return false;
    const isEnough = weightUpTo(strata, value) >= wanted;
    if (isEnough) found = value;
    else short = value;
    return isEnough;
  };
  for (const { runs } of strata) for (const run of runs) firstIndex(run, reaches);
  return found;
}

/** How many equal calls would tell as much as these weighted ones (Kish). */
export const effectiveCalls = (strata: readonly Stratum[]): number =>
  totalOf(strata) ** 2 / sumOf(strata, (stratum) => stratum.weight ** 2 * sizeOf(stratum)) || 0;

/** Clopper and Pearson's 95% interval of a share, for any number of trials, whole or not. */
export function exactShare(share: number, trials: number, looks = 1): [low: number, high: number] {
  const hits = share * trials;
  if (hits >= MANY_CALLS) {
    const { low, high } = wilson(share, trials, looks);
    return [low ?? 0, high ?? 1];
  }
  const tail = tailOf(looks);
  return [jStat.beta.inv(tail, hits, trials - hits + 1), jStat.beta.inv(1 - tail, hits + 1, trials - hits)];
}

/**
 * How many independent calls the share above `value` is worth (Korn and Graubard, Survey Methodology 24, 1998). Its
 * variance comes from the sections, and is never less than the binomial's. The size of each stratum is fixed by the
 * plan, so the binomial's is taken within them.
 */
function independentCalls(strata: readonly Stratum[], sections: Sections, value: number, looks: number): number {
  const total = totalOf(strata);
  const share = 1 - weightUpTo(strata, value) / total;
  if (share === 0) return effectiveCalls(strata);
  const binomial = sumOf(strata, (stratum) => {
    const [below, size] = [countUpTo(stratum, value), sizeOf(stratum)];
    return (stratum.weight ** 2 * below * (size - below)) / size;
  });
  const oneCall = (1 - share) * Math.max(...strata.map(({ weight }) => weight ** 2));
  const freedom = sections.length - 1;
  const squares = sumOf(sections, (section) => (weightUpTo(section, value) - (1 - share) * totalOf(section)) ** 2);
  const between = ((squares * sections.length) / freedom) * (studentT(freedom, looks) / zOf(looks)) ** 2;
  return (share * (1 - share) * total ** 2) / Math.max(binomial, oneCall, between);
}

/**
 * A 95% interval of a percentile: that of the share of calls above it, read back through the sorted calls (Woodruff,
 * JASA 47, 1952). It needs two sections, and no empty stratum.
 */
export function shareInterval(
  strata: readonly Stratum[],
  sections: Sections,
  quantile: number,
  looks = 1,
): { low: number; high: number } {
  const at = (share: number): number => weightedRank(strata, share) ?? Number.NaN;
  const calls = independentCalls(strata, sections, at(quantile), looks);
  const [fewest, most] = exactShare(1 - quantile, calls, looks);
  const bounds = { low: at(1 - most), high: at(1 - fewest) };
  const inner = 1 - DECAY_SPAN * (1 - quantile);
  if (inner <= 0 || !Number.isFinite(bounds.high)) return bounds;
  const worth = Math.min(calls, independentCalls(strata, sections, at(inner), looks));
  if (worth * CLUMPED > effectiveCalls(strata)) return bounds;
  // A few clumps make up a busy queue's tail, and a run may have met none of its worst. Such a tail is exponential.
  const decay = (at(quantile) - at(inner)) / Math.log(DECAY_SPAN);
  // Clumping shows more surely further in, where it is also stronger; so that may at most halve the calls' worth.
  const [rarest] = exactShare(1 - quantile, Math.max(worth, calls / 2), looks);
  return { ...bounds, high: Math.max(bounds.high, at(quantile) + decay * Math.log((1 - quantile) / rarest)) };
}
