import { count, NONE } from '../../base/format.js';
import type { Table } from '../table.js';
import { type Content, html, type Markup, within } from './markup.js';

const FIGURE = new RegExp(`^([≥<>+−-]?\\d[\\d,.]*(%| |\\n|$)|mean \\d|${NONE}$|$)`);
/** Past this length, a text may break anywhere rather than widen its table. */
const LONG_TEXT = 40;

export interface TableOptions {
  /** How much of the page its rows may take. */
  bytes: number;
  /** On a phone, each row becomes a card, so that no column is out of sight. */
  cards?: boolean;
  /** Replaces what a row's first column shows. */
  head?(row: readonly string[], index: number): Content;
  /** The id of a row, for links to it. */
  anchor?(row: readonly string[]): string;
}

/** The lines after the first, such as an interval, are set small. */
export function lines(text: string): Markup {
  const [first, ...rest] = text.split('\n');
  return html`${first}${rest.map((line) => html` <small${line.includes('NOT VALID') && html` class="flag"`}>${line.trim()}</small>`)}`;
}

export function htmlTable(table: Table, { bytes, cards, head, anchor }: TableOptions): Markup {
  const { title, columns, rows, notes = [], detail, flagged = [] } = table;
  const classes = columns.map((_, column) => {
    if (column > 0 && rows.every((row) => FIGURE.test(row[column] ?? ''))) return html` class="n"`;
    return rows.some((row) => (row[column]?.length ?? 0) > LONG_TEXT) && html` class="long"`;
  });
  const { shown, omitted } = within(bytes, [...rows.entries()], ([index, row]) => {
    const [first = '', ...rest] = row;
    const cells = rest.map((text, column) => {
      const label = cards && html` data-label="${columns[column + 1]?.replaceAll('\n', ' ')}"`;
      return html`<td${classes[column + 1]}${label}>${lines(text)}</td>`;
    });
    const marks = [
      flagged.includes(index) ? html` class="bad"` : first.startsWith(' ') && html` class="more"`,
      anchor && html` id="${anchor(row)}"`,
    ];
    return html`<tr${marks}><th${classes[0]}>${head?.(row, index) ?? lines(first)}</th>${cells}</tr>\n`;
  });
  const cut =
    omitted > 0
      ? [`${count(omitted)} more rows are left out, to keep this file small; summary.json has every figure.`]
      : [];
  const headings = columns.map((name, column) => html`<th${classes[column]}>${name.replaceAll('\n', ' ')}</th>`);
  const body = html`<div class="scroll"><table><thead><tr>${headings}</tr></thead><tbody>${shown}</tbody></table></div>${
    within(bytes / 4, [...cut, ...notes], (note) => html`<p class="note">${note}</p>`).shown
  }`;
  if (detail) return html`<details class="table"><summary>${title}</summary>${body}</details>\n`;
  return html`<div class="table${cards && ' cards'}"><h3>${title}</h3>${body}</div>\n`;
}
