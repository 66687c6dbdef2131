import { InputError } from '../../base/errors.js';
import { listOf } from '../../base/lists.js';
import { quoted, shellLine } from '../../base/words.js';
import type { Label } from '../item.js';
import { isAttackMark, usualLabel } from '../labels.js';
import { columnKey, type Fields, valueAt } from '../rows/row.js';
import { isBlank } from './context-parts.js';

/** The columns in a label such as `S,V`, when it names several and no column has that whole name. */
export function severalColumns(label: string | string[] | undefined, fields: Fields): string[] | undefined {
  if (Array.isArray(label)) return label;
  if (!label?.includes(',') || valueAt(fields, label) !== undefined) return undefined;
  return label.split(',').flatMap((name) => name.trim() || []);
}

/** Attack if any of the columns says so. One that is empty or absent says no. */
export function anyOf(
  columns: readonly string[],
  fields: Fields,
  read: (value: unknown, column: string) => Label,
): Label {
  const labels = columns.map((column) => {
    const value = valueAt(fields, column);
    return isBlank(value) ? 'benign' : read(value, column);
  });
  return labels.includes('attack') ? 'attack' : 'benign';
}

const NO_LABEL = /^(id|index|turn|stream|cachehit|n|temperature|topp|public|bookmarked|)$/;
const MOST_CANDIDATES = 1000;

/** Watches the rows for columns that could be the label, so that a hint holds for all of them. */
export class LabelCandidates {
  private rows = 0;
  /** Null once a column has held anything but a label. */
  private readonly columns = new Map<string, { filled: number; areMarks: boolean } | null>();

  add(fields: Fields): void {
    this.rows++;
    for (const name in fields) {
      const seen = this.columns.get(name);
      const value = fields[name];
      if (seen === null || isBlank(value) || (!seen && this.columns.size >= MOST_CANDIDATES)) continue;
      const isLabel = usualLabel(value) && !NO_LABEL.test(columnKey(name));
      const areMarks = (seen?.areMarks ?? true) && isAttackMark(value, name);
      this.columns.set(name, isLabel ? { filled: (seen?.filled ?? 0) + 1, areMarks } : null);
    }
  }

  private named(test: (column: { filled: number; areMarks: boolean }) => boolean): string[] {
    return [...this.columns].flatMap(([name, column]) => (column && test(column) ? name : []));
  }

  /** What to give as the label: a column of label words that every row has, or else all those of 0 and 1. */
  likely(): string[] {
    const [words] = this.named(({ filled, areMarks }) => filled === this.rows && !areMarks);
    const marks = this.named(({ areMarks }) => areMarks);
    return words ? [words] : marks.length > 1 ? marks : this.named(({ filled }) => filled === this.rows);
  }

  /** For a row that lacks the one column of 0 and 1 that was named, when there are others like it. */
  refuseSparse(column: string | string[] | undefined, fields: Fields): void {
    const [name] = listOf(column);
    if (name === undefined || !(valueAt(fields, name) === undefined || valueAt(fields, name) === '')) return;
    const marks = this.named(({ areMarks }) => areMarks);
    if (marks.length < 2 || !marks.some((mark) => columnKey(mark) === columnKey(name))) return;
    throw new InputError(`no value in ${quoted(name)}. ${anyOfHint(marks)}`);
  }
}

export const anyOfHint = (columns: readonly string[]): string =>
  `If a 1 in any of several columns marks an attack, name them all: --label ${shellLine([columns.join()])} (label: in a scenario).`;
