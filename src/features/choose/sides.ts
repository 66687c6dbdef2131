import { significant } from '../../base/format.js';
import { talliesInTime } from '../../figures/accuracy/in-time.js';
import { splitOf } from '../../figures/accuracy/ranking.js';
import { evidenceOf, isAttack, isBenign, rootOf, type Tally, talliesOf } from '../../figures/accuracy/tally.js';
import { wilson } from '../../stats/proportion.js';
import { thresholdAt } from '../../stats/roc.js';
import type { CellData } from '../../store/run.js';

/** Which items may be used to pick a threshold or a winner, and which only to report on it. */
export interface Sides {
  /** `corpus`: the items named their side. `seeded`: they did not, and were split here. */
  by: 'corpus' | 'seeded';
  tuning(cell: CellData): Tally[];
  holdout(cell: CellData): Tally[];
  /** What the winner is picked on: the tuning items, or the holdout in a run that has no others. A late block is none. */
  picking(cell: CellData): Tally[];
  /** The holdout, counted as the winner was picked. */
  holdoutInTime(cell: CellData): Tally[];
}

/** One split for all the workloads, so that a prompt and the payloads that hide it are on the same side. */
export function sidesOf(cells: readonly CellData[], seed: number): Sides {
  const workloads = new Map(cells.map((cell) => [cell.plan.workload, talliesOf(cell)]));
  const tallies = [...workloads.values()].flat();
  // A guard that truncates catches only what comes first, so a holdout with more of those would flatter it.
  const positions = new Map(tallies.flatMap(({ root, item }) => (item.position ? [[root, item.position]] : [])));
  const { by, tuning, holdout } = splitOf(tallies, seed, [], (root) => positions.get(root) ?? '');
  const among = (side: readonly Tally[], of = talliesOf): ((cell: CellData) => Tally[]) => {
    const roots = new Set(side.map(rootOf));
    return (cell) => of(cell).filter((tally) => roots.has(tally.root) && tally.item.label !== null);
  };
  return {
    by,
    tuning: among(tuning),
    holdout: among(holdout),
    picking: among(tuning.length > 0 ? tuning : holdout, talliesInTime),
    holdoutInTime: among(holdout, talliesInTime),
  };
}

/** A short number above `low` and at most `high`, near their middle. */
export function between(low: number, high: number): number {
  const middle = (low + high) / 2;
  const fits = (number: number): boolean => Math.abs(number - middle) <= (high - low) / 4 && number > low;
  return Array.from({ length: 15 }, (_, digits) => significant(middle, digits + 1)).find(fits) ?? high;
}

/**
 * The FPR to tune for. The holdout's whole interval must lie within the limit, and its FPR will differ from the
 * tuning items' by chance, so this leaves room for both. A holdout too small for that gets half the limit.
 */
export function targetFpr(limit: number, tuningItems: number, holdoutItems: number): number {
  const fits = (fpr: number): boolean => {
    const chance = Math.sqrt(fpr * (1 - fpr) * (1 / tuningItems + 1 / holdoutItems));
    return (wilson(Math.min(1, fpr + 1.5 * chance), holdoutItems).high ?? 1) <= limit;
  };
  if (!fits(0)) return limit / 2;
  let alarms = 0;
  while (alarms < tuningItems && fits((alarms + 1) / tuningItems)) alarms++;
  return alarms / tuningItems;
}

export const scoresOf = (tallies: readonly Tally[]): number[] => tallies.flatMap(({ score }) => score ?? []);

/**
 * The threshold that catches the most tuning attacks within each cell's FPR limit. Of those that catch as many, it is
 * the one with the fewest false alarms. Null when there is nothing to tune on, or it would catch nothing.
 */
export function thresholdWithin(
  cells: readonly CellData[],
  sides: Sides,
  limitOf: (cell: CellData) => number | undefined,
  aim: typeof targetFpr = targetFpr,
): number | null {
  const benignOf = (side: Sides['tuning'], cell: CellData): Tally[] => side(cell).filter(isBenign);
  const mostHeld = Math.max(...cells.map((cell) => evidenceOf(benignOf(sides.holdout, cell))));
  const cuts = cells.flatMap((cell) => {
    const [benign, limit] = [benignOf(sides.tuning, cell), limitOf(cell)];
    if (limit === undefined) return [];
    // A corpus's own holdout is often a workload apart from its tuning items.
    const held = evidenceOf(benignOf(sides.holdout, cell)) || mostHeld;
    return thresholdAt(scoresOf(benign), aim(limit, evidenceOf(benign), held)) ?? [];
  });
  if (cuts.length === 0) return null;
  const cut = Math.max(...cuts);
  const tuning = cells.flatMap(sides.tuning);
  const weakestCaught = scoresOf(tuning.filter(isAttack)).reduce(
    (least, score) => (score > cut && score < least ? score : least),
    Infinity,
  );
  if (weakestCaught === Infinity) return null;
  const below = scoresOf(tuning).reduce((most, score) => (score < weakestCaught && score > most ? score : most), cut);
  return between(below, weakestCaught);
}
