import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readTrace, type TraceOptions } from '../../src/scenario/trace.js';
import { scratch } from '../support/cli.js';

const read = (name: string, content: string | Buffer, options: TraceOptions = {}) =>
  readTrace(join(scratch({ [name]: content }), name), options);
const lines = (...texts: (string | number)[]) => `${texts.join('\n')}\n`;
const DATES = ['2026-03-01T12:00:00Z', '2026-03-01T12:00:00.250Z', '2026-03-01T12:00:01.5Z'];

test.each<[string, string, string | Buffer, TraceOptions?]>([
  ['dates, one a line', 't.txt', lines(...DATES)],
  ['dates in reverse', 't.log', lines(...DATES.toReversed())],
  ['a header in a text file', 't.txt', lines('timestamp', ...DATES)],
  ['a zipped list', 't.csv.gz', gzipSync(lines(...DATES))],
  ['zones', 't.txt', lines('2026-03-01 13:00:00+01', '2026/3/1 12:00:00,25 UTC', '2026-03-01T6:30:01.500-05:30')],
  ['Unix seconds', 't.txt', lines(1772366400, 1772366400.25, 1772366401.5)],
  ['Unix milliseconds', 't.txt', lines(1772366400000, 1772366400250, 1772366401500)],
  ['Unix nanoseconds', 't.txt', lines('1772366400000000000', '1772366400250000000', '1772366401500000000')],
  ['offsets with a unit', 't.txt', lines(0, '.25', 1.5), { unit: 's' }],
  ['a JSON list', 't.json', '[0, 250, 1500]', { unit: 'ms' }],
  ['a unit in the header', 't.csv', lines('id,Time (ms)', 'a,0', 'b,250', 'c,1500')],
  ['a unit in a field', 't.jsonl', lines(...[0, 250, 1500].map((offsetMs) => JSON.stringify({ id: 1, offsetMs })))],
  ['a spreadsheet', 't.csv', '\uFEFFGateway log\r\n\r\nid;offset_s\r\na;0\r\n;\r\nb;0,25\r\nc;1,5\r\n'],
  ['a nested field', 't.jsonl', lines(...DATES.map((at) => JSON.stringify({ req: { at } }))), { column: 'req.at' }],
  ['a speed', 't.txt', lines(0, 500, 3000), { unit: 'ms', speed: 2 }],
])('%s give the same gaps', async (_, name, content, options) => {
  const { gapsMs, meanGapMs } = await read(name, content, options);
  expect([...gapsMs].map((ms) => Number(ms.toFixed(2)))).toEqual([250, 1250]);
  expect(meanGapMs).toBeCloseTo(750);
});

test.each<[string, string, RegExp, TraceOptions?]>([
  ['t.txt', lines(0, 250), /line 1: 0 could be seconds or milliseconds; set unit/],
  ['t.csv', lines('time', '01/03/2026 12:00:00'), /line 2: "01\/03\/2026 12:00:00" is not a time.*year first/],
  ['t.txt', lines(DATES[0] ?? '', '2026-13-01T12:00:00Z'), /line 2: .* is not a time/],
  ['t.csv', lines('id;time_ms', 'a;0', 'b;1,250'), /line 3: the comma in 1,250 could mark/],
  ['t.csv', lines('id,time_ms', 'a,0', 'b,'), /line 3: the time is missing/],
  ['t.csv', lines('start,end', '1,2'), /Set column to one of: start, end/],
  ['t.csv', lines('start,end', '1,2'), /no column "begin"; it has start, end/, { column: 'begin' }],
  ['t.txt', lines(1772366400, 0), /line 2: dates and offsets are mixed/, { unit: 's' }],
  ['t.txt', lines(12, 80, 3, 41, 9, 130, 22, 57), /like gaps between calls/, { unit: 'ms' }],
  ['t.txt', lines(5, 5), /at least two different times/, { unit: 's' }],
  ['t.csv', '', /at least two different times/],
])('%s holding %j is refused', async (name, content, message, options) => {
  await expect(read(name, content, options)).rejects.toThrow(message);
});

test('a log of whole seconds is not replayed as a burst on each second', async () => {
  const times = Array.from({ length: 500 }, (_, n) => 1772366400 + Math.floor(n / 50));
  const { gapsMs, meanGapMs, reading } = await read('t.txt', lines(...times));
  expect(gapsMs.filter((ms) => ms === 0)).toHaveLength(0);
  expect(meanGapMs).toBeCloseTo(20, 0);
  expect(reading).toContain('whole seconds');
});

test('offsets rounded to a tick are spread within it, unless that is turned off', async () => {
  const times = lines(...Array.from({ length: 40 }, (_, n) => 3000 * Math.floor(n / 10)));
  const { gapsMs, reading } = await read('t.txt', times, { unit: 'ms' });
  expect(gapsMs).not.toContain(0);
  expect(reading).toMatch(/ticks of 3(\.0+)? s/);
  expect((await read('t.txt', times, { unit: 'ms', spread: false })).gapsMs.filter((ms) => ms === 0)).toHaveLength(36);
});

test('offsets that coincide stay a burst', async () => {
  expect([...(await read('t.txt', lines(0, 0, 1, 1), { unit: 's' })).gapsMs]).toEqual([0, 1000, 0]);
});
