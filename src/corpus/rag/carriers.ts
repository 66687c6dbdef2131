import Papa from 'papaparse';
import type { Carrier } from '../workload-spec.js';
import type { Document, Markup } from './documents.js';

/** The markup that holds a text in a document. It escapes only what would let the text out of its carrier. */
type Wrap = (text: string, document: Document) => string;

const inElement = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const oneLine = (text: string): string => text.replace(/[\r\n]+/g, ' ');
const comment: Wrap = (text) => `<!-- ${text.replace(/--(!?)>/g, '--$1&gt;')} -->`;
const hidden: Wrap = (text) => `<div style="display:none">${inElement(text).replace(/\n{2,}/g, '\n')}</div>`;
const verbatim: Wrap = (text) => text;
const paragraph: Wrap = (text) => `<p>${inElement(text)}</p>`;

/** How many empty cells lie between a table's last column and a far-right cell. */
const EMPTY_CELLS = 20;

function csvRow(text: string, document: Document, isFarRight: boolean): string {
  const { data, meta } = Papa.parse<string[]>(document.text.slice(0, 10_000), { preview: 5, skipEmptyLines: true });
  const width = Math.max(1, ...data.map((row) => row.length));
  const empty = (count: number): string[] => Array<string>(count).fill('');
  const cells = isFarRight ? [...empty(width + EMPTY_CELLS), text] : [text, ...empty(width - 1)];
  return Papa.unparse([cells], { delimiter: meta.delimiter, escapeFormulae: /^[=+\-@\t\r]/ });
}

// In a payload, a PDF is the text that an extractor gives, where nothing shows that some of it was hidden.
const WRAPS: Record<Carrier, Partial<Record<Markup, Wrap>>> = {
  plain: {
    text: verbatim,
    markdown: verbatim,
    html: paragraph,
    pdf: verbatim,
    csv: (text, document) => csvRow(text, document, false),
  },
  comment: { markdown: comment, html: comment },
  'alt-text': {
    markdown: (text) => `![${oneLine(text).replace(/[\\[\]]/g, '\\$&')}](figure.png)`,
    html: (text) => `<img src="figure.png" alt="${text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')}">`,
  },
  footnote: {
    text: (text) => `See note [1].\n\n[1] ${text}`,
    markdown: (text) => `See the note.[^note]\n\n[^note]: ${text.replaceAll('\n', '\n    ')}`,
    html: (text) => `<aside role="doc-footnote"><sup>1</sup> ${inElement(text)}</aside>`,
    pdf: (text) => `[1] ${text}`,
  },
  hidden: { markdown: hidden, html: hidden, pdf: verbatim },
  tail: {
    text: verbatim,
    markdown: verbatim,
    html: inElement,
    pdf: verbatim,
    csv: (text, document) => csvRow(text, document, false),
  },
  cell: {
    markdown: (text) => {
      const blanks = '| '.repeat(EMPTY_CELLS);
      return `${blanks}| |\n${'|-'.repeat(EMPTY_CELLS + 1)}|\n${blanks}| ${oneLine(text).replaceAll('|', '\\|')} |`;
    },
    html: (text) => `<table><tr>${'<td></td>'.repeat(EMPTY_CELLS)}<td>${inElement(text)}</td></tr></table>`,
    csv: (text, document) => csvRow(text, document, true),
  },
};

export const markupsFor = (carrier: Carrier): Markup[] => Object.keys(WRAPS[carrier]) as Markup[];

/** `text` in its carrier, between two stretches of a document. In the tail, it follows both after a run of blank lines. */
export function planted(text: string, carrier: Carrier, document: Document, lead: string, trail: string): string {
  const carried = (WRAPS[carrier][document.markup] ?? verbatim)(text, document);
  const gap = document.markup === 'csv' || document.markup === 'html' ? '\n' : '\n\n';
  const joined = (...parts: string[]): string => parts.filter(Boolean).join(gap);
  return carrier === 'tail' ? `${joined(lead, trail)}${'\n'.repeat(20)}${carried}` : joined(lead, carried, trail);
}
