import { join } from 'node:path';
import { toJson } from '../base/json.js';
import { printable } from '../base/printable.js';
import type { Warning } from '../base/warnings.js';
import { paragraphs } from '../base/words.js';
import { markdownTable, markdownWarnings } from '../render/markdown-table.js';
import type { Table } from '../render/table.js';
import { terminalTable, terminalWarnings } from '../render/terminal-table.js';
import { createFolder, writeWhole } from '../store/folder.js';

export interface Sheet {
  /** The stem of its files. */
  name: string;
  title: string;
  tables: Table[];
  warnings?: Warning[];
}

/** For a result that is no run folder: writes its JSON and Markdown under `--out`, and returns what stdout gets. */
export function deliverSheet(result: unknown, sheet: Sheet, { out, json }: { out?: string; json?: boolean }): string {
  const { name, title, tables, warnings = [] } = sheet;
  if (out !== undefined) {
    const stem = join(createFolder(out, name), name);
    const sections = tables.map((table) => markdownTable(table));
    writeWhole(`${stem}.json`, toJson(result));
    writeWhole(`${stem}.md`, paragraphs([`# ${title}`, markdownWarnings(warnings), ...sections]));
    console.error(`Report: ${printable(stem)}.md`);
  }
  const shown = tables.filter(({ detail }) => !detail).map(terminalTable);
  return json ? toJson(result) : `\n${paragraphs([...shown, terminalWarnings(warnings)])}`;
}
