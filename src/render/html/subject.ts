import { callRate } from '../../base/format.js';
import { listed } from '../../base/words.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import type { PercentileName } from '../../stats/estimate.js';
import type { CellData, Run } from '../../store/run.js';
import { groupsOf } from '../scorecard.js';
import { type Look, lookOf } from './charts/look.js';

/** A cell's figures beside the calls that they came from. */
export interface Cell extends CellSummary {
  data: CellData;
  /** The same for an arm throughout a page. */
  look: Look;
}

/** What the charts of a run are drawn from. */
export interface Subject {
  run: Run;
  summary: Summary;
  /** Those that have calls. */
  cells: Cell[];
  /** The cells that took turns under a steady load. */
  groups: Cell[][];
  /** The percentile that the user's limit is on. */
  percentile?: PercentileName;
}

/** A bare model or a baseline judges nothing, so it has no recall and adds no latency. */
export const isGuardrail = ({ role, addedBasis }: CellSummary): boolean => role !== 'model' && addedBasis !== null;

/** Only these are set against one another. */
export const isComparable = (cell: CellSummary): boolean => cell.valid && isGuardrail(cell);

export const isSound = ({ valid, saturated }: CellSummary): boolean => valid && !saturated;

export function invalidNote(cells: readonly CellSummary[], lead = 'Not valid'): string {
  const invalid = cells.filter(({ valid }) => !valid);
  return invalid.length > 0 ? ` ${lead}: ${listed(idsOf(invalid))}.` : '';
}

export function stateOf({ valid, saturated }: CellSummary): string {
  return valid ? (saturated ? ' (saturated)' : '') : ' (not valid)';
}

/** A cell's look, labelled with its state. */
export function lookIn(cell: Cell): Look {
  return { ...cell.look, label: `${cell.arm}${cell.addedBasis === null ? ' (baseline)' : ''}${stateOf(cell)}` };
}

export function placeOf({ workload, rate, group, inFlight, mostSteps }: CellSummary): string {
  return `${workload} at ${callRate(rate, mostSteps ? 'task' : 'call')}${group.includes(`/cap${inFlight.cap}`) ? `, cap ${inFlight.cap}` : ''}`;
}

/** What a pair of charts shows: the median, and the user's own tail. */
export const chartedPercentiles = ({ percentile = 'p99' }: Subject): PercentileName[] => [
  'p50',
  percentile === 'p50' ? 'p99' : percentile,
];

export const idsOf = (cells: readonly CellSummary[]): string[] => cells.map(({ id }) => id);

export function subjectOf(run: Run, summary: Summary, isSteady: (cell: CellSummary) => boolean): Subject {
  const dataOf = new Map(run.cells.map((data) => [data.plan.id, data]));
  const arms = summary.arms.map(({ name }) => name);
  const cells = summary.cells.flatMap((cell): Cell[] => {
    const data = dataOf.get(cell.id);
    return data && cell.calls > 0 ? [{ ...cell, data, look: lookOf(arms.indexOf(cell.arm), cell.arm) }] : [];
  });
  return { run, summary, cells, groups: groupsOf(cells.filter(isSteady)) as Cell[][] };
}
