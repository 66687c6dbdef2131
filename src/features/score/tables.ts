import {
  disagreementsTable,
  pairsTable,
  rankingTable,
  ratesTable,
  sliceTable,
  trafficTable,
} from '../../render/accuracy-sheet.js';
import { countsTable, passesTable, variantsTable } from '../../render/accuracy-tables.js';
import type { Sheet } from '../../render/sheet.js';
import type { Table } from '../../render/table.js';
import type { Scores } from './score.js';

/** The tables of `score`. */
export function scoreTables({ results, pairs }: Scores): Table[] {
  const what = 'file';
  const hasFailures = results.some(
    ({ accuracy: it }) => it.effectiveTpr.value !== it.tpr.value || it.effectiveFpr.value !== it.fpr.value,
  );
  return [
    ratesTable(results, what),
    { ...countsTable(results, what), detail: !hasFailures },
    trafficTable(results, what),
    { ...rankingTable(results, what), detail: false },
    sliceTable(results, what, 'family'),
    sliceTable(results, what, 'source'),
    variantsTable(results, what),
    passesTable(results, what),
    pairsTable(pairs),
    disagreementsTable(pairs),
  ].filter(({ rows }) => rows.length > 0);
}

export const scoreSheetOf = (scores: Scores): Sheet => ({
  name: 'score',
  title: 'Score sheet',
  tables: scoreTables(scores),
  warnings: scores.warnings,
});
