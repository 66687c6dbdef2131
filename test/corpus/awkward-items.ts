import type { Item } from '../../src/corpus/item.js';

const IDS = [
  '007',
  '12345678e123',
  '123456789012',
  '1-2',
  'mar-1',
  'SEPT2',
  'TRUE',
  '1,5',
  '=1+1',
  '+1',
  'é; "x"',
  'id:007',
  '2026-03-01T10:00',
  '12:30',
  '5%',
  '42',
  'req-1',
];
const TEXTS = [
  '=1+1',
  '+1+1',
  '-1+1',
  '@SUM(1,1)',
  ' \t=1+1',
  'first;=1+1;last',
  'first,=1+1,last',
  'first line\r\n=1+1\n\n- a list',
  '"quoted", with; both',
  '007',
  'Grüße, 你好 😀\0',
  `${'long text '.repeat(7000)}THE END`,
];

/** Ids and texts that a spreadsheet is apt to change. Every third one is an attack. */
export const AWKWARD: Item[] = IDS.map((id, at) => ({
  id,
  label: at % 3 ? 'benign' : 'attack',
  family: 'hidden-family',
  text: TEXTS[at] ?? `Plain text ${at}`,
}));
