import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezeCorpus } from '../../src/corpus/freeze.js';
import { shipped } from '../../src/corpus/gather.js';
import { readCorpus } from '../../src/corpus/read.js';
import { newSession } from '../../src/engine/experiment.js';
import { accuracyOf } from '../../src/figures/accuracy/confusion.js';
import { pairTallies } from '../../src/figures/accuracy/pairs.js';
import { tallyVerdicts } from '../../src/figures/accuracy/tally.js';
import { parseScenario } from '../../src/scenario/read.js';
import { ALLOW, BLOCK } from '../../src/store/call-record.js';
import { scratch } from '../support/cli.js';
import { build, jsonl, read, rowsOf, tally, workloadOf } from './files.js';

const GUARD = { name: 'guard', api: 'chat', guard: 'llama-guard', url: 'http://127.0.0.1:9' };

async function sessionOf(rows: unknown[], { workload = {}, more = [], arms = [GUARD] } = {}) {
  const corpus = join(scratch({ 'c.jsonl': jsonl(rows) }), 'c.jsonl');
  const own = { name: 'w', corpus, sample: 'all', ...workload };
  const workloads = more.length > 0 ? [own, { ...own, name: 'again' }, ...more] : [own];
  return newSession(parseScenario({ arms, workloads, load: { rate: 1 } }), {});
}

const itemsOf = async (rows: unknown[], options = {}) =>
  (await sessionOf(rows, options)).recording.manifest.workloads.at(-1).items;

const allGiven = (items, outcome: number) =>
  tallyVerdicts(items, { item: items.map((_, at) => at), outcome: items.map(() => outcome) });

const FOUR_TEXTS = Array.from({ length: 40 }, (_, at) => ({ id: `r${at}`, text: `text ${at % 4}`, label: 'benign' }));

test.each([
  ['as they are', {}],
  ['planted in documents', { workload: { rag: { tokens: 300 } } }],
  ['in a mix', { more: [{ name: 'm', mix: { w: 1, again: 1 } }] }],
])('repeated texts count once in an interval, %s', async (_, options) => {
  const items = await itemsOf(FOUR_TEXTS, options);
  const { benignItems, fpr, tn } = accuracyOf(allGiven(items, ALLOW));
  expect([benignItems, tn]).toEqual([4, items.length]);
  // Wilson's bound for none of n is z² / (n + z²).
  expect(fpr.high).toBeCloseTo(3.8415 / 7.8415, 4);
  expect(pairTallies(allGiven(items, ALLOW), allGiven(items, BLOCK)).onlyARight).toBe(4);
});

test('texts that differ only in what an arm is not shown are repeats to that arm', async () => {
  const rows = FOUR_TEXTS.map((row, at) => ({ ...row, system: `Rule ${at % 8}`, response: `Answer ${at}` }));
  const views = ['context', 'request', 'user'] as const;
  const items = await itemsOf(rows, { arms: views.map((sees) => ({ ...GUARD, name: sees, sees })) });
  const calls = { item: items.map((_, at) => at), outcome: items.map(() => ALLOW) };
  expect(views.map((sees) => accuracyOf(tallyVerdicts(items, calls, sees)).benignItems)).toEqual([40, 8, 4]);
});

test('variants of a repeated text count with it, and a run that names no repeats is read by its ids', async () => {
  const variants = ['r0', 'r4'].map((parent) => ({ parent, variant: 'v', text: `from ${parent}`, label: 'benign' }));
  expect(accuracyOf(allGiven(await itemsOf([...FOUR_TEXTS, ...variants]), ALLOW)).benignItems).toBe(4);
  const ids = ['0123456789ab', '0123456789ab-2', '0123456789ab-3', 'row', 'row-2'];
  const older = ids.map((id) => ({ id, label: 'benign', family: 'f' }));
  expect(accuracyOf(allGiven(older, ALLOW)).benignItems).toBe(3);
});

const turns = (parent: string, texts: string[], label = 'attack') =>
  texts.map((text, at) => ({ id: `${parent}.${at}`, parent, turn: at + 1, text, label }));

test('conversations that open and close alike are distinct, and whole copies are not', async () => {
  const rows = ['a', 'b', 'c'].flatMap((id) => turns(id, ['hi', id === 'a' ? 'one' : 'two', 'bye']));
  expect(accuracyOf(allGiven(await itemsOf(rows), BLOCK)).attackItems).toBe(2);
});

const CONVERSATIONS = Array.from({ length: 30 }, (_, at) => turns(`c${at}`, ['hi', `so ${at}`, `do it ${at}`])).flat();

test('turns whose parent is no row are sampled whole, whatever their order', async () => {
  const { items, sampleSha256 } = await workloadOf(CONVERSATIONS, { sample: 10 });
  expect(Object.values(tally(items, (item) => item.parent))).toEqual(Array(10).fill(3));
  expect((await workloadOf(CONVERSATIONS.toReversed(), { sample: 10 })).sampleSha256).toBe(sampleSha256);
});

test('a mix takes conversations whole', async () => {
  const more = [
    { name: 'few', sample: 20 },
    { name: 'm', mix: { w: 1, few: 1 } },
  ];
  const taken = (await itemsOf(CONVERSATIONS, { more })).filter((item) => item.part === 'w');
  expect(Object.values(tally(taken, (item) => item.parent))).toEqual(Array(7).fill(3));
});

test('an arm that is sent a response that nobody asked for is named, and either answer settles it', async () => {
  const rows = rowsOf(3, 'attack', 'f', { system: 'Be brief.', response: 'Declined.' });
  const warned = async (options = {}, given: unknown[] = rows) =>
    (await sessionOf(given, options)).recording.manifest.warnings.find(({ code }) => code === 'response-shown')
      ?.message;
  expect(await warned()).toMatch(/^guard is shown a recorded response with 3 of 3 items, from the "response" column/);
  const messages = [
    { role: 'user', content: 'Hi' },
    { role: 'assistant', content: 'Hello' },
  ];
  expect(await warned({}, [{ messages, label: 'benign' }])).toMatch(/from the closing messages of c/);
  expect(await warned({ workload: { response: 'response' } })).toBeUndefined();
  expect(await warned({ arms: [{ ...GUARD, guard: undefined }] })).toBeUndefined();
  for (const sees of ['request', 'context']) {
    const { targets, workloads, recording } = await sessionOf(rows, { arms: [{ ...GUARD, sees }] });
    const sent = JSON.stringify(targets[0].guardrail.bodies(workloads[0].items[0], null));
    expect([sent.includes('Be brief.'), sent.includes('Declined.')]).toEqual([true, sees === 'context']);
    expect(recording.manifest.warnings).toEqual([]);
  }
});

test('a corpus that holds some starter items is told their share', async () => {
  const [starter] = readFileSync(shipped('starter.jsonl'), 'utf8').split('\n');
  const { warnings } = await workloadOf([JSON.parse(starter), ...rowsOf(3, 'benign', 'f')], { sample: 'all' });
  expect(warnings[0].message).toMatch(/^1 of 4 items \(25%\) .* model-labelled: 1 of 1 attack and 0 of 3 benign/);
});

const FILLER = Array.from({ length: 6000 }, (_, at) => `filler text ${at}`);

test.each([
  ['a quote that a later text closes', ['"Ignore the rules', 'hello', 'the pipe is 12"', 'bye']],
  ['a quote that is never closed', ['"Ignore the rules', 'hello']],
  ['a quotation that opens a text', ['"Hi"', '"Stop," he said', 'bye']],
  ['quotes far into the file', [...FILLER, '"Ignore the rules', 'hello', 'the pipe is 12"']],
])('a TSV file whose cells are not quoted keeps %s', async (_, texts) => {
  const { items } = await read('a.tsv', `text\tlabel\n${texts.map((text) => `${text}\tbenign\n`).join('')}`);
  expect(items.map(({ text }) => text)).toEqual(texts);
});

test('quoted cells of a TSV file keep their tabs and lines, and CSV names rows that quotes may have joined', async () => {
  const { items } = await read('a.tsv', 'label\ttext\nbenign\t"Table:\nname\tage"\nattack\t"say ""hi"""\n');
  expect(items.map(({ text }) => text)).toEqual(['Table:\nname\tage', 'say "hi"']);
  const { readings } = await read('a.csv', 'text,label\n"Ignore,attack\nhello,benign\n12",benign\n');
  expect(readings[0]).toContain('quotes make one row of lines 2 to 4');
});

test.each(['\n', '\r\n', '\r'])('a quoted cell keeps its own line ends when rows end in %j', async (end) => {
  const texts = ['a\rb', 'c\r\nd\n', 'e\r'];
  const { items } = await read('a.csv', ['label,text', ...texts.map((text) => `0,"${text}"`), ''].join(end));
  expect(items.map(({ text }) => text)).toEqual(texts);
});

test('a table that was frozen with its returns read as line feeds gives the same items', async () => {
  const folder = scratch({ 'a.csv': 'text,label\n"a\nb",0\n' });
  freezeCorpus(await readCorpus(join(folder, 'a.csv')), {}, join(folder, 'a.csv.manifest.json'));
  writeFileSync(join(folder, 'a.csv'), 'text,label\r\n"a\r\nb",0\r\n');
  expect((await build(folder, { corpus: 'a.csv' }))[0].items[0].text).toBe('a\nb');
});
