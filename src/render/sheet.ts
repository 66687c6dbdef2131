import { join } from 'node:path';
import { toJson } from '../base/json.js';
import type { Warning } from '../base/warnings.js';
import { paragraphs } from '../base/words.js';
import { createFolder, writeWhole } from '../store/folder.js';
import { markdownTable, markdownText, markdownWarnings } from './markdown-table.js';
import type { Table } from './table.js';
import { terminalTable, terminalWarnings, wrapped } from './terminal-table.js';

/** A result that is no run folder, laid out. */
export interface Sheet {
  /** The stem of its files. */
  name: string;
  title: string;
  tables: Table[];
  warnings?: Warning[];
  /** Its answer, in sentences: first in a file, and last on a terminal. */
  conclusion?: string[];
}

/** Writes the result's JSON and the sheet's Markdown into `out`, and returns the Markdown's path. */
export function writeSheet(
  result: unknown,
  { name, title, tables, warnings = [], conclusion = [] }: Sheet,
  out: string,
): string {
  const stem = join(createFolder(out, name), name);
  writeWhole(`${stem}.json`, toJson(result));
  writeWhole(
    `${stem}.md`,
    paragraphs([
      `# ${markdownText(title)}`,
      ...conclusion.map(markdownText),
      markdownWarnings(warnings),
      ...tables.map((table) => markdownTable(table)),
    ]),
  );
  return `${stem}.md`;
}

export function terminalSheet(
  { tables, warnings = [], conclusion = [] }: Sheet,
  maxRows = Number.POSITIVE_INFINITY,
): string {
  const shown = tables
    .filter(({ detail }) => !detail)
    .map(({ rows, notes = [], ...table }) => ({
      ...table,
      rows: rows.slice(0, maxRows),
      notes: rows.length > maxRows ? [`The first ${maxRows} rows; --out writes all.`, ...notes] : notes,
    }));
  return `\n${paragraphs([...shown.map(terminalTable), terminalWarnings(warnings), conclusion.map((sentence) => wrapped(sentence)).join('\n')])}`;
}
