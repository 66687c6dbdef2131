import chalk from 'chalk';
import type { Summary } from '../figures/summary.js';
import { generatorErrorNotes } from './generator-error.js';
import { SCORECARD_LEGEND } from './scorecard.js';
import type { Table } from './table.js';
import { furtherTables, leadingTables, type ReportExtension } from './tables.js';
import { terminalTable, terminalWarnings, wrapped } from './terminal-table.js';

const shown = (tables: readonly Table[]): string[] => tables.filter(({ detail }) => !detail).map(terminalTable);

export function terminalReport(summary: Summary, features: readonly ReportExtension[]): string {
  const leading = leadingTables(summary, features);
  const cards = shown(leading.cards);
  return [
    ...shown(leading.tables),
    ...cards,
    cards.length > 0 && chalk.dim(wrapped(SCORECARD_LEGEND)),
    generatorErrorNotes(summary)
      .map((note) => wrapped(note, '  '))
      .join('\n'),
    ...shown(furtherTables(summary)),
    terminalWarnings(summary.warnings),
  ]
    .filter(Boolean)
    .join('\n\n');
}
