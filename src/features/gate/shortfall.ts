import { decide } from '../../figures/decide.js';
import { minCalls } from '../../figures/intervals.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import type { Bound } from '../../scenario/metrics.js';
import type { Estimate, PercentileEstimate, PercentileName } from '../../stats/estimate.js';
import { wilson } from '../../stats/proportion.js';
import type { Shortfall } from './check.js';

const TOO_CLOSE = { reason: 'The figure is too close to the limit for any practical run to settle.', waivable: true };

const SCATTERED = {
  times: 10,
  reason:
    "The server's times vary too much for more rounds to settle it. Look for a slow mode, or other work on its machine.",
};

export const SPARED_REPLICA =
  'A slow replica kept its sockets busy and so missed its share of the calls, which may hide a backlog; raise `connections`.';

function moreRounds(cell: CellDigest, growth: number, why: string): Partial<Shortfall> {
  const rounds = Math.max(cell.plannedRounds + 1, Math.ceil(cell.plannedRounds * growth));
  const more = rounds - cell.plannedRounds;
  const passes = Math.ceil((cell.passes * rounds) / cell.plannedRounds);
  const settings = `passes: ${passes}, rounds: ${Math.min(rounds, LOAD_LIMITS.rounds)}`;
  if (cell.calls * growth > LOAD_LIMITS.calls) return TOO_CLOSE;
  const amount =
    rounds > LOAD_LIMITS.rounds
      ? `${Math.ceil(growth)} times the calls`
      : `${more} more ${more === 1 ? 'round' : 'rounds'}`;
  const reason = `${why}About ${amount} would settle it (${settings}).`;
  return { reason, moreRounds: more, waivable: true };
}

/** Why a percentile of `calls` calls lacks a value or a bound, if it does. */
export function unbounded(
  estimate: PercentileEstimate,
  name: PercentileName,
  cell: CellDigest,
  calls: number,
  needed: number = minCalls(name, cell.looks),
): Partial<Shortfall> | null {
  if (estimate.censored) return { reason: `The ${name} lands on calls without a verdict, so it has no upper bound.` };
  if (estimate.value === null) return { reason: 'There was no call to take the figure from.' };
  if (cell.saturated) return { reason: 'The backlog grew, so latency has no upper bound; lower the rate.' };
  if (cell.sparedReplica) return { reason: SPARED_REPLICA };
  if (cell.tooShortToTell) {
    return { reason: 'The turns are too short to tell whether a backlog grows; add passes, or use fewer rounds.' };
  }
  if (calls < needed) {
    const why = `A ${name} needs ${needed} calls for an upper bound, and there are ${calls}. `;
    return moreRounds(cell, needed / calls, why);
  }
  if (estimate.low !== null && estimate.high !== null) return null;
  return { reason: 'The interval is open: too few calls, too many without a verdict, or a baseline that fell behind.' };
}

/** An interval narrows with the square root of the rounds. */
export function tooWide({ value, low, high }: Estimate, limit: number, cell: CellDigest): Partial<Shortfall> {
  if (value === null || low === null || high === null) return { reason: 'Too few rounds have the figure.' };
  const growth = ((value <= limit ? high - value : value - low) / (limit - value)) ** 2;
  if (growth <= LOAD_LIMITS.rounds) return moreRounds(cell, growth, '');
  return low > 0 && high > SCATTERED.times * low ? { reason: SCATTERED.reason, waivable: true } : TOO_CLOSE;
}

/** The fewest trials at which a rate's interval clears the limit, on either side. */
function trialsNeeded(rate: number, bound: Bound, limit: number, looks = 1): number | null {
  const settles = (trials: number): boolean => decide(wilson(rate, trials, looks), bound, limit) !== 'inconclusive';
  let [tooFew, enough] = [0, LOAD_LIMITS.calls as number];
  if (!settles(enough)) return null;
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (settles(middle)) enough = middle;
    else tooFew = middle;
  }
  return enough;
}

export function tooFewCalls(rate: number, limit: number, cell: CellDigest, calls: number): Partial<Shortfall> {
  const needed = trialsNeeded(rate, 'max', limit, cell.looks);
  return needed === null ? TOO_CLOSE : moreRounds(cell, needed / calls, `It needs ${needed} calls, and has ${calls}. `);
}

/** The interval of a difference narrows with the square root of the items, or faster. */
export function tooFewPairs(
  { value, low, high }: Estimate,
  limit: number,
  items: number,
  label: string,
  hint = '',
): Partial<Shortfall> {
  if (value === null || low === null || high === null)
    return { reason: `One side has no ${label} call with a verdict.` };
  const growth = ((value <= limit ? high - value : value - low) / (limit - value)) ** 2;
  if (!(items * growth <= LOAD_LIMITS.calls)) return TOO_CLOSE;
  const moreItems = Math.max(1, Math.ceil(items * growth) - items);
  const reason = `Up to about ${moreItems} more distinct ${label} items than these ${items}, on both sides, would settle it.${hint}`;
  return { reason, moreItems, waivable: true };
}

export function tooFewItems(
  rate: number,
  bound: Bound,
  limit: number,
  items: number,
  label: string,
): Partial<Shortfall> {
  const needed = trialsNeeded(rate, bound, limit);
  if (needed === null) return TOO_CLOSE;
  const moreItems = Math.max(1, needed - items);
  const reason = `About ${moreItems} more distinct ${label} items than these ${items} would settle it; more passes would not.`;
  return { reason, moreItems, waivable: true };
}
