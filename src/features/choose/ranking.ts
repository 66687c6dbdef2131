import { groupBy } from '../../base/lists.js';
import { pairTallies } from '../../figures/accuracy/pairs.js';
import { decide } from '../../figures/decide.js';
import { generatorErrorOf, withoutError } from '../../figures/generator-error.js';
import { type Estimate, type PercentileName, UNKNOWN } from '../../stats/estimate.js';
import { type Assessed, type Candidate, worst } from './candidate.js';
import { tuningRecall } from './contenders.js';
import type { Sides } from './sides.js';

export type Entry = Assessed & { candidate: Candidate };

type Side = Sides['tuning'];
type Difference = 'tprDifference' | 'fprDifference';

/** `other`'s share of flagged items minus `one`'s, on the same items, in each workload. */
function gapsByWorkload(one: Entry, other: Entry, side: Side, rate: Difference): Estimate[] {
  return [...groupBy(one.cells, ({ plan }) => plan.workload).values()].flatMap(([cell]) => {
    // With so many calls in flight, each arm has a rate, and so a group, of its own.
    const partner = other.cells.find(({ plan }) =>
      plan.pace
        ? plan.pace === cell?.plan.pace && plan.workload === cell.plan.workload
        : plan.group === cell?.plan.group,
    );
    return (cell && partner && pairTallies(side(cell), side(partner))[rate]) ?? [];
  });
}

/** Each workload counts alike. */
function overall(byWorkload: readonly Estimate[]): Estimate {
  const gaps = byWorkload.flatMap(({ value, low, high }) =>
    value === null ? [] : { value, below: value - (low ?? -1), above: (high ?? 1) - value },
  );
  if (gaps.length === 0) return UNKNOWN;
  const value = gaps.reduce((sum, gap) => sum + gap.value, 0) / gaps.length;
  const reach = (end: 'below' | 'above'): number => Math.hypot(...gaps.map((gap) => gap[end])) / gaps.length;
  return { value, low: value - reach('below'), high: value + reach('above') };
}

export const pairedGap = (one: Entry, other: Entry, side: Side, rate: Difference): Estimate =>
  overall(gapsByWorkload(one, other, side, rate));

export const isBelowZero = (gap: Estimate): boolean => decide(gap, 'min', 0) === 'fail';

/** Overall or in any one workload, because the workloads on which the two agree would water a real gap down. */
function catchesLess(entry: Entry, leader: Entry, { picking }: Sides): boolean {
  const gaps = gapsByWorkload(leader, entry, picking, 'tprDifference');
  return [overall(gaps), ...gaps].some(isBelowZero);
}

/** On its worst workload, and without railgauge's own lateness, which may have struck one arm alone. */
function ownTimeOf({ digests }: Entry, name: PercentileName): Estimate {
  const times = digests.map((cell) =>
    cell.addedMs ? withoutError(cell.addedMs[name], generatorErrorOf(cell, 'addedMs', name)) : undefined,
  );
  return worst(times, 'max') ?? UNKNOWN;
}

/** The generator's error in the winner's time, if it alone makes the winner look slower than the next. */
export function misleadingErrorMs(winner: Entry, next: Entry, name: PercentileName): number | undefined {
  const measuredMs = ({ candidate }: Entry): number => candidate.addedMs[name].value ?? Number.NaN;
  const ownMs = (entry: Entry): number => ownTimeOf(entry, name).value ?? Number.NaN;
  const misleads = measuredMs(winner) > measuredMs(next) && ownMs(winner) < ownMs(next);
  return misleads ? measuredMs(winner) - ownMs(winner) : undefined;
}

/**
 * The one that catches most; of those not shown to catch less, the quickest. Where times are too near to tell apart,
 * recall decides again, so that noise in timing cannot. An arm as shipped wins a tie with its other thresholds.
 */
export function bestOf(entries: readonly Entry[], sides: Sides, percentile: PercentileName): Entry | undefined {
  const byRecall = (a: Entry, b: Entry): number => tuningRecall(b, sides) - tuningRecall(a, sides);
  const timeOf = (entry: Entry): Estimate => ownTimeOf(entry, percentile);
  const timeMs = (entry: Entry): number => timeOf(entry).value ?? Number.MAX_VALUE;
  const [leader] = entries.toSorted(byRecall);
  const equals = entries
    .filter((entry) => leader && !catchesLess(entry, leader, sides))
    .sort((a, b) => timeMs(a) - timeMs(b));
  const [quickest] = equals;
  if (!quickest) return undefined;
  const reachMs = timeOf(quickest).high ?? timeMs(quickest);
  const asQuick = equals.filter((entry) => entry === quickest || (timeOf(entry).low ?? timeMs(entry)) <= reachMs);
  const [most] = asQuick.toSorted(byRecall);
  return asQuick.find(({ arm }) => arm === most?.arm);
}
