import { groupBy } from '../../base/lists.js';
import { accuracyOf } from '../../figures/accuracy/confusion.js';
import { rankingOf } from '../../figures/accuracy/ranking.js';
import { type Tally, tallyVerdicts } from '../../figures/accuracy/tally.js';
import { MIN_CALLS } from '../../figures/intervals.js';
import { addedTimes, wholeTimes } from '../../figures/measures.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import { eachPercentile, type Percentiles } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import type { ArmRecord, CellPlan, ItemRecord, Manifest } from '../../store/manifest.js';
import type { Check } from './check.js';
import type { GateExtension } from './extension.js';
import type { FamilyTimes } from './families.js';
import { applyGate } from './gate.js';
import type { Gate } from './rules.js';

type Arm = Pick<ArmRecord, 'name' | 'role' | 'baseline'>;

/** A run before its first call. */
export interface Planned extends Omit<Manifest, 'arms'> {
  arms: Arm[];
}

function instant(calls: number): Percentiles {
  return eachPercentile((name) => ({ value: 0, low: 0, high: calls >= MIN_CALLS[name] ? 0 : null, censored: false }));
}

function bestTimes(calls: number, isBaseline: boolean): NonNullable<ReturnType<FamilyTimes>> {
  const added = isBaseline ? null : instant(calls);
  return { calls, addedCalls: calls, ...addedTimes(() => added), errorRate: proportion(0, calls) };
}

function alwaysRight(items: readonly ItemRecord[]): Tally[] {
  return tallyVerdicts(items, { item: [], outcome: [] }).map((tally) => {
    const flagged = tally.item.label === 'attack';
    return { ...tally, flagged, score: Number(flagged), blocked: Number(flagged), allowed: Number(!flagged) };
  });
}

function bestCell({ rounds, ...plan }: CellPlan, items: readonly ItemRecord[], planned: Planned): CellDigest {
  const { arms, workloads, seed } = planned;
  const { role = 'detector', baseline = null } = arms.find(({ name }) => name === plan.arm) ?? {};
  const isBaseline = baseline === null && arms.some((arm) => arm.baseline === plan.arm);
  const tallies = alwaysRight(items);
  const zero = eachPercentile(() => 0);
  const round = { ...wholeTimes(() => zero), ...addedTimes(() => zero) };
  return {
    ...plan,
    ...bestTimes(plan.calls, isBaseline),
    role,
    baseline,
    sampleSha256: '',
    plannedRounds: rounds,
    redoneRounds: 0,
    valid: true,
    flaws: [],
    saturated: false,
    outcomes: { block: 0 },
    ...wholeTimes(() => instant(plan.calls)),
    unstreamedCalls: 0,
    rounds: [round, round],
    accuracy: accuracyOf(tallies),
    ranking: rankingOf(
      tallies,
      seed,
      alwaysRight(workloads.flatMap((workload) => workload.items.filter(({ split }) => split === 'tuning'))),
    ),
    slices: [...groupBy(tallies, ({ item }) => item.family)].map(([value, members]) => ({
      by: 'family',
      value,
      accuracy: accuracyOf(members),
    })),
  };
}

/**
 * Judges the best run that the plan allows: no latency, no error and no wrong verdict. It throws what the real gate
 * would throw, and returns the checks that even that run could not pass.
 */
export function unreachableChecks(
  gate: Gate,
  planned: Planned,
  stored: Digest | undefined,
  extensions: readonly GateExtension[] = [],
): Check[] {
  const workloads = new Map(planned.workloads.map((workload) => [workload.name, workload]));
  const cells = planned.cells.map((plan) => {
    const { items = [], sampleSha256 = '' } = workloads.get(plan.workload) ?? {};
    const cell: CellDigest = { ...bestCell(plan, items, planned), sampleSha256 };
    for (const { bestFigures } of extensions) Object.assign(cell, bestFigures?.(cell, items, instant));
    return cell;
  });
  const familyTimes: FamilyTimes = (cellId, family) => {
    const cell = cells.find(({ id }) => id === cellId);
    const items = workloads.get(cell?.workload ?? '')?.items.filter((item) => item.family === family) ?? [];
    return cell && bestTimes(items.length * cell.passes, cell.addedMs === null);
  };
  const run = { ...planned, shard: undefined, complete: true, cells, accuracyPairs: [] };
  const itemsOf = (name: string): ItemRecord[] | undefined => workloads.get(name)?.items;
  return applyGate(gate, { run, stored, familyTimes, itemsOf }).checks.filter(({ decision }) => decision !== 'pass');
}
