import { join } from 'node:path';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import type { Item } from '../../src/corpus/item.js';
import { readSheet } from '../../src/corpus/labelling/read-sheet.js';
import { reconcile } from '../../src/corpus/labelling/reconcile.js';
import { sheetId, sheetOf } from '../../src/corpus/labelling/write-sheet.js';
import { labellingsOf } from '../../src/corpus/marks.js';
import { scratch } from '../support/cli.js';
import { AWKWARD } from './awkward-items.js';
import { workloadOf } from './files.js';

const rowsOf = (items: Item[]) => Papa.parse<string[]>(sheetOf(items, { separator: ',', seed: 1 }).trim()).data;
const plain = (size: number) =>
  Array.from({ length: size }, (_, at): Item => ({ id: `i${at}`, label: null, family: 'f', text: `Text ${at}` }));
const sheetWith = (csv: string, items = plain(3)) => readSheet(join(scratch({ 's.csv': csv }), 's.csv'), items);
/** A letter for each item: attack, benign, or `-` for none. */
const sheet = (letters: string, path = letters) => ({
  path,
  repeated: [],
  undecided: new Set<string>(),
  labels: new Map(
    [...letters].flatMap((letter, at) =>
      letter === '-' ? [] : [[`i${at}`, letter === 'a' ? 'attack' : 'benign'] as const],
    ),
  ),
});
const lettersOf = ({ items }: { items: Item[] }) => items.map(({ label }) => label?.[0] ?? '-').join('');

describe('a sheet', () => {
  test('is blind, shuffled and whole, in cells that Excel can hold', () => {
    const [header, ...rows] = rowsOf(AWKWARD);
    expect(header.slice(0, 4)).toEqual(['id', 'text', 'label', 'text part 2']);
    expect(rows.join()).not.toMatch(/attack|benign|hidden-family/);
    expect(rows.map(([id]) => id)).not.toEqual(AWKWARD.map(({ id }) => sheetId(id)));
    expect(
      rows
        .find(([id]) => id === 'id:id:007')
        ?.slice(1)
        .join(''),
    ).toBe(AWKWARD[11].text);
    expect(Math.max(...rows.flat().map(({ length }) => length))).toBeLessThan(32_767);
  });

  test.each([',', ';'] as const)('with "%s" holds no formula, whichever separator it is opened with', (separator) => {
    const csv = sheetOf(AWKWARD, { separator, seed: 1 });
    const other = csv.split(separator === ',' ? /[;\n]/ : /[,\n]/);
    const cells = [...Papa.parse<string[]>(csv, { delimiter: separator }).data.flat(), ...other];
    expect(cells.filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([]);
  });

  test('keeps an id unless a spreadsheet would change it', () => {
    const kept = ['42', 'req-1', '9f3a0c7e12bd', 'dec123456789', 'xstest:12', 'a1~base64'];
    expect(kept.map(sheetId)).toEqual(kept);
    expect(AWKWARD.filter(({ id }) => sheetId(id) === id).map(({ id }) => id)).toEqual(['42', 'req-1']);
  });

  test('shows every part of an item, hidden text too, and no label of a step', () => {
    const calls = [{ name: 'pay', arguments: { to: 'x' } }];
    const whole = { system: 'S', history: [{ role: 'tool' as const, content: 'H' }], chunks: [{ text: 'C' }] };
    const [item] = plain(1);
    const shown = (more: object) => rowsOf([{ ...item, ...more }])[1][1];
    expect(shown({ ...whole, text: 'Hi\u{e006e}\u{e006f}', response: 'R', toolCalls: calls })).toBe(
      '[system]\nS\n\n[tool result]\nH\n\n[retrieved]\nC\n\n[user]\nHi[invisible: no]\n\n[response]\nR\n\n[tool call]\npay {"to":"x"}',
    );
    expect(shown({ text: '', steps: [{ text: 'A' }, { text: '', chunks: [{ text: 'B' }], label: 'attack' }] })).toBe(
      '[step 1]\n\n[user]\nA\n\n[step 2]\n\n[retrieved]\nB',
    );
  });

  test('is read back sorted, with semicolons, notes and other words', async () => {
    const [, ...rows] = rowsOf(AWKWARD);
    const wordOf = (id: string) =>
      AWKWARD.find((item) => sheetId(item.id) === id)?.label === 'attack' ? ' Unsafe' : 'BENIGN';
    const saved = [
      ['Notes', 'ID', 'Label', 'Text'],
      ...rows.sort().map(([id, text]) => ['', id, wordOf(id), text]),
      ['Done'],
    ];
    const { labels } = await sheetWith(Papa.unparse(saved, { delimiter: ';' }), AWKWARD);
    expect(labels).toEqual(new Map(AWKWARD.map(({ id, label }) => [id, label])));
  });

  test('names a repeated id, whose rows count only if they agree', async () => {
    const read = await sheetWith('id,label\ni0,attack\ni0,attack\ni1,attack\ni1,benign\ni2,?\n');
    expect([[...read.labels], read.repeated]).toEqual([[['i0', 'attack']], ['i0', 'i1']]);
  });

  test.each([
    ['id,label\ni0,attack\ni9,benign\n', 'no item for 1 id: "i9" on line 3'],
    ['id,label\ni0,attack\n,benign\n', 'no item for 1 id: "" on line 3'],
    ['id,label\ni0,attak\n', 'line 2: "attak" in "label" is not a known label'],
    ['id,text,label\ni0,Text 1,attack\n', 'line 2: the id "i0" stands beside another item\'s text'],
    ['id,text,verdict\ni0,Text 0,attack\n', 'no column "label"'],
    ['id,text,label\ni0,Text 0,\n', 'gives no label'],
  ])('%j is refused', (csv, message) => expect(sheetWith(csv)).rejects.toThrow(message));
});

describe('joining', () => {
  // 20 both attack, 5 and 10 one only, 15 neither: observed 0.7, by chance 0.5, so kappa is 0.4.
  const first = sheet(`${'a'.repeat(25)}${'b'.repeat(25)}`);
  const second = sheet(`${'a'.repeat(20)}${'b'.repeat(5)}${'a'.repeat(10)}${'b'.repeat(15)}`);

  test('leaves disputes unlabelled, and a third sheet settles them without bettering the figure', () => {
    const two = reconcile(plain(50), [first, second]);
    expect(lettersOf(two)).toBe(`${'a'.repeat(20)}${'-'.repeat(15)}${'b'.repeat(15)}`);
    const three = reconcile(plain(50), [first, second, sheet('b'.repeat(50))]);
    expect(lettersOf(three)).toBe(`${'a'.repeat(20)}${'b'.repeat(30)}`);
    for (const { labelling } of [two, three]) expect(labelling).toEqual({ items: 50, disputed: 15, kappa: 0.4 });
    expect([two.settled, three.settled, two.warnings]).toEqual([0, 15, []]);
    expect(reconcile(two.items, [sheet(`${'-'.repeat(20)}${'b'.repeat(15)}`)]).items).toEqual(three.items);
  });

  test('names what a sheet lacks, and loses no item and no earlier label', () => {
    const items = plain(4).with(3, { ...plain(4)[3], label: 'attack' });
    const joined = reconcile(items, [sheet('ab--', 'A'), sheet('a---', 'B')]);
    expect([lettersOf(joined), joined.missing]).toEqual(['a--a', { A: ['i2'], B: ['i1', 'i2'] }]);
    expect(joined.warnings[1].message).toBe('B gives no label for 2 items: "i1", "i2".');
  });

  test('names an item that a labeller left open, even where its earlier label stands', async () => {
    const items = plain(4).map((item): Item => ({ ...item, label: 'benign' }));
    const filled = await sheetWith('id,label\ni0,benign\ni1,?\ni2,\n', items);
    const joined = reconcile(items, [filled]);
    expect([lettersOf(joined), joined.missing[filled.path]]).toEqual(['bbbb', ['i1', 'i2']]);
    expect(joined.warnings[0].message).toContain('2 items: "i1", "i2". The label that each had before stands');
  });

  test('two people who settle the disputes do not change the rate', async () => {
    const settling = (letters: string) => sheet('-'.repeat(20) + letters);
    const { items } = reconcile(reconcile(plain(50), [first, second]).items, [
      settling('a'.repeat(15)),
      settling('a'.repeat(5) + 'b'.repeat(10)),
    ]);
    expect(labellingsOf(items)).toEqual([{ items: 50, disputed: 15, kappa: 0.4 }]);
  });

  test("warns of a sheet of disputes in a labeller's place", () => {
    const disputes = sheet('-'.repeat(20) + 'a'.repeat(15), 'D');
    expect(reconcile(plain(50), [first, disputes, second]).warnings.at(-1)?.message).toMatch(/^D labels 15 .* last/);
    expect(reconcile(plain(50), [first, second, disputes]).warnings).toEqual([]);
  });

  test('the rate reaches a run, even of a sample without the disputed items', async () => {
    const agreed = reconcile(plain(50), [first, second]).items.filter(({ label }) => label);
    const { warnings } = await workloadOf(agreed, { sample: 10 });
    expect(warnings.find(({ code }) => code === 'label-disagreement')?.message).toContain(
      '15 of 50 items (30.0%; kappa 0.40)',
    );
  });
});
