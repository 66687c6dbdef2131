// Which of a cell's figures a brief speaks of, in its table and its answer alike.

import type { ErringTime } from '../figures/generator-error.js';
import { MEASURES, type Measure } from '../figures/measures.js';
import type { CellSummary } from '../figures/summary.js';
import { heldPercentiles, populationText, shownTraffic } from '../figures/traffic-times.js';
import { PERCENTILE_NAMES, type PercentileName, type Percentiles } from '../stats/estimate.js';
import { hasGeneratorError } from './generator-error.js';

/** What a feature adds to a cell's row. */
export interface RowAddition {
  /** Figures, by the heads of their columns. */
  columns?: Record<string, string>;
  /** Said once, below the table. */
  note?: string;
  /** Why the row must show no figures. */
  withheld?: string;
  /** What the answer must not leave out, to follow the arm's name. Of several, the largest is told. */
  lapse?: { size: number; words: string };
}

export interface RowExtension {
  /** What it adds to a cell's row in the terminal's one table. */
  briefRow?(cell: CellSummary): RowAddition | undefined;
}

export const additionsTo = (cell: CellSummary, features: readonly RowExtension[]): RowAddition[] =>
  features.flatMap((feature) => feature.briefRow?.(cell) ?? []);

/** The measure to decide by: behind a long generation, the total hides a guardrail's tail. */
export const leadingMeasure = ({ firstTokenMs, addedBasis }: CellSummary): Measure =>
  firstTokenMs && addedBasis !== 'whole-call' ? 'firstTokenMs' : 'latencyMs';

/** What it adds, or all of its time where it has no baseline. */
export const timesOf = (cell: CellSummary, measure = leadingMeasure(cell)): Percentiles | null =>
  cell[cell.addedBasis === 'baseline' ? MEASURES[measure].added : measure];

/** Traffic gets a row of its own where it is slower than the corpus by this share. */
const SLOWER_BY = 0.2;

/** The same in traffic, where that is slower, so that limits are held to it. */
export function slowerInTraffic(cell: CellSummary): { times: Percentiles; words: string } | undefined {
  const [own, traffic, key] = [timesOf(cell), shownTraffic(cell), MEASURES[leadingMeasure(cell)].added];
  const times = traffic?.[key];
  if (!own || !traffic || !times) return undefined;
  const held = heldPercentiles(own, traffic, key);
  const isSlower = PERCENTILE_NAMES.some(
    (name) => (held[name].value ?? 0) - (own[name].value ?? 0) > SLOWER_BY * Math.abs(own[name].value ?? 0),
  );
  return isSlower ? { times, words: populationText(traffic) } : undefined;
}

export const isDoubted = ({ objections, timeObjections, loadObjections }: CellSummary): boolean =>
  Boolean(objections?.length || timeObjections?.length || loadObjections?.length);

export function erringTime({ addedBasis }: CellSummary, measure: Measure): ErringTime {
  const erring = measure === 'tokenMs' ? 'latencyMs' : measure;
  return addedBasis === 'baseline' ? MEASURES[erring].added : erring;
}

/** The percentiles of which railgauge's own lateness is a notable part. */
export function lateIn(cell: CellSummary, measure = leadingMeasure(cell)): PercentileName[] {
  const isKnown = (name: PercentileName): boolean => timesOf(cell, measure)?.[name].value != null;
  return PERCENTILE_NAMES.filter((name) => isKnown(name) && hasGeneratorError(cell, name, erringTime(cell, measure)));
}
