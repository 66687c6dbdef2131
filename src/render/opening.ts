import type { ScoreSheet } from '../figures/accuracy/sheet.js';
import type { FiguresExtension, Summary } from '../figures/summary.js';
import type { PercentileName } from '../stats/estimate.js';
import type { Run } from '../store/run.js';
import type { Table } from './table.js';
import type { ReportExtension } from './tables.js';

export type ReportFeatures = readonly (FiguresExtension & ReportExtension)[];

/** The run whose page is being made. */
export interface Occasion {
  run: Run;
  summary: Summary;
  /** Its own folder, for what a feature stored there. Absent when the figures are not those that were measured. */
  folder?: string;
}

/** A column of the score sheet. */
export interface Column {
  arm: string;
  /** The threshold, and how it stands against the budget. */
  remarks: string[];
  chosen?: boolean;
  /** The limits that it is beyond, each with the figure that was held to it. */
  breaks?: readonly { cell: string; metric: string; value: number | null }[];
  /** By cell id: accuracy that replaces what was measured, as at another threshold. */
  rated?: ReadonlyMap<string, Pick<ScoreSheet, 'accuracy' | 'slices' | 'atTraffic'>>;
}

/** What a feature says at the top of a run's page. */
export interface Opening {
  /** A `result` comes before `advice`, and either takes the place of the usual finding. A `premise` is set under it. */
  kind: 'result' | 'advice' | 'premise';
  claims: string[];
  /** In smaller type. */
  details?: string[];
  /** It is bad news, or no answer. */
  adverse?: boolean;
  /** The evidence, which is the page's first section. */
  tables?: Table[];
  /** In the order of the score sheet. */
  columns?: Column[];
  /** The one that the user's limit is on. */
  percentile?: PercentileName;
  /** The command that repeats the run, where its scenario cannot. */
  repeat?: string;
}

const ORDER: readonly Opening['kind'][] = ['result', 'advice', 'premise'];

export async function openingsOf(occasion: Occasion, features: ReportFeatures): Promise<Opening[]> {
  const openings = await Promise.all(features.map((feature) => feature.opening?.(occasion, features)));
  return openings.flatMap((opening) => opening ?? []).sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}
