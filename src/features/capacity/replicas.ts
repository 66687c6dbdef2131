import { significant } from '../../base/format.js';
import { costPer1000Calls } from '../../figures/serving/cost.js';
import type { CellData } from '../../store/run.js';

/** A linear extrapolation from one replica: it assumes even balancing and nothing shared between replicas. */
export interface ReplicaPlan {
  /** How it was worked out. */
  basis: 'linear-extrapolation';
  /** The calls a second to plan for. */
  forRate: number;
  /** The share of each replica's capacity that is left unused. */
  headroom: number;
  /** `forRate ÷ (rate × (1 − headroom))`, rounded up. A baseline's replicas are not in it. */
  replicas: number;
  /** Its `high` is `replicas`. Its `low` has the top of the estimate's interval in place of `rate`, or is null. */
  replicasRange: { low: number | null; high: number };
  /**
   * `replicas` at the arm's `price.perHour`, plus any token prices at `forRate`. Null without a price, or when a priced
   * part is not known.
   */
  costPerHour: number | null;
}

const SECONDS_PER_HOUR = 3600;

/** `cell` is the step that ran at the safe rate, and `highRate` the most that the capacity may be. */
export function planReplicas(
  cell: CellData,
  forRate: number,
  headroom: number,
  highRate: number | null = null,
): ReplicaPlan {
  // The rounding keeps an exact fit, such as 2,100 ÷ (300 × 0.7), from asking for one more.
  const neededAt = (rate: number): number => Math.ceil(significant(forRate / (rate * (1 - headroom)), 12));
  const replicas = neededAt(cell.plan.rate);
  const replicasRange = { low: highRate === null ? null : Math.min(replicas, neededAt(highRate)), high: replicas };
  const { perHour, ...byToken } = cell.arm.price ?? {};
  const isByToken = Object.values(byToken).some((price) => price !== undefined);
  const tokenCost = isByToken ? costPer1000Calls({ ...cell, arm: { ...cell.arm, price: byToken } }, false) : 0;
  const costPerHour =
    tokenCost === null || (perHour === undefined && !isByToken)
      ? null
      : replicas * (perHour ?? 0) + (tokenCost / 1000) * forRate * SECONDS_PER_HOUR;
  return { basis: 'linear-extrapolation', forRate, headroom, replicas, replicasRange, costPerHour };
}
