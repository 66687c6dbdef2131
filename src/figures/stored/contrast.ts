import { significant } from '../../base/format.js';
import { roundMs } from '../../base/units.js';
import { differenceOf, type Replicated, ratioOf } from '../../stats/contrast.js';
import { type Estimate, eachPercentile, type PercentileName, type Percentiles, UNKNOWN } from '../../stats/estimate.js';
import { mapEstimate } from '../../stats/proportion.js';
import type { CellDigest } from './digest.js';

/** The percentiles of one measure, with the replicates that their intervals came from. */
export interface Series {
  estimates: Percentiles;
  rounds: (Percentiles<number | null> | null)[];
  looks?: number;
}

export type SeriesKey = keyof CellDigest['rounds'][number];

export function seriesOf(cell: CellDigest, key: SeriesKey): Series | null {
  const estimates = cell[key];
  return estimates && { estimates, rounds: cell.rounds.map((round) => round[key]), looks: cell.looks };
}

function replicated({ estimates, rounds, looks }: Series, name: PercentileName): Replicated {
  const replicates = rounds.map((round) => round?.[name] ?? Number.NaN);
  return { ...estimates[name], value: estimates[name].value ?? Number.NaN, replicates, looks };
}

function contrasts(a: Series, b: Series, of: (a: Replicated, b: Replicated, isTail: boolean) => Estimate): Percentiles {
  return eachPercentile((name) => {
    const censored = a.estimates[name].censored || b.estimates[name].censored;
    const [ofA, ofB] = [replicated(a, name), replicated(b, name)];
    const isKnown = !a.estimates[name].censored && Number.isFinite(ofB.value - ofA.value);
    return { ...(isKnown ? of(ofA, ofB, name !== 'p50') : UNKNOWN), censored };
  });
}

/** Each percentile of `b` minus that of `a`. */
export function differences(a: Series, b: Series): Percentiles {
  return contrasts(a, b, (...sides) => mapEstimate(differenceOf(...sides), roundMs));
}

/** Each percentile of `b` over that of `a`, by the same test as their difference. */
export function ratios(a: Series, b: Series): Percentiles {
  return contrasts(a, b, (ofA, ofB, isTail) =>
    ofA.value > 0 && ofB.value > 0 ? mapEstimate(ratioOf(ofA, ofB, isTail), (ratio) => significant(ratio, 5)) : UNKNOWN,
  );
}
