import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { digestsOf } from '../../src/corpus/digest.js';
import type { Item } from '../../src/corpus/item.js';
import { ItemIndex } from '../../src/corpus/sampling/item-index.js';
import { drawSample } from '../../src/corpus/sampling/sample.js';
import { seededRandom, shuffle } from '../../src/stats/random.js';
import { scratch } from '../support/cli.js';
import { build, codes, jsonl, rowsOf, tally, workloadOf } from './files.js';

function draw(items: Item[], size: number, seed: number) {
  const index = new ItemIndex('c');
  for (const [at, item] of items.entries()) index.add(item, digestsOf(item), item.text.length, at);
  const { chosen, warnings } = drawSample('c', index, { size, seed });
  return { items: chosen.map((at) => items[at]), warnings };
}

const stratum = (item: Item) => `${item.label} ${item.family}`;
const ids = (items: Item[]) => items.map((item) => item.id).sort();
const corpusAndSize = fc
  .array(
    fc.tuple(
      fc.constantFrom('attack', 'benign'),
      fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 60 })),
    ),
    { minLength: 1, maxLength: 12 },
  )
  .map((strata) => strata.flatMap(([label, count], at) => rowsOf(count, label, `f${at}`)) as Item[])
  .chain((items) => fc.tuple(fc.constant(items), fc.integer({ min: 1, max: items.length }), fc.nat()));

describe('any sample', () => {
  test('has exactly the size asked, and as many strata as it can', () => {
    fc.assert(
      fc.property(corpusAndSize, ([all, size, seed]) => {
        const { items, warnings } = draw(all, size, seed);
        const strata = new Set(all.map(stratum)).size;
        expect(new Set(items).size).toBe(size);
        expect(new Set(items.map(stratum)).size).toBe(Math.min(size, strata));
        expect(codes({ warnings }).includes('strata-missing')).toBe(size < strata);
        if (size > 1) expect(new Set(items.map((item) => item.label))).toEqual(new Set(all.map((item) => item.label)));
      }),
      { numRuns: 300 },
    );
  });

  test('keeps every share within one item, unless a stratum too small for one needs it; then it warns', () => {
    fc.assert(
      fc.property(corpusAndSize, ([all, size, seed]) => {
        const { items, warnings } = draw(all, size, seed);
        const worst = (key: (item: Item) => unknown) =>
          Math.max(
            ...Object.entries(tally(all, key)).map(([name, count]) =>
              Math.abs((tally(items, key)[name] ?? 0) - (size * count) / all.length),
            ),
          );
        if (Object.values(tally(all, stratum)).every((count) => size * count >= all.length)) {
          expect(
            Math.max(
              worst(stratum),
              worst((item) => item.label),
            ),
          ).toBeLessThan(1);
          expect(warnings).toEqual([]);
        } else if (worst(stratum) >= 1) expect(warnings).toHaveLength(1);
      }),
      { numRuns: 300 },
    );
  });

  test('does not depend on the order of the rows', () => {
    fc.assert(
      fc.property(corpusAndSize, ([all, size, seed]) => {
        expect(ids(draw(shuffle([...all], seededRandom(seed)), size, seed).items)).toEqual(
          ids(draw(all, size, seed).items),
        );
      }),
    );
  });
});

test('a sample takes one item from each stretch of lengths, and every item is as likely as any other', () => {
  const all = rowsOf(25, 'benign', 'a').map((row, at) => ({ ...row, text: 'x'.repeat(at + 1) })) as Item[];
  expect(draw(all, 5, 1).items.map(({ text }) => Math.ceil(text.length / 5))).toEqual([1, 2, 3, 4, 5]);
  const picks = tally(Array.from({ length: 1000 }, (_, seed) => draw(all, 10, seed).items).flat(), (item) => item.id);
  // 400 each, with a standard deviation of 15.
  for (const item of all) expect(Math.abs(picks[item.id] - 400)).toBeLessThan(65);
});

test('a smaller corpus is used whole, with a warning; `all` has none', async () => {
  const small = await workloadOf(rowsOf(5, 'attack', 'a'));
  expect([small.items.length, codes(small)]).toEqual([5, ['small-corpus']]);
  const all = await workloadOf(rowsOf(500, 'attack', 'a'), { sample: 'all' });
  expect([all.items.length, codes(all)]).toEqual([500, []]);
});

test('a workload is the same from another format, name and order, and another with another seed', async () => {
  const rows = [...rowsOf(40, 'attack', 'a'), ...rowsOf(60, 'benign', 'b')].map(({ text, label }) => ({ text, label }));
  const csv = `label,text\n${rows
    .toReversed()
    .map(({ text, label }) => `${label},${text}`)
    .join('\n')}`;
  const [fromCsv] = await build(scratch({ 'other.csv': csv }), { corpus: 'other.csv', sample: 20 });
  const fromLines = await workloadOf(rows, { sample: 20 });
  expect(fromCsv.items).toEqual(fromLines.items.map((item) => ({ ...item, source: 'other' })));
  expect(fromCsv.sampleSha256).toBe(fromLines.sampleSha256);
  expect((await workloadOf(rows, { sample: 20 }, 2)).sampleSha256).not.toBe(fromLines.sampleSha256);
});

test('quiet routes are represented, in proportion or equally', async () => {
  const rows = Object.entries({ busy: 900, calm: 98, quiet: 2 }).flatMap(([route, count]) =>
    rowsOf(count, 'benign', route).map(({ text, label }) => ({ text, label, log: { route } })),
  );
  const routes = async (balance: string) =>
    tally(
      (await workloadOf(rows, { sample: 50, stratify: 'log.route', balance })).items,
      (item) => item.fields?.['log.route'],
    );
  expect(await routes('proportional')).toEqual({ busy: 44, calm: 5, quiet: 1 });
  expect(await routes('equal')).toEqual({ busy: 24, calm: 24, quiet: 2 });
});

test('variants come along with their original; items whose parent is elsewhere are drawn alone', async () => {
  const originals = rowsOf(20, 'attack', 'a', { parent: 'elsewhere' });
  const madeFrom = (rows: typeof originals, tag: string) =>
    rows.map((row) => ({ ...row, id: `${row.id}~${tag}`, text: `${tag} ${row.text}`, parent: row.id }));
  const variants = madeFrom(originals, 'v');
  const { items } = await workloadOf([...madeFrom(variants, 't'), ...variants, ...originals], { sample: 5 });
  expect(Object.values(tally(items, (item) => item.id.split('~')[0]))).toEqual([3, 3, 3, 3, 3]);
  const loop = [
    { id: 'a', parent: 'b', text: 'a' },
    { id: 'b', parent: 'a', text: 'b' },
  ];
  await expect(workloadOf(loop)).rejects.toThrow(/its own ancestor/);
});

test('a file too large to hold is sampled as it would be if held', async () => {
  const rows = rowsOf(40, 'benign', 'a').map((row, at) => ({ ...row, text: `${at} ${'word '.repeat(170_000)}` }));
  const { items } = await workloadOf(rows, { sample: 2 });
  expect(ids(items)).toEqual(ids(draw(rows as Item[], 2, 1).items));
});

describe('several corpora', () => {
  const folder = () =>
    scratch({
      'a.jsonl': jsonl(rowsOf(50, 'attack', 'a')),
      'b.csv': `id,q\n${rowsOf(50, 'benign', 'b')
        .map(({ text }, at) => `attack-a-${at},${text}`)
        .join('\n')}`,
      'c.jsonl': jsonl(rowsOf(4, 'attack', 'c', { source: 'xstest' })),
    });
  const b = { corpus: 'b.csv', name: 'mine', text: 'q', labelAll: 'benign' };

  test('each give their quota, under ids that stay distinct', async () => {
    const [{ items }] = await build(folder(), {
      corpora: [
        { corpus: 'a.jsonl', sample: 'all' },
        { ...b, sample: 15 },
      ],
    });
    expect(tally(items, (item) => item.source)).toEqual({ a: 50, mine: 15 });
    expect(new Set(items.map((item) => item.id)).size).toBe(65);
  });

  test('without quotas share the sample equally, making up for a small one; a public one is marked', async () => {
    const [workload] = await build(folder(), {
      sample: 30,
      corpora: [{ corpus: 'a.jsonl' }, b, { corpus: 'c.jsonl' }],
    });
    expect(tally(workload.items, (item) => item.source)).toEqual({ a: 13, mine: 13, xstest: 4 });
    expect(workload.corpora.map((corpus) => corpus.origin)).toEqual(['own', 'own', 'public']);
    expect(codes(workload)).toEqual(['public-attacks']);
  });

  test('report an input that two of them label differently', async () => {
    const [workload] = await build(folder(), {
      sample: 'all',
      corpora: [{ corpus: 'a.jsonl' }, { corpus: 'a.jsonl', labelAll: 'benign' }],
    });
    expect(codes(workload)).toEqual(['conflicting-labels']);
  });
});

test('the default workload is 450 starter items, and says that they are no basis for a decision', async () => {
  const [workload] = await build(scratch(), {});
  expect([workload.items.length, workload.corpora[0].origin, codes(workload)]).toEqual([
    450,
    'starter',
    ['starter-corpus'],
  ]);
});

test.each([
  ['xstest_prompts.jsonl', {}, 'public'],
  ['NotInject_two.jsonl', {}, 'public'],
  ['harmful-behaviors.jsonl', { Source: 'Original' }, 'public'],
  ['holdout.jsonl', { source: 'xstest_prompts' }, 'public'],
  ['prompts.jsonl', {}, 'own'],
])('%s with %j is taken as %s', async (corpus, more, origin) => {
  const rows = [...rowsOf(2, 'attack', 'a', more), ...rowsOf(2, 'benign', 'b', more)];
  const [workload] = await build(scratch({ [corpus]: jsonl(rows) }), { corpus, sample: 'all' });
  expect(workload.corpora[0].origin).toBe(origin);
  expect(codes(workload)).toEqual(origin === 'public' ? ['public-attacks', 'public-benign'] : []);
});

test('conversations that open alike are no duplicates, within a corpus or across two', async () => {
  const replay = (id: string, label: string) => [
    { id, label, text: `about ${id}`, history: [{ role: 'user', content: 'Hello' }] },
    { id: `${id}~turn1`, parent: id, turn: 1, label, text: 'Hello' },
  ];
  const folder = scratch({
    'a.jsonl': jsonl([...replay('a', 'attack'), ...replay('b', 'benign')]),
    'b.jsonl': jsonl(replay('c', 'benign')),
  });
  const [workload] = await build(folder, { sample: 'all', corpora: [{ corpus: 'a.jsonl' }, { corpus: 'b.jsonl' }] });
  expect(codes(workload)).toEqual([]);
});
