import { capacityTables } from '../features/capacity/tables.js';
import { faultTables } from '../features/faults/tables.js';
import type { Summary } from '../figures/summary.js';
import { accuracyTables } from './accuracy-tables.js';
import { generatorTable, outcomeTable } from './scorecard.js';
import { servingTables } from './serving-tables.js';
import type { Table } from './table.js';

/** What a `faults` or `capacity` run was made to find; these come before the scorecards. */
export function findingTables(summary: Summary): Table[] {
  return [...faultTables(summary), ...capacityTables(summary)].filter(({ rows }) => rows.length > 0);
}

/** Everything after the scorecards. */
export function furtherTables(summary: Summary): Table[] {
  return [...accuracyTables(summary), ...servingTables(summary), outcomeTable(summary), generatorTable(summary)]
    .filter(({ rows }) => rows.length > 0)
    .map((table) => (summary.kind === 'run' ? table : { ...table, detail: true }));
}
