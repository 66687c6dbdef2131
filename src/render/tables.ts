import type { CellSummary, Summary } from '../figures/summary.js';
import { accuracyTables } from './accuracy-tables.js';
import type { CsvField } from './csv.js';
import type { PagePlan, SectionPlan } from './html/run.js';
import type { Occasion, Opening, ReportFeatures } from './opening.js';
import { generatorTable, outcomeTable, scorecards } from './scorecard.js';
import { servingTables } from './serving-tables.js';
import type { Table } from './table.js';
import type { RowExtension } from './terminal-cell.js';

/** What a feature adds to the reports of a run. */
export interface ReportExtension extends RowExtension {
  /** These come before the scorecards. */
  tables?(summary: Summary): Table[];
  /** Further columns of cells.csv, named by their paths in summary.json. */
  csvColumns?(cell: CellSummary): [name: string, field: CsvField][];
  /** What it has to say at the top of a run's page, if anything. */
  opening?(occasion: Occasion, features: ReportFeatures): Promise<Opening | undefined>;
  /** Charts that join the section of a run's page with that title. */
  section?(): Promise<{ default: SectionPlan }>;
  /** The page of each kind of run that it makes. Charts are slow to load, so this is loaded only then. */
  pages?: Partial<Record<Summary['kind'], () => Promise<{ default: PagePlan }>>>;
}

const hasRows = ({ rows }: Table): boolean => rows.length > 0;

export function featureTables(summary: Summary, features: readonly ReportExtension[]): Table[] {
  return features.flatMap((feature) => feature.tables?.(summary) ?? []).filter(hasRows);
}

/** What a report opens with: the features' tables, and the scorecards that none of them stands for. */
export function leadingTables(
  summary: Summary,
  features: readonly ReportExtension[],
): { tables: Table[]; cards: Table[] } {
  const found = featureTables(summary, features);
  const replaced = new Set(found.flatMap(({ standsFor = [] }) => standsFor));
  const cards = scorecards({ ...summary, cells: summary.cells.filter(({ group }) => !replaced.has(group)) });
  return {
    tables: found.filter(({ standsFor }) => !standsFor),
    cards: [...found.filter(({ standsFor }) => standsFor), ...cards],
  };
}

const inSection = (section: string, tables: readonly Table[]): Table[] =>
  tables.map((table) => ({ section, ...table }));

/** Everything after the scorecards. A run that was made to find something else keeps these off the terminal. */
export function furtherTables(summary: Summary): Table[] {
  return [
    ...inSection('Accuracy', accuracyTables(summary)),
    ...inSection('Where the time goes', servingTables(summary)),
    ...inSection('Latency', [outcomeTable(summary)]),
    ...inSection('Generator health', [generatorTable(summary)]),
  ]
    .filter(hasRows)
    .map((table) => (summary.kind === 'run' ? table : { ...table, detail: true }));
}
