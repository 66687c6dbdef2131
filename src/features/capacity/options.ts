import { InputError } from '../../base/errors.js';
import { toFraction } from '../../base/units.js';
import type { MeasureOptions } from '../../product/measuring.js';
import { LOAD_LIMITS } from '../../scenario/load.js';
import type { Bounds } from '../../stats/rate-search.js';
import type { SearchEvent } from './events.js';

export const DEFAULT_HEADROOM = '30%';

export interface CapacityOptions extends MeasureOptions, Partial<Bounds> {
  /** Also gives the replicas for this many calls a second, with a share of each left unused: `'30%'` or 0.3. */
  plan?: { forRate: number; headroom?: string | number };
  /** The confirmation holds its rate for at least this long, without a break. */
  holdMs?: number;
}

/** The rates must be in range and, as far as they are given, in this order. */
function assertRising(rates: Record<string, number | undefined>): void {
  let below: [flag: string, rate: number] | undefined;
  for (const [flag, rate] of Object.entries(rates)) {
    if (rate === undefined) continue;
    if (!(typeof rate === 'number' && rate >= LOAD_LIMITS.minRate && rate <= LOAD_LIMITS.maxRate))
      throw new InputError(`${flag} needs calls a second, from ${LOAD_LIMITS.minRate} to 1,000,000; got ${rate}.`);
    if (below && below[1] > rate) throw new InputError(`${below.join(' ')} is above ${flag} ${rate}; lower it.`);
    below = [flag, rate];
  }
}

/** Refuses options that make no sense, and returns the replicas' plan with its headroom as a fraction. */
export function checkOptions({
  minRate,
  startRate,
  maxRate,
  plan,
  holdMs,
  maxTimeMs,
}: CapacityOptions): SearchEvent['plan'] {
  assertRising({ '--min-rate': minRate, '--rate': startRate, '--max-rate': maxRate });
  if (holdMs !== undefined && !(holdMs > 0 && Number.isFinite(holdMs)))
    throw new InputError('--hold needs a time above 0, such as 5m.');
  if (holdMs !== undefined && maxTimeMs !== undefined && holdMs >= maxTimeMs)
    throw new InputError('--hold leaves no time for the search within --max-time; raise that, or hold for less.');
  if (plan === undefined) return undefined;
  const { forRate } = plan;
  if (!(forRate > 0 && Number.isFinite(forRate))) throw new InputError('--plan-for needs calls a second, above 0.');
  const headroom = toFraction(plan.headroom ?? DEFAULT_HEADROOM, '--headroom');
  if (headroom === 1) throw new InputError('--headroom must be under 100%.');
  return { forRate, headroom };
}
