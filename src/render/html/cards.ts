import { scorecards } from '../scorecard.js';
import { type Content, html, type Markup } from './markup.js';
import type { Cell, Subject } from './subject.js';
import { htmlTable } from './table.js';

const CARD_BYTES = 40_000;

/** The scorecard of one group, with each arm's notes and a link to its cell. */
export function htmlScorecard(group: Cell[], { summary }: Subject, anchorOf: (cell: string) => string): Markup {
  // A feature may put forward a cell that is not reported otherwise.
  const cells = group.map((cell) => ({ ...cell, purpose: 'measure' as const }));
  const tables = scorecards({ ...summary, cells }).map((table) => {
    // The further rows of a cell are indented.
    const firsts = table.rows.filter(([label = '']) => !label.startsWith(' '));
    const head = (row: readonly string[]): Content => {
      const cell = group[firsts.indexOf(row as string[])];
      const [label = ''] = row;
      if (!cell) return html`<small>${label}</small>`;
      const [words = '', ...basis] = label.slice(cell.arm.length).split('\n');
      const [verb, state] = words.split(/(?=\()/);
      const notes = Object.entries(cell.data.arm.notes).map(([key, note]) => `${key}: ${note}`);
      return [
        html`<a href="#${anchorOf(cell.id)}">${cell.arm}</a><span class="verb">${verb}</span>`,
        state && html`<span class="flag">${state}</span>`,
        html` <small>${[...basis, ...notes].join(' · ')}</small>`,
      ];
    };
    return htmlTable({ ...table, detail: false }, { bytes: CARD_BYTES, cards: true, head });
  });
  return html`${tables}`;
}
