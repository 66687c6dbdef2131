// What a check must survive besides its own rule: objections to its cells, and a load that was lighter than it seems.

import { figure } from '../../base/format.js';
import { COUNT_FAILURES } from '../../figures/metrics.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { lighterThan, shortOfTarget } from '../../figures/stored/lighter-load.js';
import type { Check, Evidence } from './check.js';

const held = ({ inFlight }: CellDigest): string => figure(inFlight?.mean ?? null);

/** Why a decision on a time might be another, had the calls in flight been just as many as stated. */
function doubtOf(check: Check, cell: CellDigest, reference: CellDigest | undefined): string | false {
  const { decision, estimate, limit, unit } = check;
  if (unit !== 'ms' || estimate?.value == null || limit === null) return false;
  const referenceMs = check.reference?.valueMs ?? 0;
  const [ownMs, high, low] = [referenceMs + estimate.value, estimate.high ?? 0, estimate.low ?? estimate.value];
  if (!reference) {
    const couldMiss = decision === 'pass' && high + shortOfTarget(cell) * ownMs > limit;
    return couldMiss && `It had ${held(cell)} calls in flight, and with ${cell.pace} it could be beyond the limit.`;
  }
  const couldTurn =
    decision === 'pass'
      ? high + lighterThan(cell, reference) * ownMs > limit
      : decision === 'fail' && low - lighterThan(reference, cell) * referenceMs < limit;
  const cause = `It had ${held(cell)} calls in flight and the reference ${held(reference)}, which could explain that.`;
  return couldTurn && `${cause} Give both one rate.`;
}

/** A cell with an objection can fail, but not pass. Against such a reference, it can do neither on a time. */
export function upheld(check: Check, cell: CellDigest, { run, stored }: Evidence): Check {
  const reference = (stored ?? run).cells.find(({ id }) => id === check.reference?.cell);
  const isFailed = check.decision === 'fail';
  const objectionsTo = (one: CellDigest | undefined): string[] => [
    ...(one?.objections ?? []),
    ...((check.unit === 'ms' && one?.timeObjections) || []),
    ...(((check.unit === 'ms' || COUNT_FAILURES.includes(check.metric)) && one?.loadObjections) || []),
  ];
  const [reason] = [
    ...(isFailed ? [] : objectionsTo(cell)),
    ...(isFailed && check.unit !== 'ms' ? [] : objectionsTo(reference)).map((one) => `In the reference: ${one}`),
    doubtOf(check, cell, reference),
  ];
  if (!reason) return check;
  return { ...check, decision: 'inconclusive', reason, moreRounds: null, moreItems: null, waivable: false };
}
