import { significant } from '../../base/format.js';
import { roundMs } from '../../base/units.js';
import {
  eachPercentile,
  type PercentileEstimate,
  type PercentileName,
  type Percentiles,
  UNKNOWN,
} from '../../stats/estimate.js';
import { sectionHalfWidth } from '../../stats/sections.js';
import type { CellDigest } from './digest.js';

/** The percentiles of one measure, with the replicates that their intervals came from. */
export interface Series {
  estimates: Percentiles;
  rounds: (Percentiles<number | null> | null)[];
}

export type SeriesKey = keyof CellDigest['rounds'][number];

export function seriesOf(cell: CellDigest, key: SeriesKey): Series | null {
  const estimates = cell[key];
  return estimates && { estimates, rounds: cell.rounds.map((round) => round[key]) };
}

/** Rounds pair up when both sides have as many; otherwise the two sides' own half-widths are squared and added. */
function halfWidthOf(valueA: number, valueB: number, a: readonly number[], b: readonly number[]): number | null {
  const halfWidth = (value: number, replicates: readonly number[]): number | null =>
    sectionHalfWidth(value, replicates.filter(Number.isFinite));
  if (a.length === b.length) {
    const differences = b.map((replicate, round) => replicate - (a[round] ?? Number.NaN));
    return halfWidth(valueB - valueA, differences);
  }
  const [ofA, ofB] = [halfWidth(valueA, a), halfWidth(valueB, b)];
  return ofA === null || ofB === null ? null : Math.hypot(ofA, ofB);
}

interface Scale {
  to(ms: number): number;
  from(figure: number): number;
}

function contrast(a: Series, b: Series, name: PercentileName, { to, from }: Scale): PercentileEstimate {
  const [ofA, ofB] = [a.estimates[name], b.estimates[name]];
  const censored = ofA.censored || ofB.censored;
  const [valueA, valueB] = [to(ofA.value ?? Number.NaN), to(ofB.value ?? Number.NaN)];
  if (ofA.censored || !Number.isFinite(valueB - valueA)) return { ...UNKNOWN, censored };
  const replicates = ({ rounds }: Series): number[] => rounds.map((round) => to(round?.[name] ?? Number.NaN));
  const halfWidth = halfWidthOf(valueA, valueB, replicates(a), replicates(b));
  const value = valueB - valueA;
  return {
    value: from(value),
    // Where a side has no bound, neither has the difference on that side.
    low: halfWidth === null || ofA.high === null ? null : from(value - halfWidth),
    high: halfWidth === null || ofB.high === null ? null : from(value + halfWidth),
    censored,
  };
}

/** Each percentile of `b` minus that of `a`. */
export function differences(a: Series, b: Series): Percentiles {
  return eachPercentile((name) => contrast(a, b, name, { to: (ms) => ms, from: roundMs }));
}

/** Each percentile of `b` over that of `a`, worked in logs. */
export function ratios(a: Series, b: Series): Percentiles {
  const from = (log: number): number => significant(Math.exp(log), 5);
  return eachPercentile((name) => contrast(a, b, name, { to: Math.log, from }));
}
