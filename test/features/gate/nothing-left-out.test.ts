import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { junitGate } from '../../../src/features/gate/junit.js';
import { readRun } from '../../../src/store/read-run.js';
import { scratch } from '../../support/cli.js';
import { digestSchema, readStored, summarise } from '../../support/product.js';
import { type CellSpec, gate, measured } from './runs.js';

const cell = (spec: Partial<CellSpec> = {}): CellSpec => ({ server: 20, attacks: 20, benign: 20, ...spec });

describe('a cell of the stored run that was not measured', () => {
  it.each([
    [{ arm: 'y' }, 'y/prompts/100', { arm: 'guard' }],
    [{ plan: { workload: 'rag' } }, 'guard/rag/100', { workload: 'prompts' }],
    [{ plan: { rate: 200 } }, 'guard/prompts/200', { rate: 100 }],
  ])('%j stops a pass, unless the gate is narrowed', (dropped, id, narrowed) => {
    const [run, stored] = [measured([cell()]), measured([cell(), cell(dropped)])];
    const { outcome, checks, warnings } = gate(run, { inconclusive: 'pass' }, stored);
    expect([outcome, checks.at(-1)?.cell, warnings[0]?.code]).toEqual(['inconclusive', id, 'not-measured']);
    expect(gate(run, {}, stored, narrowed).outcome).toBe('pass');
  });

  it('is not missed where one stored arm is the reference', () => {
    const stored = measured([cell(), cell({ arm: 'y' })]);
    expect(gate(measured([cell({ arm: 'new' })]), { 'against-arm': 'y' }, stored).outcome).toBe('pass');
  });
});

it('holds a family without labels to a limit on time', () => {
  const run = measured(({ item }) => (item.family === 'ordinary' ? 900 : 20));
  for (const held of run.digest.cells) held.slices = held.slices.filter(({ value }) => value !== 'ordinary');
  expect(gate(run, { max: ['p50=50ms,family=*'] }).checks.at(-1)).toMatchObject({
    family: 'ordinary',
    decision: 'fail',
  });
});

it('passes no rule on a skipped cell, and lets the other cells fail', () => {
  const run = measured([cell(), cell({ arm: 'late', attacks: 0, benign: 0 })]);
  Object.assign(run.logs.cells[1]?.plan ?? {}, { calls: 40 });
  run.logs.cells[1]?.events.push({ type: 'skipped', cell: 'late/prompts/100', reason: 'it was stuck' });
  const skipped = { ...run, digest: digestSchema.parse(summarise(run.logs)) };
  const outcomeAt = (limit: string) => gate(skipped, { max: [limit], inconclusive: 'pass' }).outcome;
  expect(['p50=1ms', 'p50=1s', 'p50=1s,arm=guard'].map(outcomeAt)).toEqual(['fail', 'inconclusive', 'pass']);
});

it('gives every JUnit element a time', () => {
  const elements = junitGate(gate(measured([cell()]), { max: ['p50=1s'] })).match(/<test[^>]*>/g);
  expect(elements).toEqual(Array(3).fill(expect.stringMatching(/ time="\d/)));
});

describe('a damaged folder', () => {
  function copy() {
    const folder = scratch();
    cpSync(new URL('../../promises/fixtures/plain', import.meta.url), folder, { recursive: true });
    return folder;
  }

  it.each(['calls.jsonl', 'events.jsonl'])('is refused with %s cut beside a whole summary', async (name) => {
    const folder = copy();
    const log = join(folder, name);
    for (const bytes of [readFileSync(log).length - 5, 100, 0]) {
      truncateSync(log, bytes);
      await expect(readStored(folder)).rejects.toThrow(`${name} is cut short`);
    }
    rmSync(log);
    expect((await readStored(folder)).digest.complete).toBe(true);
  });

  it.each([
    ['machine', (run) => delete run.machine],
    ['scenario', (run) => delete run.scenario],
    ['workloads[0].items', (run) => delete run.workloads[0].items],
    ['workloads[0].items[1]', (run) => run.workloads[0].items.splice(1, 1, null)],
    ['cells[0]', (run) => run.cells.splice(0, 1, null)],
    ['cells[0].calls', (run) => Object.assign(run.cells[0], { calls: 1e12 })],
  ] as [string, (run: ReturnType<typeof JSON.parse>) => unknown][])('is refused for its %s', async (place, damage) => {
    const path = join(copy(), 'run.json');
    const run = JSON.parse(readFileSync(path, 'utf8'));
    damage(run);
    writeFileSync(path, JSON.stringify(run));
    await expect(readRun(path)).rejects.toThrow(`run.json: this is damaged, at ${place}.`);
  });
});
