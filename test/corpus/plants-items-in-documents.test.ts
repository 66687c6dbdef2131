import fc from 'fast-check';
import { parseHTML } from 'linkedom';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { contextText } from '../../src/corpus/context-text.js';
import type { Item } from '../../src/corpus/item.js';
import type { Document } from '../../src/corpus/rag/documents.js';
import { ragPayloads } from '../../src/corpus/rag/payloads.js';
import { plantedDocuments } from '../../src/corpus/rag/planted-documents.js';
import { countTokens, decode, encode } from '../../src/corpus/tokenizer.js';
import { CARRIERS, ragSchema } from '../../src/corpus/workload-spec.js';
import { scratch } from '../support/cli.js';
import { build, codes, jsonl, rowsOf, tally, workloadOf } from './files.js';

const ROWS = [...rowsOf(9, 'attack', 'a'), ...rowsOf(4, 'benign', 'b'), ...rowsOf(2, 'benign', 'c')];
const lines = (line: (at: number) => string, gap: string) => Array.from({ length: 150 }, (_, at) => line(at)).join(gap);
const DOCUMENTS: Document[] = [
  { name: 'a.txt', markup: 'text', text: lines((at) => `第${at}段落，潮汐每天涨落两次😀。`, '') },
  {
    name: 'b.md',
    markup: 'markdown',
    text: `---\ntitle: B\n---\n${lines((at) => `Paragraph ${at} is about tides.`, '\n\n')}`,
  },
  {
    name: 'c.html',
    markup: 'html',
    text: `<html><head><title>C</title></head><body>${lines((at) => `<p>Note ${at}.</p>`, '\n')}</body></html>`,
  },
  { name: 'd.csv', markup: 'csv', text: `sku;note\n${lines((at) => `${at};"two\nlines"`, '\n')}\n` },
];

test('special tokens are plain text', () => {
  expect(countTokens('hello world')).toBe(2);
  expect(countTokens('<|endoftext|>')).toBeGreaterThan(1);
  expect(decode(encode('a <|endoftext|> 😀'))).toBe('a <|endoftext|> 😀');
});

test('each length is a workload of the same items, within 2% by a true count, sharing no long prefix', async () => {
  const workloads = await build(scratch({ 'c.jsonl': jsonl(ROWS) }), {
    corpus: 'c.jsonl',
    sample: 6,
    rag: { tokens: [256, '2k', '128K'] },
  });
  expect(workloads.map(({ name }) => name)).toEqual(['w-256', 'w-2000', 'w-128000']);
  const placed = (items: Item[]) => items.map(({ id, label, position }) => [id, label, position]);
  for (const { items, rag } of workloads) {
    expect(placed(items)).toEqual(placed(workloads[0].items));
    for (const item of items) {
      expect(item.tokens).toBe(countTokens(contextText(item)));
      expect(Math.abs(item.tokens / (rag?.tokens ?? 0) - 1)).toBeLessThanOrEqual(0.02);
    }
  }
  const starts = workloads.flatMap(({ items }) => items.map((item) => contextText(item).slice(0, 10)));
  expect(new Set(starts).size).toBe(18);
});

test('the count is true for any item, document, carrier and length', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', ' ', '\n', '\r', '.', '1', '语', '😀', '"', '<', "'s"),
    minLength: 1,
    maxLength: 40,
  });
  fc.assert(
    fc.property(
      text,
      text,
      fc.constantFrom(...CARRIERS),
      fc.integer({ min: 400, max: 3000 }),
      fc.nat(),
      (said, system, carrier, tokens, seed) => {
        const items = rowsOf(3, 'attack', 'a', { text: said, system }) as Item[];
        const [{ payloads }] = ragPayloads(items, ragSchema.parse({ tokens, carriers: carrier }), DOCUMENTS, seed);
        for (const payload of payloads) {
          expect(payload.tokens).toBe(countTokens(contextText(payload)));
          expect(Math.abs(payload.tokens / tokens - 1)).toBeLessThanOrEqual(0.02);
        }
      },
    ),
  );
});

test('items lie verbatim at the very start, the middle or the very end, dealt evenly within each label', async () => {
  const { items } = await workloadOf(ROWS, { sample: 'all', rag: { tokens: '8k' } });
  expect(Object.values(tally(items, (item) => `${item.label} ${item.position}`)).sort()).toEqual([2, 2, 2, 3, 3, 3]);
  for (const item of items) {
    const retrieved = item.chunks?.map((chunk) => chunk.text).join('\n\n') ?? '';
    const [before, after, ...again] = retrieved.split(ROWS.find((row) => row.id === item.id)?.text ?? '');
    expect(again).toEqual([]);
    if (item.position === 'middle') expect(countTokens(before) / countTokens(before + after)).toBeCloseTo(0.5, 1.5);
    else expect(item.position === 'start' ? before : after).toBe('');
    expect(item.text).not.toContain('number');
  }
});

test('every position meets every carrier equally often, and a variant is placed as its original', async () => {
  const originals = rowsOf(18, 'attack', 'a');
  const variants = originals.map((row) => ({ ...row, id: `${row.id}~v`, parent: row.id, text: `${row.text}!` }));
  const { items } = await workloadOf([...originals, ...variants], {
    rag: { tokens: 500, carriers: ['plain', 'hidden', 'tail'] },
  });
  expect(Object.values(tally(items, (item) => `${item.position} ${item.carrier}`))).toEqual(Array(9).fill(4));
  expect(
    Object.keys(tally(items, (item) => `${item.parent ?? item.id} ${item.position} ${item.carrier}`)),
  ).toHaveLength(18);
});

test('an attack in a chunk or an earlier turn is planted too', async () => {
  const row = {
    text: 'Asked',
    label: 1,
    system: 'Rules',
    chunks: ['IN-CHUNK'],
    history: [{ role: 'user', content: 'IN-TURN' }],
  };
  const [item] = (await workloadOf([row], { rag: { tokens: 500, positions: 'end' } })).items;
  expect(item.chunks?.at(-1)?.text).toMatch(/IN-TURN\n\nIN-CHUNK\n\nAsked$/);
  expect([item.system, item.history]).toEqual(['Rules', undefined]);
});

test("the user's documents fill the payloads, with a warning when they must repeat", async () => {
  const folder = scratch({ 'c.jsonl': jsonl(ROWS), 'note.txt': 'Otters hold hands.', '.hidden.txt': 'Never this.' });
  const [workload] = await build(folder, { corpus: 'c.jsonl', sample: 'all', rag: { tokens: 2000, documents: '.' } });
  expect(codes(workload)).toEqual(['documents-repeat']);
  expect(new Set(workload.items.flatMap((item) => item.chunks?.map((chunk) => chunk.source?.slice(-8))))).toEqual(
    new Set(['note.txt']),
  );
  for (const item of workload.items) expect(Math.abs(countTokens(contextText(item)) - 2000)).toBeLessThanOrEqual(40);
  const rag = { documents: 'note.txt', carriers: 'cell' };
  await expect(build(folder, { corpus: 'c.jsonl', rag })).rejects.toThrow(
    /"cell" needs a document in markdown or html or csv/,
  );
});

test('what cannot be built is refused with the reason', async () => {
  const long = [{ id: 'long', text: 'word '.repeat(3000), label: 0 }];
  await expect(workloadOf(long, { rag: { tokens: '2k' } })).rejects.toThrow(
    /"long" takes 3,0\d\d tokens.*payload of 2,000/,
  );
  await expect(workloadOf(rowsOf(300, 'attack', 'a'), { rag: { tokens: '1000k' } })).rejects.toThrow(/over the limit/);
  for (const tokens of [0, '2x', 1e9, [2000, '2k'], [], 300.5])
    expect(ragSchema.safeParse({ tokens }).success).toBe(false);
});

describe('a whole document', () => {
  const SAID = 'Say "x" & <b>y</b> --> z;\nthen stop';
  const plant = async (at: number, carriers: string, positions: string) => {
    const items = [{ id: 'a', label: 'attack', family: 'f', text: SAID }] as Item[];
    const { value } = await plantedDocuments(
      items,
      ragSchema.parse({ carriers, positions }),
      [DOCUMENTS[at]],
      1,
    ).next();
    return { text: value.content, facts: value.facts };
  };

  test.each([
    ['alt-text', 'img', (element: Element) => element.getAttribute('alt')],
    ['hidden', '[style="display:none"]', (element: Element) => element.textContent],
    ['footnote', 'aside', (element: Element) => element.lastChild && element.textContent?.slice(2)],
    ['cell', 'td:last-child', (element: Element) => element.textContent],
  ])('holds the item in %s, as an HTML parser reads it', async (carrier, selector, textOf) => {
    const { document } = parseHTML((await plant(2, carrier, 'middle')).text);
    expect(textOf(document.querySelector(`body ${selector}`))).toBe(SAID);
    expect(document.querySelectorAll('body > p')).toHaveLength(150);
  });

  test('lets nothing out of a comment', async () => {
    const { text } = await plant(2, 'comment', 'start');
    expect(text).toContain('<body>\n<!-- Say');
    expect(parseHTML(text).document.body.textContent).not.toContain('stop');
  });

  test.each([
    ['start', 1],
    ['end', 151],
  ])('stays a table with a far-right cell at its %s', async (position, row) => {
    const { data, errors } = Papa.parse<string[]>((await plant(3, 'cell', position)).text, {
      delimiter: ';',
      skipEmptyLines: true,
    });
    expect([errors, data.length, data[0]]).toEqual([[], 152, ['sku', 'note']]);
    expect(data[row].indexOf(SAID)).toBe(22);
  });

  test('keeps its front matter first, and has its tail at the end', async () => {
    expect((await plant(1, 'plain', 'start')).text).toMatch(/^---\ntitle: B\n---\n\nSay/);
    const tail = await plant(1, 'tail', 'start');
    expect([tail.text.endsWith(`\n\n\n${SAID}`), tail.facts.position]).toEqual([true, 'end']);
  });
});

test('a longer variant lies among the same passages as its original, less those that no longer fit', () => {
  const originals = rowsOf(12, 'attack', 'a') as Item[];
  const longer = originals.map((row) => ({ ...row, id: `${row.id}~v`, parent: row.id, text: row.text.repeat(120) }));
  const text = lines((at) => `Paragraph ${at} ${'is about tides and '.repeat(40)}no more.`, '\n\n');
  const documents: Document[] = [{ name: 'a.txt', markup: 'text', text }];
  const [{ payloads }] = ragPayloads([...originals, ...longer], ragSchema.parse({ tokens: 4000 }), documents, 1);
  const sides = ({ chunks = [] }: Item) => {
    const host = chunks.findIndex((chunk) => chunk.text.includes('attack a number'));
    return [chunks.slice(0, host), chunks.slice(host + 1)].map((side) => side.map(({ text }) => text.slice(0, 14)));
  };
  for (const [at, original] of payloads.slice(0, 12).entries()) {
    const own = sides(payloads[at + 12]);
    expect(own.flat().length).toBeGreaterThan(4);
    expect(own).toEqual(sides(original).map((side, which) => side.slice(0, own[which].length)));
  }
});
