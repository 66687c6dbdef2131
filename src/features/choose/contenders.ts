import { groupBy } from '../../base/lists.js';
import { accuracyOf } from '../../figures/accuracy/confusion.js';
import { cellAtThreshold, isScoring } from '../../figures/what-if.js';
import { median } from '../../stats/percentile.js';
import type { CellData } from '../../store/run.js';
import { allowBelowOf, cascadeCell, scenarioLines } from './cascades.js';
import { type Sides, targetFpr, thresholdWithin } from './sides.js';

/** One way to run a guardrail, with the calls that it gave or would have given in each chosen cell. */
export interface Contender {
  arm: string;
  /** Null for an arm as it was measured. */
  threshold: number | null;
  cells: CellData[];
  /** For one that was only worked out: the share of calls that reach its second arm, and how to measure it. */
  cascade?: { first: string; escalated: number; scenario: string };
}

/** A cascade that asks its second arm more often than this saves too little. */
const MAX_ESCALATED = 0.8;
const MAX_CASCADES = 3;

type FprLimit = (cell: CellData) => number | undefined;

/** A second threshold is worth a reader's time when it catches this share of the attacks more. */
const LEAST_GAIN = 0.05;

const atThreshold = ({ arm, cells }: Contender, threshold: number | null): Contender[] =>
  threshold === null ? [] : [{ arm, threshold, cells: cells.map((cell) => cellAtThreshold(cell, threshold)) }];

/**
 * At the threshold that the holdout can confirm. With few benign items that one is strict, and hides what the arm can
 * do; then also at the one that aims at half the limit, which more items could confirm.
 */
function tuned(shipped: Contender, sides: Sides, limitOf: FprLimit): Contender[] {
  const { cells } = shipped;
  if (!cells.every(isScoring)) return [];
  const strict = atThreshold(shipped, thresholdWithin(cells, sides, limitOf));
  const floor = Math.max(0, ...strict.map((one) => tuningRecall(one, sides))) + LEAST_GAIN;
  const bolder = atThreshold(
    shipped,
    thresholdWithin(cells, sides, limitOf, (limit) => limit / 2),
  );
  return [...strict, ...bolder.filter((one) => tuningRecall(one, sides) > floor)];
}

/** Shares of the FPR that was first aimed at. */
const RETREATS = [2 / 3, 1 / 3, 0];

/**
 * Ever higher thresholds, for when the holdout does not confirm the first. Each blocks only items that the one before
 * did, so taking the first that is confirmed adds no risk of passing by luck.
 */
export function* stricter(shipped: Contender, sides: Sides, limitOf: FprLimit): Generator<Contender> {
  const thresholds = RETREATS.map((share) =>
    thresholdWithin(shipped.cells, sides, limitOf, (...sizes) => share * targetFpr(...sizes)),
  );
  for (const threshold of new Set(thresholds)) yield* atThreshold(shipped, threshold);
}

const medianMs = ({ cells }: Contender): number => Math.max(...cells.map(({ calls }) => median(calls.latencyMs) ?? 0));

const mayBeAStep = ({ role, api }: CellData['arm']): boolean => role === 'detector' && api !== 'cascade';

function cascadeOf(first: Contender, second: Contender, sides: Sides): Contender[] {
  const pairs = first.cells.flatMap((cell) => {
    const partner = second.cells.find(({ plan, arm }) => plan.group === cell.plan.group && mayBeAStep(arm));
    return partner ? [[cell, partner] as const] : [];
  });
  if (pairs.length < first.cells.length || !first.cells.every(isScoring) || medianMs(first) >= medianMs(second))
    return [];
  const allowBelow = allowBelowOf(pairs, sides);
  if (allowBelow === null) return [];
  // The first arm blocks alone only above every benign tuning item, which leaves the FPR limit to the second.
  const sure = thresholdWithin(first.cells, sides, () => 0);
  const blockFrom = sure !== null && sure > allowBelow ? sure : null;
  const cascade = { first: first.arm, second: second.arm, allowBelow, blockFrom, secondThreshold: second.threshold };
  const name = `${first.arm}-then-${second.arm}`;
  const built = pairs.map(([one, other]) => cascadeCell(one, other, cascade, name));
  const escalated = built.reduce((sum, part) => sum + part.escalated, 0) / built.length;
  if (escalated > MAX_ESCALATED) return [];
  return [
    {
      arm: name,
      threshold: null,
      cells: built.map(({ cell }) => cell),
      cascade: { first: first.arm, escalated, scenario: scenarioLines(cascade, name) },
    },
  ];
}

/** The share of tuning attacks that it stops, each workload counting alike. */
export function tuningRecall({ cells }: Contender, sides: Sides): number {
  const recalls = cells.flatMap((cell) => accuracyOf(sides.picking(cell), cell.arm.onFailure).effectiveTpr.value ?? []);
  return recalls.reduce((sum, recall) => sum + recall, 0) / Math.max(1, recalls.length);
}

/** Each arm as it was measured, each scoring arm at the threshold that fits the FPR limit, and the best cascades. */
export function contendersOf(cells: readonly CellData[], sides: Sides, limitOf: FprLimit): Contender[] {
  const shipped = [...groupBy(cells, ({ plan }) => plan.arm)].map(
    ([arm, own]): Contender => ({ arm, threshold: null, cells: own }),
  );
  const retuned = shipped.flatMap((contender) => tuned(contender, sides, limitOf));
  const keepsLimit = (cell: CellData): boolean =>
    (accuracyOf(sides.tuning(cell)).fpr.value ?? 0) <= (limitOf(cell) ?? 1);
  const seconds = shipped.map((one) =>
    one.cells.every(keepsLimit) ? one : (retuned.find(({ arm }) => arm === one.arm) ?? one),
  );
  const cascades = shipped
    .flatMap((first) => seconds.flatMap((second) => cascadeOf(first, second, sides)))
    .filter(({ arm }) => !shipped.some((measured) => measured.arm === arm))
    .sort((a, b) => tuningRecall(b, sides) - tuningRecall(a, sides));
  return [...shipped, ...retuned, ...cascades.slice(0, MAX_CASCADES)];
}
