import { join } from 'node:path';
import { toJson } from '../base/json.js';
import type { Warning } from '../base/warnings.js';
import { paragraphs } from '../base/words.js';
import { createFolder, writeWhole } from '../store/folder.js';
import { markdownTable, markdownWarnings } from './markdown-table.js';
import type { Table } from './table.js';
import { terminalTable, terminalWarnings } from './terminal-table.js';

/** A result that is no run folder, laid out. */
export interface Sheet {
  /** The stem of its files. */
  name: string;
  title: string;
  tables: Table[];
  warnings?: Warning[];
}

/** Writes the result's JSON and the sheet's Markdown into `out`, and returns the Markdown's path. */
export function writeSheet(result: unknown, { name, title, tables, warnings = [] }: Sheet, out: string): string {
  const stem = join(createFolder(out, name), name);
  writeWhole(`${stem}.json`, toJson(result));
  writeWhole(
    `${stem}.md`,
    paragraphs([`# ${title}`, markdownWarnings(warnings), ...tables.map((table) => markdownTable(table))]),
  );
  return `${stem}.md`;
}

export function terminalSheet({ tables, warnings = [] }: Sheet, maxRows = Number.POSITIVE_INFINITY): string {
  const shown = tables
    .filter(({ detail }) => !detail)
    .map(({ rows, notes = [], ...table }) => ({
      ...table,
      rows: rows.slice(0, maxRows),
      notes: rows.length > maxRows ? [`The first ${maxRows} rows; --out writes all.`, ...notes] : notes,
    }));
  return `\n${paragraphs([...shown.map(terminalTable), terminalWarnings(warnings)])}`;
}
