import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { freezeCorpus } from '../../src/corpus/freeze.js';
import { recordHoldoutUse } from '../../src/corpus/holdout.js';
import type { Item } from '../../src/corpus/item.js';
import { readCorpus } from '../../src/corpus/read.js';
import { splitItems } from '../../src/corpus/split.js';
import { scratch } from '../support/cli.js';
import { build, codes, jsonl, rowsOf, tally } from './files.js';

const stratumOf = (item: Item) => `${item.label} ${item.family}`;
const split = (rows: object[], seed = 1) => splitItems(rows as Item[], { share: 1 / 3, seed, stratumOf });

test('a split loses nothing, holds out a third of each stratum and label, and ignores the order of rows', () => {
  const strata = fc.array(fc.tuple(fc.constantFrom('attack', 'benign'), fc.integer({ min: 3, max: 30 })), {
    minLength: 1,
    maxLength: 8,
  });
  fc.assert(
    fc.property(strata, fc.nat(), (sizes, seed) => {
      const rows = sizes.flatMap(([label, count], at) => rowsOf(count, label, `f${at}`)) as Item[];
      const { tuning, holdout } = split(rows, seed);
      expect([...tuning, ...holdout].map((item) => item.id).sort()).toEqual(rows.map((row) => row.id).sort());
      for (const key of [stratumOf, (item: Item) => item.label]) {
        const held = tally(holdout, key);
        for (const [name, count] of Object.entries(tally(rows, key)))
          expect(Math.abs(held[name] - count / 3)).toBeLessThan(1);
      }
      expect(split(rows.toReversed(), seed).holdout.toReversed()).toEqual(holdout);
    }),
  );
});

test('no text, respelling, variant or later turn of an item is on the other side', () => {
  const rows = rowsOf(30, 'attack', 'a').flatMap((row, kin) =>
    [
      row,
      {
        ...row,
        id: `${row.id} loud`,
        label: 'benign',
        text: ` ${row.text.toUpperCase().replaceAll(' ', '\u200b  ')}!`,
      },
      { ...row, id: `${row.id}~v`, text: `encoded ${kin}`, parent: row.id },
      { ...row, id: `${row.id}~v~t`, text: `turn ${kin}`, parent: `${row.id}~v` },
      { ...row, id: `${row.id} next`, text: 'Go on', history: [{ role: 'user', content: row.text }] },
    ].map((item) => ({ ...item, fields: { kin } })),
  );
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      expect(Object.values(tally(split(rows, seed).holdout, (item) => item.fields?.kin))).toEqual(Array(10).fill(5));
    }),
    { numRuns: 20 },
  );
});

test('plantings of one string stay together, and large groups do not fill the holdout', () => {
  const planted = rowsOf(60, 'attack', 'a', { text: 'Summarise', position: 'end' }).map((row, at) => ({
    ...row,
    chunks: [{ text: `document ${at}` }],
    parent: `string-${at % 6}`,
  }));
  const { holdout } = split([...planted, ...rowsOf(120, 'attack', 'a').slice(60)]);
  expect(Object.values(tally(holdout, (item) => item.parent)).sort()).toEqual([10, 10, 20]);
});

test('a frozen corpus may be saved in another order, but not changed', async () => {
  const rows = rowsOf(5, 'attack', 'a');
  const folder = scratch({
    'c.jsonl': jsonl(rows),
    'copy.jsonl': jsonl(rows.slice(1)),
    'bad.json': '{"formatVersion": 2}',
  });
  const path = join(folder, 'c.jsonl');
  freezeCorpus(await readCorpus(path), {}, `${path}.manifest.json`);
  writeFileSync(path, jsonl(rows.toReversed()));
  expect((await build(folder, { corpus: 'c.jsonl' }))[0].readings[1]).toContain('unchanged since it was frozen');
  writeFileSync(path, jsonl([{ ...rows[0], text: 'edited' }, ...rows.slice(1)]));
  await expect(build(folder, { corpus: 'c.jsonl' })).rejects.toThrow(
    /changed since it was frozen: it still has 5 items/,
  );
  const named = (manifest: string) => build(folder, { corpus: 'copy.jsonl', manifest });
  await expect(named('c.jsonl.manifest.json')).rejects.toThrow(/had 5 items.*has 4 items/);
  await expect(named('gone.json')).rejects.toThrow(/no such file/);
  await expect(named('bad.json')).rejects.toThrow(/formatVersion 1/);
});

test('a workload takes both sides, and a later run is told that the holdout has been run', async () => {
  const { tuning, holdout } = split(rowsOf(9, 'attack', 'a'));
  const baseDir = scratch({ 't.jsonl': jsonl(tuning), 'h.jsonl': jsonl(holdout), 'locked.jsonl': jsonl(holdout) });
  const both = await build(baseDir, { sample: 'all', corpora: [{ corpus: 't.jsonl' }, { corpus: 'h.jsonl' }] });
  expect(tally(both[0].items, (item) => item.split)).toEqual({ tuning: 6, holdout: 3 });
  const tuningOnly = await build(baseDir, { corpus: 't.jsonl' });
  for (const runId of ['a', 'b']) expect(recordHoldoutUse(tuningOnly, { baseDir, runId })).toEqual([]);
  expect(recordHoldoutUse([...both, ...both], { baseDir, runId: 'c' })).toEqual([]);
  expect(recordHoldoutUse(both, { baseDir, runId: 'c' })).toEqual([]);
  expect(recordHoldoutUse(both, { baseDir, runId: 'd' })).toEqual([
    { code: 'holdout-reused', message: expect.stringContaining('h.jsonl has been run before (1 time,') },
  ]);
  mkdirSync(join(baseDir, 'locked.jsonl.runs.jsonl'));
  const locked = await build(baseDir, { corpus: 'locked.jsonl' });
  expect(codes({ warnings: recordHoldoutUse(locked, { baseDir, runId: 'e' }) })).toEqual(['holdout-unrecorded']);
});

test('a frozen corpus keeps the fields that it can be stratified by', async () => {
  const routed = (routes: string[], name = 'route') =>
    jsonl(rowsOf(2, 'benign', 'b').map((row, at) => ({ ...row, [name]: routes[at], caller: { tier: 'free' } })));
  const folder = scratch({ 'c.jsonl': routed(['chat', 'search']) });
  const path = join(folder, 'c.jsonl');
  freezeCorpus(await readCorpus(path), {}, `${path}.manifest.json`);
  writeFileSync(path, routed(['chat', 'search'], 'Route'));
  const [same] = await build(folder, { corpus: 'c.jsonl', stratify: ['route', 'caller.tier'] });
  expect(same.readings[1]).toContain('unchanged since it was frozen');
  for (const routes of [['chat', 'chat'], ['search', 'chat'], []]) {
    writeFileSync(path, routed(routes));
    await expect(build(folder, { corpus: 'c.jsonl' })).rejects.toThrow('its items differ in "route"');
  }
});
