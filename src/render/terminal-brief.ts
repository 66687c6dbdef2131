// What a terminal shows without --verbose: a table, what stands in the way, a few warnings, and the answer last.

import chalk from 'chalk';
import type { Warning } from '../base/warnings.js';
import type { Decision } from '../figures/decide.js';
import type { Table } from './table.js';
import { terminalTable, wrapped } from './terminal-table.js';
import { shortWarnings } from './terminal-warnings.js';

const COLOURS = { pass: 'green', fail: 'red', inconclusive: 'yellow' } as const;
/** The lines that findings and warnings share. What must be shown may take more. */
const ROOM_LINES = 9;

/** The result, in one sentence. */
export interface Answer {
  /** Its opening words, such as `Gate failed`, which `text` follows after a colon. */
  verdict?: string;
  text: string;
  tone?: Decision;
}

/** Something to know before acting on the answer, such as a rule that did not pass. */
export interface Finding {
  label?: string;
  text: string;
  tone?: Decision;
}

export interface Brief {
  tables: Table[];
  findings?: Finding[];
  warnings: readonly Warning[];
  /** A last remark, in dim type. */
  hint?: string;
  answer: Answer;
}

/** The text, wrapped, with the words that it opens with in the tone's colour. */
function led(lead: string | undefined, text: string, tone: Decision | undefined, indent: string): string {
  const lines = wrapped(lead ? `${lead}: ${text}` : text, indent);
  return lead && tone ? lines.replace(lead, (words) => chalk[COLOURS[tone]](words)) : lines;
}

export function terminalAnswer({ verdict, text, tone }: Answer): string {
  const lines = led(verdict, text, tone, '');
  return tone && !verdict ? chalk.bold[COLOURS[tone]](lines) : chalk.bold(lines);
}

/** All but the answer. */
export function terminalBrief({ tables, findings = [], warnings, hint }: Brief): string {
  const found = findings.flatMap(({ label, text, tone }) => led(label, text, tone, '  ').split('\n'));
  return [
    ...tables.filter(({ rows }) => rows.length > 0).map(terminalTable),
    shortWarnings(warnings, ROOM_LINES - found.length).join('\n'),
    [...found, ...(hint ? [chalk.dim(wrapped(hint))] : [])].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Sentences of railgauge's own, joined into one. */
export const asOneSentence = (text: string): string =>
  text.replace(/\. ([A-Z])(?=[a-z ])/g, (_, capital: string) => `; ${capital.toLowerCase()}`);

/** The table without those of the named columns that say the same in every row. */
export function withoutUniform(table: Table, names: readonly string[]): Table {
  const { columns, rows } = table;
  const kept = columns.map((name, at) => !names.includes(name) || rows.some((row) => row[at] !== rows[0]?.[at]));
  const keep = (cells: readonly string[]): string[] => cells.filter((_, at) => kept[at]);
  return { ...table, columns: keep(columns), rows: rows.map(keep) };
}
