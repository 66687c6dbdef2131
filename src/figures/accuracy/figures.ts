import { everyTwo, groupBy } from '../../base/lists.js';
import type { CellData, Run } from '../../store/run.js';
import { type PairedAccuracy, pairedAccuracy } from './pairs.js';
import { type ScoreSheet, scoreSheet } from './sheet.js';
import { type Tally, talliesOf } from './tally.js';
import { trafficOf } from './traffic.js';

export type { Accuracy } from './confusion.js';
export type { ScoreSheet, Slice } from './sheet.js';
export { accuracyWarnings } from './warnings.js';

/** Two arms that took turns. */
export interface AccuracyPair extends PairedAccuracy {
  a: string;
  b: string;
  workload: string;
  rate: number;
  /** The ids of the two cells. */
  cells: [a: string, b: string];
}

/** One arm's verdicts at `rate` against its verdicts at the lowest rate. */
export interface RateStability extends Pick<PairedAccuracy, 'items' | 'kappa' | 'tprDifference' | 'fprDifference'> {
  arm: string;
  workload: string;
  cell: string;
  /** The rate that it is held against. */
  lowestRate: number;
  rate: number;
  /** The items whose majority verdict differs. */
  flips: number;
}

export interface RunAccuracy {
  /** The verdicts of every two arms that took turns, bare models aside. */
  accuracyPairs: AccuracyPair[];
  /** For an arm that ran at several rates: whether its verdicts changed with the rate. */
  rateStability: RateStability[];
}

/** The same arm on other workloads of the same kind: one tally an item, from the nearest rate. */
function talliesElsewhere(cell: CellData, run: Run): Tally[] {
  if (!cell.workload.items.some(({ split, variant }) => split === 'holdout' || variant !== undefined)) return [];
  const distance = ({ plan }: CellData): number => Math.abs(plan.rate - cell.plan.rate);
  const others = run.cells
    .filter(({ plan }) => plan.arm === cell.plan.arm && plan.fault === cell.plan.fault)
    .filter(({ workload }) => workload.name !== cell.workload.name)
    .filter(({ workload }) => workload.rag?.tokens === cell.workload.rag?.tokens)
    .sort((a, b) => distance(b) - distance(a));
  return [...new Map(others.flatMap(talliesOf).map((tally) => [tally.item.id, tally])).values()];
}

export function accuracyFigures(cell: CellData, run: Run): ScoreSheet {
  return scoreSheet(talliesOf(cell), {
    seed: run.manifest.seed,
    traffic: trafficOf(run.manifest.scenario),
    onFailure: cell.arm.onFailure,
    nominalTokens: cell.workload.rag?.tokens,
    elsewhere: talliesElsewhere(cell, run),
  });
}

function pairsOf(cells: readonly CellData[]): AccuracyPair[] {
  return [...groupBy(cells, ({ plan }) => plan.group).values()].flatMap(everyTwo).map(([a, b]) => ({
    a: a.plan.arm,
    b: b.plan.arm,
    workload: a.plan.workload,
    rate: a.plan.rate,
    cells: [a.plan.id, b.plan.id],
    ...pairedAccuracy(a, b),
  }));
}

function stabilityBetweenRates(cells: readonly CellData[]): RateStability[] {
  const alike = groupBy(cells, ({ plan }) => JSON.stringify([plan.arm, plan.workload, plan.cache, plan.fault]));
  return [...alike.values()].flatMap((series) => {
    const lowest = series.reduce((least, cell) => (cell.plan.rate < least.plan.rate ? cell : least));
    return series
      .filter(({ plan }) => plan.rate > lowest.plan.rate)
      .map((cell) => {
        const { items, disagreements, kappa, tprDifference, fprDifference } = pairedAccuracy(lowest, cell);
        const { arm, workload, id, rate } = cell.plan;
        const where = { arm, workload, cell: id, lowestRate: lowest.plan.rate, rate };
        return { ...where, items, flips: disagreements.length, kappa, tprDifference, fprDifference };
      });
  });
}

/** The figures that span cells. A bare model gives no verdicts of its own, so it has none. */
export function runAccuracyFigures(run: Run): RunAccuracy {
  const guarded = run.cells.filter(({ arm }) => arm.role !== 'model');
  return { accuracyPairs: pairsOf(guarded), rateStability: stabilityBetweenRates(guarded) };
}
