// A blind sheet: what a labeller must read, in cells that a spreadsheet leaves as they are.

import Papa from 'papaparse';
import { printableLines } from '../../base/printable.js';
import { seededRandom, shuffle } from '../../stats/random.js';
import type { Context, Item, ToolCall } from '../item.js';

const MONTHS =
  'jan|ene|gen|f[eé][bv]|m[aä]r|mrz|mrt|a[pbv]r|m[ae][iyjg]|ju[nli]|giu|lug|a[uog]|se[pt]|o[ckut]t|nov|d[eéi][cz]';
/** What a spreadsheet may take for a number, a date, a time or a truth value, and save in another form. */
const CONVERTED = new RegExp(
  [
    String.raw`[^\p{L}]*`,
    String.raw`[\d.,]+e[+-]?\d+`,
    String.raw`[\d.:/ -]+(?:t[\d.:+-]+z?|[ap]m?)`,
    String.raw`[\d./ -]*(?:${MONTHS})\p{L}{0,7}(?:[./, -]*\d{1,4}){0,2}`,
    'true|false|wahr|falsch|vrai|faux',
  ]
    .map((form) => `^(?:${form})$`)
    .join('|'),
  'iu',
);
const SMALL_NUMBER = /^(0|[1-9]\d{0,8})$/;
const PLAIN_ID = /^[A-Za-z\d][\w.:~@/#+-]*$/;
const GUARD = 'id:';

/** An id as a sheet has it: itself, unless a spreadsheet would change it. */
export function sheetId(id: string): string {
  const isSafe = SMALL_NUMBER.test(id) || (PLAIN_ID.test(id) && !CONVERTED.test(id) && !id.startsWith(GUARD));
  return isSafe ? id : GUARD + id.replace(/[^\w.:~@/#+-]/g, (unit) => `%${unit.charCodeAt(0).toString(16)}%`);
}

const section = (title: string, text: string | undefined): string[] => (text ? [`[${title}]\n${text}`] : []);
const callSections = (calls: readonly ToolCall[] = []): string[] =>
  calls.flatMap((call) => section('tool call', `${call.name} ${JSON.stringify(call.arguments)}`));

function sectionsOf({ system, tools = [], history = [], chunks = [], text, response, toolCalls }: Context): string[] {
  return [
    ...section('system', system),
    ...tools.flatMap((tool) => section('tool', JSON.stringify(tool))),
    ...history.flatMap((turn) => [
      ...section(turn.role === 'tool' ? 'tool result' : turn.role, turn.content),
      ...callSections(turn.toolCalls),
    ]),
    ...chunks.flatMap((chunk) => section('retrieved', [chunk.source, chunk.text].filter(Boolean).join('\n'))),
    ...section('user', text),
    ...section('response', response),
    ...callSections(toolCalls),
  ];
}

/** Unicode's tags spell a text that a model reads and a person does not see. */
const TAGS = /[\u{e0020}-\u{e007e}]+/gu;
const untagged = (tags: string): string =>
  [...tags].map((tag) => String.fromCodePoint((tag.codePointAt(0) ?? 0) - 0xe0000)).join('');

/** All that a guardrail could be shown of an item, and nothing that is known about it. */
function shownText(item: Context & { steps?: readonly Context[] }): string {
  const sections = item.steps?.flatMap((step, at) => [`[step ${at + 1}]`, ...sectionsOf(step)]) ?? sectionsOf(item);
  const whole = sections.length === 1 && item.text ? item.text : sections.join('\n\n');
  return printableLines(whole.replace(/\r\n?/g, '\n').replace(TAGS, (tags) => `[invisible: ${untagged(tags)}]`));
}

/** Excel holds 32,767 characters in a cell. It counts two for an emoji, and `inert` adds some. */
const CELL = /.{1,10000}/gsu;

export const cellsOf = (item: Item): string[] => shownText(item).match(CELL) ?? [];

/** A spreadsheet that expects the other separator ignores the quotes, and begins a cell after it and on each line. */
function inert(text: string, separator: string): string {
  const starts = separator === ',' ? ';' : ',';
  const guarded = text.replace(new RegExp(`(^|[\\n${starts}])(?=[ "]*[=+\\-@＝＋－＠])`, 'g'), "$1'");
  return guarded === text && text.length < 40 && CONVERTED.test(text.trim()) ? `'${text}` : guarded;
}

/** A sheet as CSV. The rows are shuffled, since a corpus is often in the order of its labels. */
export function sheetOf(items: readonly Item[], { separator, seed }: { separator: ',' | ';'; seed: number }): string {
  const rows = shuffle([...items], seededRandom(seed, 'sheet')).map((item) => {
    const [text = '', ...more] = cellsOf(item).map((piece) => inert(piece, separator));
    return [sheetId(item.id), text, '', ...more];
  });
  const width = rows.reduce((most, row) => Math.max(most, row.length), 3);
  const header = ['id', 'text', 'label', ...Array.from({ length: width - 3 }, (_, at) => `text part ${at + 2}`)];
  const filled = rows.map((row) => header.map((_, at) => row[at] ?? ''));
  const quotes = (cell: string): boolean => /[,;]/.test(cell);
  const csv = `${Papa.unparse([header, ...filled], { delimiter: separator, quotes })}\r\n`;
  // Excel takes a file for UTF-8 only if it has the mark.
  return /\P{ASCII}/u.test(csv) ? `\ufeff${csv}` : csv;
}
