import chalk from 'chalk';
import CliTable from 'cli-table3';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { inertInLogs, printable, printableLines } from '../base/printable.js';
import type { Warning } from '../base/warnings.js';
import type { Table } from './table.js';
import { warningLines } from './warning-lines.js';

export const WIDTH = Math.min(100, Math.max(60, process.stdout.columns || Number(process.env.COLUMNS) || 100));
const GAP = 2;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const NO_BORDERS = { ...Object.fromEntries(BORDERS.split(' ').map((part) => [part, ''])), middle: ' '.repeat(GAP) };
const FIGURE = /^([-+≥≤<>–?~(]|\d|$|mean )/;

/** Wraps text to the terminal, with `indent` before every line but the first. */
export function wrapped(text: string, indent = ''): string {
  // Measuring widths loads Unicode tables, which would delay the start of a run by a tenth of a second.
  if (text.length <= WIDTH - indent.length && /^[ -~]*$/.test(text)) return inertInLogs(text.trim());
  return inertInLogs(wrapAnsi(printable(text), WIDTH - indent.length, { hard: true }).replaceAll('\n', `\n${indent}`));
}

/** Narrows the widest columns until all fit: first at spaces, and then, in names rather than figures, within words. */
function fitted(columns: readonly string[][], isFigures: readonly boolean[]): number[] {
  const widest = (separator: RegExp): number[] =>
    columns.map((cells) =>
      cells.flatMap((cell) => cell.split(separator)).reduce((most, part) => Math.max(most, stringWidth(part)), 1),
    );
  const widths = widest(/\n/);
  const words = widest(/\s+(?=\S)/);
  const room = WIDTH - GAP * (columns.length - 1);
  for (const floors of [
    words.map((word) => Math.min(word, 30)),
    words.map((word, at) => (isFigures[at] ? word : 6)),
    words.map(() => 3),
  ]) {
    while (widths.reduce((sum, width) => sum + width) > room) {
      const slack = widths.map((width, at) => (width > (floors[at] ?? 0) ? width : 0));
      const at = slack.indexOf(Math.max(...slack));
      if (!slack[at]) break;
      widths[at] = (widths[at] ?? 0) - 1;
    }
  }
  return widths;
}

/** Each row's first cell as it is, and the others as a YAML comment below it. */
function verbatim({ title, columns, rows }: Table): string {
  const lines = rows.flatMap(([text = '', ...rest]) => [
    printableLines(text),
    ...rest.map((cell, at) => chalk.dim(printable(`  # ${columns[at + 1]}: ${cell}`))),
  ]);
  return [chalk.bold(wrapped(title)), inertInLogs(lines.join('\n'))].join('\n');
}

/** A table within 100 columns. Figures are right-aligned, and the later lines of one are dimmed. */
export function terminalTable(table: Table): string {
  if (table.verbatim) return verbatim(table);
  const [head = [], ...body] = [table.columns, ...table.rows].map((row) =>
    row.map((cell) => printableLines(cell.slice(0, 1000))),
  );
  const columns = head.map((name, at) => [name, ...body.map((row) => row[at] ?? '')]);
  const isFigures = columns.map(([, ...cells], at) => at > 0 && cells.every((cell) => FIGURE.test(cell)));
  const widths = fitted(columns, isFigures);
  const linesOf = (text: string, at: number): string[] =>
    text
      .split('\n')
      .map((line) => (stringWidth(line) <= (widths[at] ?? 0) ? line : wrapAnsi(line, widths[at] ?? 0, { hard: true })));
  const layout = new CliTable({
    chars: NO_BORDERS,
    style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [] },
    colAligns: isFigures.map((figures) => (figures ? 'right' : 'left')),
  });
  layout.push(head.map((name, at) => chalk.cyan(linesOf(name, at).join('\n'))));
  for (const [place, row] of body.entries()) {
    const first = table.flagged?.includes(place) ? chalk.red : String;
    layout.push(
      row.map((cell, at) =>
        linesOf(cell, at)
          .map((line, index) => (index > 0 ? chalk.dim(line) : first(line)))
          .join('\n'),
      ),
    );
  }
  const notes = (table.notes ?? []).map((note) => chalk.dim(wrapped(note)));
  const grid = inertInLogs(layout.toString().replace(/ +$/gm, ''));
  return [chalk.bold(wrapped(table.title)), grid, ...notes].join('\n');
}

export const terminalWarning = (line: string): string =>
  wrapped(`warning: ${line}`, '  ').replace('warning:', chalk.yellow('warning:'));

export const terminalWarnings = (warnings: readonly Warning[]): string =>
  warningLines(warnings, true).map(terminalWarning).join('\n');
