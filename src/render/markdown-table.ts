import { printable } from '../base/printable.js';
import type { Warning } from '../base/warnings.js';
import type { Table } from './table.js';
import { warningLines } from './warning-lines.js';

const ENTITIES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;' };

/** Text that stays text in Markdown: no markup, HTML, link, mention or table break. */
export function markdownText(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]|~#$!]/g, '\\$&')
    .replace(/[<>&]/g, (character) => ENTITIES[character] ?? '')
    .replace(/:(?=\/\/)|(?<=www)\./gi, '\\$&&#8203;')
    .replace(/@(?=\w)/g, '@&#8203;')
    .replace(/^(\s*)([-+=])(?=\s|$)/, '$1\\$2');
}

export function markdownTable({ title, columns, rows, notes = [] }: Table, heading = '##'): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells
      .map((cell) =>
        cell
          .split('\n')
          .map((part) => markdownText(part.trim()))
          .join('<br>'),
      )
      .join(' | ')} |`;
  const grid = [line(columns), `|${' --- |'.repeat(columns.length)}`, ...rows.map(line)].join('\n');
  return [`${heading} ${markdownText(title)}`, grid, ...notes.map(markdownText)].join('\n\n');
}

export function markdownWarnings(warnings: readonly Warning[], heading = '##'): string {
  const lines = warningLines(warnings).map((line) => `- ${markdownText(line)}`);
  return lines.length > 0 ? `${heading} Warnings\n\n${lines.join('\n')}` : '';
}
