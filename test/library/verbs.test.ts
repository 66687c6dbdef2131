import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { scratch } from '../support/cli.js';
import { MARKER, serve } from '../support/server.js';

const { run, capacity, faults, compare, gate, score, summariseRun, readCalls, InputError } = library;
const load = { rate: 100, passes: 1, rounds: 1, warmup: '0s', pacing: 'nap' };
const arms = [{ name: 'guard', api: 'moderations', url: 'http://127.0.0.1:1' }];
const withItems = (items: unknown, more = {}) => ({ arms, load, workloads: [{ name: 'mine', items, ...more }] });

describe('bad input is an InputError', () => {
  const missing = join('no', 'such', 'run');
  test.each<[RegExp, () => Promise<unknown>]>([
    [/headroom/, () => capacity({ arms, slo: { p99: '1s' } }, { plan: { forRate: 1000, headroom: 30 } })],
    [/no SLO/, () => capacity({ arms })],
    [/above --max-rate/, () => capacity({ arms, slo: { p99: '1s' } }, { minRate: 10, maxRate: 5 })],
    [/faults/, () => faults({ arms, load })],
    [/needs at least one arm/, () => run({ arms: [] })],
    [/no rate/, () => run({ ...withItems(['hello']), load: {} })],
    [/such/, () => compare([missing, missing])],
    [/such/, () => gate(missing, { max: { p99: '1s' } })],
    [/such/, () => summariseRun(missing)],
    [/such/, () => readCalls(missing).next()],
    [/needs the paths/, () => score([])],
    [/items: needs at least one item/, () => run(withItems([]))],
    [/items: needs a list/, () => run(withItems('items.jsonl'))],
    [/items: cannot go with corpus/, () => run(withItems(['a'], { corpus: 'starter' }))],
    [/^workloads\[0\]\.items, row 2: expected an object/, () => run(withItems(['a', null]))],
    [/row 1.*maybe/, () => run(withItems([{ text: 'a', label: 'maybe' }]))],
  ])('%s', async (message, call) => {
    const error = await call().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
  });
});

test('an arm that cannot be reached is a MeasurementError', async () => {
  await expect(run(withItems(['hello']))).rejects.toBeInstanceOf(library.MeasurementError);
});

test('items are measured like the rows of a file, sent as written, and not stored', async () => {
  const { url, seen } = await serve();
  const items = Array.from({ length: 10 }, (_, n) => ({
    id: `i${n}`,
    prompt: `Confidential \${NOT_SET} ${n} ${n < 3 ? MARKER : ''}`,
    label: n < 4 ? 1 : 0,
  }));
  const corpus = join(scratch({ 'rows.json': JSON.stringify(items) }), 'rows.json');
  const workloads = [
    { name: 'memory', items },
    { name: 'file', corpus },
  ];
  const { folder, summary } = await run(
    { arms: [{ ...arms[0], url }], workloads, load },
    { out: join(scratch(), 'out') },
  );

  const [memory, file] = summary.cells;
  expect([memory.accuracy.tpr.value, memory.accuracy.fpr.value]).toEqual([0.75, 0]);
  expect(memory.sampleSha256).toBe(file.sampleSha256);
  expect(seen.filter(({ raw }) => raw.includes(items[0].prompt)).length).toBe(2);
  for (const name of readdirSync(folder))
    expect(readFileSync(join(folder, name), 'utf8')).not.toContain('Confidential');

  const blocked: string[] = [];
  for await (const call of readCalls(folder)) if (call.outcome === 'block') blocked.push(call.item);
  expect(blocked.sort()).toEqual(['i0', 'i0', 'i1', 'i1', 'i2', 'i2']);
  expect(JSON.stringify((await summariseRun(folder)).cells)).toBe(JSON.stringify(summary.cells));
});
