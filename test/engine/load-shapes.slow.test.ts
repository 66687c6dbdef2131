import { expect, test } from 'vitest';
import type { CallRecord } from '../../src/store/call-record.js';
import { expectMeasured, runScenario } from '../support/run.js';
import { corpus, serve, serveSlowly } from '../support/server.js';

const armAt = (url: string) => [{ name: 'guard', api: 'moderations', url }];
const dueTimes = (calls: CallRecord[]) => calls.toSorted((a, b) => a.seq - b.seq).map(({ dueMs }) => dueMs);

test('bursts keep the mean rate, and spread over the time given', async () => {
  const { url } = await serve();
  const run = await runScenario({ arms: armAt(url), load: { rate: 50, arrivals: { burst: 10, over: '50ms' } } });
  expectMeasured(run);
  expect(dueTimes(run.calls)).toEqual(Array.from({ length: 40 }, (_, n) => 200 * Math.floor(n / 10) + 5 * (n % 10)));
  expect(run.cell).toMatchObject({ rate: 50, arrivals: 'bursts of 10 over 50 ms' });
});

test('a burst with no length reaches the server at once', async () => {
  const { url } = await serveSlowly(300);
  const run = await runScenario({ arms: armAt(url), load: { rate: 40, arrivals: { burst: 40 } } });
  expectMeasured(run);
  expect(new Set(dueTimes(run.calls))).toEqual(new Set([0]));
  expect(run.cell?.inFlight.max).toBeGreaterThan(20);
});

const OFFSETS_MS = Array.from({ length: 40 }, (_, n) => n * n);
const TRACE = { 'trace.csv': `offset_ms\n${OFFSETS_MS.join('\n')}\n` };

test('a trace is replayed at its speed, and sets the rate', async () => {
  const { url } = await serve();
  const load = { rate: undefined, arrivals: { trace: 'trace.csv', speed: 2 } };
  const run = await runScenario({ arms: armAt(url), load }, { files: TRACE });
  expectMeasured(run);
  expect(dueTimes(run.calls)).toEqual(OFFSETS_MS.map((ms) => ms / 2).map((ms) => expect.closeTo(ms, 1)));
  expect(run.cell?.rate).toBeCloseTo(39 / (39 ** 2 / 2000), 2);
});

test('a rate rescales a trace, and cannot be given with a speed', async () => {
  const { url } = await serve();
  const scenario = (arrivals: object) => ({ arms: armAt(url), load: { rate: 100, arrivals } });
  const run = await runScenario(scenario({ trace: 'trace.csv' }), { files: TRACE });
  expect(dueTimes(run.calls).at(-1)).toBeCloseTo(390, 1);
  const both = await runScenario(scenario({ trace: 'trace.csv', speed: 2 }), { files: TRACE });
  expect(both).toMatchObject({ code: 2, stderr: expect.stringContaining('give only one') });
});

const SHORT_AND_LONG = [
  { name: 'short', corpus: 'items.jsonl', sample: 'all' },
  { name: 'long', corpus: 'long.jsonl', sample: 'all' },
];
const LONG = { 'long.jsonl': corpus(5, 5).replaceAll('"text":"', '"text":"LENGTHY ') };

test('a mix sends its workloads by weight in one cell, and times each apart', async () => {
  const { url } = await serveSlowly(({ raw }) => (raw.includes('LENGTHY') ? 1500 : 0));
  const workloads = [...SHORT_AND_LONG, { name: 'both', mix: { short: 90, long: 10 } }];
  const run = await runScenario({ arms: armAt(url), workloads }, { files: LONG });
  expectMeasured(run);
  const [short, long] = run.summary.cells.find(({ workload }) => workload === 'both')?.parts ?? [];
  expect([short, long]).toMatchObject([
    { workload: 'short', calls: 40 },
    { workload: 'long', calls: 4 },
  ]);
  // Halfway between the two, since the steady clock of a second try reads short.
  expect(long?.latencyMs.p50.value).toBeGreaterThan(750);
  expect(short?.latencyMs.p50.value).toBeLessThan(750);
});

test('a mix of a workload that does not exist names the nearest', async () => {
  const workloads = [...SHORT_AND_LONG, { name: 'both', mix: { shorts: 9, long: 1 } }];
  const run = await runScenario({ arms: armAt((await serve()).url), workloads }, { files: LONG });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(/"shorts".*short/s) });
});

test('a list of caps gives a cell for each, with the same calls', async () => {
  const { url } = await serveSlowly(50);
  const run = await runScenario({ arms: armAt(url), load: { concurrency: [2, 64] } });
  expectMeasured(run);
  const [tight, loose] = run.summary.cells;
  expect(tight?.inFlight).toMatchObject({ cap: 2, max: 2 });
  expect(loose?.inFlight.max).toBeGreaterThan(2);
  // 40 calls of 50 ms, two at a time, take a second; they were all due within a fifth of it.
  expect(tight?.latencyMs.p99.value).toBeGreaterThan(750);
  const sent = (id?: string) =>
    run.calls.filter(({ cell }) => cell === id).map(({ dueMs, item }) => `${dueMs} ${item}`);
  expect(sent(tight?.id).sort()).toEqual(sent(loose?.id).sort());
});
