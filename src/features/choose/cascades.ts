import { stringify } from 'yaml';
import { roundMs } from '../../base/units.js';
import { isAttack } from '../../figures/accuracy/tally.js';
import { partnerRows } from '../../figures/latency.js';
import { nearestRank } from '../../stats/percentile.js';
import { ALLOW, BLOCK, hasVerdict, TIMEOUT } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';
import { between, type Sides, scoresOf } from './sides.js';

/** Two arms in turn. The first decides alone when its score is below `allowBelow`, or at `blockFrom` or above. */
export interface Cascade {
  first: string;
  second: string;
  allowBelow: number;
  blockFrom: number | null;
  /** The second arm's threshold, when it is not as shipped. */
  secondThreshold: number | null;
}

/** Of the attacks that the second arm catches, the share that the first may let through unasked. */
const LOST_SHARE = 0.01;

/** The score below which the first arm's allow loses almost none of the tuning attacks that the second catches. */
export function allowBelowOf(
  pairs: readonly (readonly [first: CellData, second: CellData])[],
  sides: Sides,
): number | null {
  const needed = pairs.flatMap(([first, second]) => {
    const caught = new Set(
      sides.tuning(second).flatMap((tally) => (isAttack(tally) && tally.flagged ? tally.item.id : [])),
    );
    return (
      nearestRank(
        Float64Array.from(scoresOf(sides.tuning(first).filter(({ item }) => caught.has(item.id)))).sort(),
        LOST_SHARE,
      ) ?? []
    );
  });
  const lowest = Math.min(...needed);
  const below = scoresOf(pairs.flatMap(([first]) => sides.tuning(first))).reduce(
    (most, score) => (score < lowest && score > most ? score : most),
    -Infinity,
  );
  return needed.length === 0 || below === -Infinity ? null : between(below, lowest);
}

/**
 * The cell that the cascade would have given, from the same calls of its two arms. The second arm was timed under the
 * whole load, of which a cascade sends it only a part. A call that either arm failed counts as failed.
 */
export function cascadeCell(
  first: CellData,
  second: CellData,
  cascade: Cascade,
  name: string,
): { cell: CellData; escalated: number } {
  const partners = partnerRows(first.calls, second.calls);
  const scores = first.calls.numbers('score');
  const outcome = first.calls.outcome.slice();
  const latencyMs = first.calls.latencyMs.slice();
  let escalated = 0;
  for (const [row, partner] of partners.entries()) {
    const score = scores?.[row] ?? Number.NaN;
    if (!hasVerdict(outcome[row])) continue;
    if (score < cascade.allowBelow) outcome[row] = ALLOW;
    else if (score >= (cascade.blockFrom ?? Infinity)) outcome[row] = BLOCK;
    else {
      escalated++;
      outcome[row] = second.calls.outcome[partner] ?? TIMEOUT;
      latencyMs[row] = roundMs((latencyMs[row] ?? 0) + (second.calls.latencyMs[partner] ?? first.plan.timeoutMs));
    }
  }
  const plan = { ...first.plan, arm: name, id: `${name}/${first.plan.group}` };
  const cell = { ...first, plan, arm: { ...first.arm, name }, calls: first.calls.with({ outcome, latencyMs }) };
  return { cell, escalated: escalated / partners.length };
}

/** The arm to add to the scenario, to measure the cascade live. */
export function scenarioLines(
  { first, second, allowBelow, blockFrom, secondThreshold }: Cascade,
  name: string,
): string {
  const steps = [{ arm: first, allowBelow, ...(blockFrom !== null && { blockFrom }) }, { arm: second }];
  const list = stringify(steps, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
  const threshold =
    secondThreshold === null
      ? ''
      : `\n  # Also give ${JSON.stringify(second)} the line "threshold: ${secondThreshold}".`;
  return `- name: ${JSON.stringify(name)}\n  cascade: ${list}${threshold}`;
}
