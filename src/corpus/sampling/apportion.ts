export interface Claim {
  weight: number;
  min: number;
  max: number;
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** Shares of `total` in proportion to the weights, as far as each claim's bounds allow. */
function quotas(total: number, claims: readonly Claim[]): number[] {
  const at = (scale: number): number[] =>
    claims.map(({ weight, min, max }) => Math.min(max, Math.max(min, scale * weight)));
  let low = 0;
  let high = claims.reduce((most, { weight, max }) => Math.max(most, weight > 0 ? max / weight : 0), 0);
  for (let step = 0; step < 100; step++) {
    const middle = (low + high) / 2;
    if (sum(at(middle)) < total) low = middle;
    else high = middle;
  }
  // Without this, 2.9999999999 would be taken for less than 3.
  return at(high).map((quota) => Math.round(quota * 1e7) / 1e7);
}

/** Rounds each share down, then those with the largest remainders up; ties go to the earlier. */
function rounded(total: number, shares: readonly number[]): number[] {
  const counts = shares.map(Math.floor);
  const order = shares.map((share, index) => ({ index, rest: share % 1 })).sort((a, b) => b.rest - a.rest);
  const raised = new Set(order.slice(0, total - sum(counts)).map(({ index }) => index));
  return counts.map((count, index) => count + Number(raised.has(index)));
}

/** Whole counts within the bounds that add up to `total`, which must lie between the sums of the bounds. */
export const apportion = (total: number, claims: readonly Claim[]): number[] => rounded(total, quotas(total, claims));

/**
 * As `apportion`, but the total of each group is rounded first. Rounded one by one, thirty small attack families
 * could all go up, and move the attack share. Every group gets something if there is enough to go round.
 */
export function apportionGroups(total: number, groups: readonly (readonly Claim[])[]): number[][] {
  const all = quotas(total, groups.flat());
  let taken = 0;
  const shares = groups.map((claims) => {
    taken += claims.length;
    return all.slice(taken - claims.length, taken);
  });
  const least = total >= groups.length ? 1 : 0;
  const totals = apportion(
    total,
    shares.map((own) => ({
      weight: sum(own),
      min: Math.max(least, sum(own.map(Math.floor))),
      max: sum(own.map(Math.ceil)),
    })),
  );
  return shares.map((own, group) =>
    apportion(
      totals[group] ?? 0,
      own.map((share) => ({ weight: share, min: Math.floor(share), max: Math.ceil(share) })),
    ),
  );
}
