// A brief has no room for intervals, so a figure that cannot be taken as it stands carries a mark.

import { NONE } from '../base/format.js';
import type { Estimate } from '../stats/estimate.js';
import { value } from './estimate-text.js';
import type { Table } from './table.js';

const MEANINGS = {
  '≥': 'is a call without a verdict, counted at the timeout',
  '↑': 'has no upper bound',
  '~': 'may be over twice that',
  '?': 'is in doubt; see the warnings',
} as const;

/** Under this, twice a time is still no time. */
const LEAST_DOUBT_MS = 1;

export function markedTime(time: Estimate | null | undefined, { saturated = false, doubted = false } = {}): string {
  if (time?.value == null) return NONE;
  const text = value(time);
  const isOpen = saturated || time.high === null;
  const isRough = !isOpen && (time.high ?? 0) - time.value > Math.max(Math.abs(time.value), LEAST_DOUBT_MS);
  return `${isRough ? '~' : ''}${text}${isOpen && !text.startsWith('≥') ? '↑' : ''}${doubted ? '?' : ''}`;
}

const MARKED = /^[-+~≥(]*[\d,.]+%?([↑?*)]*)$/;

/** Lines up the digits of marked figures, and adds a note on the marks that they have. */
export function withLegend(table: Table): Table {
  const endOf = (cell = ''): number => MARKED.exec(cell)?.[1]?.length ?? 0;
  const ends = table.columns.map((_, at) => table.rows.reduce((most, row) => Math.max(most, endOf(row[at])), 0));
  const padded = (row: readonly string[]): string[] =>
    row.map((cell, at) => (cell ? cell + ' '.repeat((ends[at] ?? 0) - endOf(cell)) : cell));
  const figures = table.rows.flat().filter((cell) => MARKED.test(cell));
  const legend = Object.entries(MEANINGS)
    .filter(([mark]) => figures.some((cell) => cell.includes(mark)))
    .map((entry) => `${entry.join(' ')}.`);
  return {
    ...table,
    columns: table.columns.map((head, at) => head.replace(/$/gm, ' '.repeat(ends[at] ?? 0))),
    rows: table.rows.map(padded),
    notes: [...(legend.length > 0 ? [legend.join('  ')] : []), ...(table.notes ?? [])],
  };
}
