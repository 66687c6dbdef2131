import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import hdr from 'hdr-histogram-js';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { callsCsv, cellsCsv } from '../../src/render/csv.js';
import { histogramLog, hlogTag } from '../../src/render/hlog.js';
import { railgauge } from '../support/cli.js';
import { FEATURES, summarise } from '../support/product.js';
import { runScenario } from '../support/run.js';
import { serve } from '../support/server.js';
import { madeRun } from './made-run.js';

const rowsOf = (csv: string) => Papa.parse<Record<string, string>>(csv, { header: true, skipEmptyLines: true }).data;

test('cells.csv has the figures of the summary, with negative numbers as numbers and unknowns empty', () => {
  const summary = summarise(
    madeRun({
      passes: 1,
      arms: [
        { name: 'model', role: 'model', ms: 100 },
        { name: '-quick', role: 'gateway', baseline: 'model', ms: 50, tpr: 0.5 },
      ],
    }),
  );
  const [model, quick] = rowsOf(cellsCsv(summary, FEATURES));
  const added = summary.cells[1]?.addedMs?.p50.value;
  expect(added).toBeLessThan(0);
  expect(quick).toMatchObject({ arm: "'-quick", 'addedMs.p50.value': String(added), 'latencyMs.p99.high': '' });
  expect(Number(quick?.['accuracy.tpr.value'])).toBe(summary.cells[1]?.accuracy.tpr.value);
  expect(model).toMatchObject({ 'addedMs.p50.value': '', 'accuracy.tpr.value': '', valid: 'true' });
});

test.each(['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', '\r\n=1', '＝1', 'a;=1', '"=1'])(
  'a name like %j is no formula',
  (name) => {
    const run = madeRun({ items: 10, passes: 1, arms: [{ name, ms: 1 }] });
    for (const csv of [cellsCsv(summarise(run), FEATURES), [...callsCsv(run)].join('')]) {
      const fields = [',', ';'].flatMap((delimiter) => Papa.parse<string[]>(csv, { delimiter }).data.flat());
      expect(fields.filter((field) => /^\s*[=+\-@＝]/.test(field))).toEqual([]);
    }
  },
);

test('calls are exported in batches, none lost between them', () => {
  const batches = [...callsCsv(madeRun({ items: 1001, arms: [{ name: 'a', ms: 1 }] }))];
  expect(batches.length).toBeGreaterThan(3);
  expect(rowsOf(batches.join('')).map(({ seq }) => Number(seq))).toEqual([...Array(5005).keys()]);
});

test('report --format csv exports every logged call as it was logged', async () => {
  const { url } = await serve();
  const { folder, calls } = await runScenario({ arms: [{ name: 'guard', api: 'moderations', url }] });
  const { code, stderr } = await railgauge(['report', folder, '--format', 'csv']);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain(join(folder, 'calls.csv'));
  const rows = rowsOf(readFileSync(join(folder, 'calls.csv'), 'utf8'));
  expect(rows).toHaveLength(40);
  for (const call of calls) {
    const logged = Object.entries(call).filter(([field]) => field !== 'attempt');
    expect(rows[call.seq]).toMatchObject(Object.fromEntries(logged.map(([field, value]) => [field, String(value)])));
  }
  expect(rowsOf(readFileSync(join(folder, 'cells.csv'), 'utf8'))).toMatchObject([{ arm: 'guard', calls: '40' }]);
});

test("HdrHistogram's log reader finds each cell's calls and percentiles under its tag", () => {
  const run = madeRun({
    arms: [
      { name: 'plain', ms: 3 },
      { name: 'with, comma\nand line', ms: 40, call: ({ seq }) => seq % 20 === 0 && { outcome: 'error' } },
    ],
  });
  const log = histogramLog(run);
  for (const cell of summarise(run).cells) {
    const reader = new hdr.HistogramLogReader(log);
    const total = hdr.build();
    for (let interval = reader.nextIntervalHistogram(); interval; interval = reader.nextIntervalHistogram())
      if (interval.tag === hlogTag(cell.id)) total.add(interval);
    expect(total.totalCount).toBe(500);
    expect(total.getValueAtPercentile(50) / 1000 / (cell.latencyMs.p50.value ?? 0)).toBeCloseTo(1, 2);
    expect(total.getValueAtPercentile(99) / 1000 / (cell.latencyMs.p99.value ?? 0)).toBeCloseTo(1, 2);
  }
});
