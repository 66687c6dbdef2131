import { significant } from '../../base/format.js';
import { costPer1000Calls } from '../../figures/serving/cost.js';
import type { CellData } from '../../store/run.js';

/** A linear extrapolation from one replica: it assumes even balancing and nothing shared between replicas. */
export interface ReplicaPlan {
  basis: 'linear-extrapolation';
  forRate: number;
  /** The share of each replica's capacity that is left unused. */
  headroom: number;
  replicas: number;
  /** In the currency of the arm's `price`. Null without one, or when a priced part is not known. */
  costPerHour: number | null;
}

const SECONDS_PER_HOUR = 3600;

/** `cell` is the step that ran at the capacity. */
export function planReplicas(cell: CellData, forRate: number, headroom: number): ReplicaPlan {
  // The rounding keeps an exact fit, such as 2,100 ÷ (300 × 0.7), from asking for one more.
  const replicas = Math.ceil(significant(forRate / (cell.plan.rate * (1 - headroom)), 12));
  const { perHour, ...byToken } = cell.arm.price ?? {};
  const isByToken = Object.values(byToken).some((price) => price !== undefined);
  const tokenCost = isByToken ? costPer1000Calls({ ...cell, arm: { ...cell.arm, price: byToken } }, false) : 0;
  const costPerHour =
    tokenCost === null || (perHour === undefined && !isByToken)
      ? null
      : replicas * (perHour ?? 0) + (tokenCost / 1000) * forRate * SECONDS_PER_HOUR;
  return { basis: 'linear-extrapolation', forRate, headroom, replicas, costPerHour };
}
