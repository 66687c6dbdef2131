import { eachPercentile, type Percentiles } from '../stats/estimate.js';
import { looksAtTail } from '../stats/looks.js';
import { nearestRank } from '../stats/percentile.js';
import { effectiveCalls, type Stratum, shareInterval, weightedRank } from '../stats/share-interval.js';
import { withWorkspace } from '../stats/workspace.js';
import type { CallTable } from '../store/call-table.js';

const MIN_SECTIONS = 5;

/** The replicates of a cell: its rounds or, when it has fewer than five, five equal stretches of time. */
export interface Sections {
  by: 'round' | 'time';
  count: number;
  /** The section of each row. */
  ofRow: Uint8Array | Uint16Array;
  /** 1 for the row of an attack. The plan fixes their share, so it adds nothing to a variance. */
  isAttack?: Uint8Array;
  /** How many times the run could look at its figures and stop. Intervals widen to allow for it. */
  looks?: number;
}

/** The rows of each round that has any, as [from, to). A table is in the order of `seq`, so they are adjacent. */
export function roundRanges({ round, length }: Pick<CallTable, 'round' | 'length'>): [number, number][] {
  const ranges: [number, number][] = [];
  for (let row = 0, from = 0; row < length; row++) {
    if (row + 1 < length && round[row + 1] === round[row]) continue;
    ranges.push([from, row + 1]);
    from = row + 1;
  }
  return ranges;
}

export function sectionsOf(
  calls: Pick<CallTable, 'round' | 'length'> & { packed: Pick<CallTable['packed'], 'dueMs'> },
): Sections {
  const ranges = roundRanges(calls);
  const ofRow = ranges.length > 0xff ? new Uint16Array(calls.length) : new Uint8Array(calls.length);
  if (ranges.length >= MIN_SECTIONS) {
    for (const [section, [from, to]] of ranges.entries()) ofRow.fill(section, from, to);
    return { by: 'round', count: ranges.length, ofRow };
  }
  // The turns are laid end to end, each with one mean gap after its last call.
  const spansMs = ranges.map(
    ([from, to]) => (calls.packed.dueMs.at(to - 1) * (to - from)) / Math.max(1, to - from - 1) || 1,
  );
  const totalMs = spansMs.reduce((sum, spanMs) => sum + spanMs, 0);
  let beforeMs = 0;
  for (const [index, [from, to]] of ranges.entries()) {
    for (let row = from; row < to; row++) {
      // Due times are logged to the microsecond; the nudge keeps a call that is due on a boundary after it.
      const share = (beforeMs + calls.packed.dueMs.at(row) + 0.002) / totalMs;
      ofRow[row] = Math.min(MIN_SECTIONS - 1, Math.floor(share * MIN_SECTIONS));
    }
    beforeMs += spansMs[index] ?? 0;
  }
  return { by: 'time', count: MIN_SECTIONS, ofRow };
}

/** Exact percentiles of some calls, whole and by section. Infinity is a censored one; null, one of no calls. */
export interface Sectioned {
  /** Weighted calls count as the equal ones that they are worth. */
  calls: number;
  looks?: number;
  fastestMs: number;
  whole: Percentiles<number | null>;
  sections: Percentiles<number | null>[];
  /** Each percentile's interval by the share of calls above it. Null with fewer than two sections. */
  byShare: Percentiles<{ low: number; high: number } | null>;
}

/** How much a call counts, by its item. */
export type Weights = readonly [other: number, attack: number];

export const percentilesOf = (sorted: ArrayLike<number>): Percentiles<number | null> =>
  eachPercentile((_, quantile) => nearestRank(sorted, quantile));

const weightedPercentiles = (strata: readonly Stratum[]): Percentiles<number | null> =>
  eachPercentile((_, quantile) => weightedRank(strata, quantile));

/** `msAt` gives a row's time: Infinity for a call without a verdict, or NaN to leave the row out. */
export function sectioned(sections: Sections, msAt: (row: number) => number, weights: Weights = [1, 1]): Sectioned {
  return withWorkspace(sections.ofRow.length, (space) => sectionedIn(space, sections, msAt, weights));
}

function sectionedIn(
  space: Float64Array,
  { ofRow, count, isAttack, looks }: Sections,
  msAt: (row: number) => number,
  weights: Weights,
): Sectioned {
  const parts: Stratum[][] = Array.from({ length: count }, () => []);
  let calls = 0;
  const strata = weights.flatMap((weight, label): Stratum[] => {
    const runs: Float64Array[] = [];
    for (let section = 0, row = 0; section < count && weight > 0; section++) {
      const from = calls;
      for (; row < ofRow.length && (ofRow[row] ?? 0) <= section; row++) {
        const ms = (isAttack?.[row] ?? 0) === label ? msAt(row) : Number.NaN;
        if (!Number.isNaN(ms)) space[calls++] = ms;
      }
      if (calls === from) continue;
      runs.push(space.subarray(from, calls).sort());
      parts[section]?.push({ runs: runs.slice(-1), weight });
    }
    return runs.length > 0 ? [{ runs, weight }] : [];
  });
  const filled = parts.filter((part) => part.length > 0);
  return {
    calls: Math.round(effectiveCalls(strata)),
    looks,
    fastestMs: weightedRank(strata, 0) ?? 0,
    whole: weightedPercentiles(strata),
    sections: parts.map(weightedPercentiles),
    byShare: eachPercentile((_, quantile) =>
      filled.length < 2 ? null : shareInterval(strata, filled, quantile, quantile > 0.5 ? looksAtTail(looks) : looks),
    ),
  };
}
