// What a check must survive besides its own rule: the repeated looks of a run, and objections to its cells.

import jStat from 'jstat';
import { roundMs } from '../../base/units.js';
import { decide } from '../../figures/decide.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { wilson, Z } from '../../stats/proportion.js';
import { studentT } from '../../stats/sections.js';
import type { Check, Evidence } from './check.js';
import { tooWide } from './shortfall.js';

/** The chance of a wrong pass, over all looks. It is under 2.5%, as the intervals of a tail are a little short. */
const RISK = 0.02;

/** Whether further calls with the same items narrow its interval. Rates of items need further items. */
export const narrowsWithRounds = ({ unit, metric }: Check): boolean => unit === 'ms' || metric === 'errorRate';

/** The check's interval when each of the looks gets an equal share of the risk. */
function widened({ estimate, kind, unit }: Check, looks: number, sections: number): Check['estimate'] {
  if (estimate?.value == null) return estimate;
  const { value, low, high } = estimate;
  const level = 1 - RISK / looks;
  if (unit === 'fraction' && kind === 'limit') {
    const stretch = jStat.normal.inv(level, 0, 1) / Z;
    // Each end is worked out again from the number of trials that it implies.
    const wider = (edge: number | null, end: 'low' | 'high'): number | null =>
      edge === null || edge === value
        ? edge
        : wilson(value, ((Z / stretch) ** 2 * edge * (1 - edge)) / (edge - value) ** 2)[end];
    return { value, low: wider(low, 'low'), high: wider(high, 'high') };
  }
  const freedom = Math.max(1, sections - 1);
  const stretch = jStat.studentt.inv(level, freedom) / studentT(freedom);
  const round = unit === 'ms' ? roundMs : Number;
  const wider = (edge: number | null): number | null =>
    edge === null ? null : round(value + stretch * (edge - value));
  // A time cannot be negative, but what one arm adds to another can.
  const floor = kind === 'limit' && low !== null && low >= 0 ? 0 : Number.NEGATIVE_INFINITY;
  return { ...estimate, low: low === null ? null : Math.max(floor, wider(low) ?? floor), high: wider(high) };
}

function afterLooks(check: Check, cell: CellDigest): Check {
  const { bound, limit } = check;
  if (cell.looks === undefined || bound === null || limit === null || !narrowsWithRounds(check)) return check;
  const estimate = widened(check, cell.looks, cell.rounds.length);
  if (!estimate) return check;
  const isOpen = decide(estimate, bound, limit) === 'inconclusive';
  // The advice of a check that was open already counted on the narrower interval.
  if (check.decision === 'inconclusive' ? !check.moreRounds : !isOpen) return { ...check, estimate };
  if (estimate.high === null || estimate.low === null) return { ...check, estimate, decision: 'inconclusive' };
  return { ...check, estimate, decision: 'inconclusive', moreRounds: null, ...tooWide(estimate, limit, cell) };
}

export function upheld(given: Check, cell: CellDigest, { run, stored }: Evidence): Check {
  const check = afterLooks(given, cell);
  const reference = (stored ?? run).cells.find(({ id }) => id === check.reference?.cell);
  const [objection] = [
    ...(cell.objections ?? []),
    ...(reference?.objections ?? []).map((text) => `In the reference: ${text}`),
  ];
  if (objection === undefined || check.decision === 'fail') return check;
  return { ...check, decision: 'inconclusive', reason: objection, moreRounds: null, moreItems: null, waivable: false };
}
