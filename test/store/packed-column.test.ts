import { expect, test } from 'vitest';
import { type Random, seededRandom } from '../../src/stats/random.js';
import { quantileOf, withSorted } from '../../src/stats/workspace.js';
import type { CallRecord } from '../../src/store/call-record.js';
import { CallTable } from '../../src/store/call-table.js';
import { BLOCK_ROWS, PackedColumn } from '../../src/store/packed-column.js';

const ROWS = 3 * BLOCK_ROWS + 17;
const logged = (ms: number): number => Number(ms.toFixed(3));

test.each<[string, (row: number, random: Random) => number, number?]>([
  ['one value', () => 200],
  ['no value', () => Number.NaN],
  ['one value, or none', (_, random) => (random() < 0.5 ? 7 : Number.NaN)],
  ['a steady climb', (row) => logged(row / 3)],
  ['a fall through zero, with gaps', (row) => (row % 5 ? logged(100.0005 - row * 0.04) : Number.NaN)],
  ['times up to the widest code', (_, random) => logged(random() * 33_554)],
  ['times too far apart for a code', (_, random) => logged(random() * 1e7)],
  ['scores that come again', (row) => Math.sin(row % 450) ** 2],
  ['more scores than the list holds', (_, random) => random(), 70_000],
  ['extremes', (row) => [1e300, Number.POSITIVE_INFINITY, 5e-324, 2 ** 53, 0][row % 5]],
])('a packed column gives back exactly %s', (name, valueAt, rows = ROWS) => {
  const random = seededRandom(name);
  const values = Array.from({ length: rows }, (_, row) => valueAt(row, random));
  const [double, single] = [new PackedColumn(), new PackedColumn(rows, true)];
  for (const [row, value] of values.entries()) for (const column of [double, single]) column.append(row, value);
  expect(values.map((_, row) => double.at(row))).toEqual(values);
  expect(values.map((_, row) => single.at(row))).toEqual(values.map(Math.fround));
  expect([...double.unpacked(rows)]).toEqual(values);
});

test.each([
  ['every call', () => true],
  ['every third call', (seq: number) => seq % 3 === 1],
  ['all but the last calls', (seq: number) => seq < 2 * BLOCK_ROWS + 5],
])('a table of %s, put in any order, reads in the order of seq', (name, isLogged) => {
  const random = seededRandom(name);
  const calls = Array.from({ length: ROWS }, (_, seq) => ({
    ...{ cell: 'c', arm: 'a', item: 'i', label: null, outcome: 'allow', round: seq >> 4, pass: seq >> 8, seq },
    ...{ dueMs: logged(seq * 0.04), sendLagMs: 0, waitMs: 0, latencyMs: logged(50 * random()) },
    ...(seq > 5000 && { score: random(), stage: seq % 2 ? 'input' : 'output' }),
  })).filter(({ seq }) => isLogged(seq)) as CallRecord[];
  const table = new CallTable(ROWS);
  for (const call of calls.toSorted((a, b) => a.dueMs + a.latencyMs - b.dueMs - b.latencyMs)) {
    table.put(call, 20 * call.seq);
  }
  const { packed, length, item, round } = table.seal();
  const read = Array.from({ length }, (_, row) => [
    ...[packed.seq, packed.pass, packed.dueMs, packed.latencyMs].map((column) => column.at(row)),
    ...[round[row], item[row], table.column('score')?.at(row) ?? Number.NaN, table.word('stage', row)],
  ]);
  expect(read).toEqual(
    calls.map((c) => [c.seq, c.pass, c.dueMs, c.latencyMs, c.round, 20 * c.seq, c.score ?? Number.NaN, c.stage]),
  );
});

test('a sort within a sort leaves the outer one as it was', () => {
  const length = 100_000;
  expect(quantileOf(length, (index) => -index, 1)).toBe(-0);
  const found = withSorted(
    length,
    (index) => length - index,
    (sorted) => [quantileOf(length, (index) => (index % 2 ? 7 : Number.NaN), 0.5), sorted[0], sorted.at(-1)],
  );
  expect(found).toEqual([7, 1, length]);
});
