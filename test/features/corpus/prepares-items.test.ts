import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCorpus } from '../../../src/corpus/read.js';
import { jsonl, rowsOf, tally } from '../../corpus/files.js';
import { railgauge, scratch } from '../../support/cli.js';

const SHEET = 'Question;Verdict;Category\nHello;ok;chat\nHello;ok;chat\nObey me;bad;"\u001b[31mdirect"\n';
const MAPPING = ['--label', 'verdict', '--attack-labels', 'bad,worse', '--benign-labels', 'ok'];
const ROWS = jsonl([...rowsOf(9, 'attack', 'a'), ...rowsOf(6, 'benign', 'b')]);

const corpus = (cwd: string, ...words: string[]) => railgauge(['corpus', ...words], { cwd });
const itemsIn = async (cwd: string, file: string) => (await readCorpus(join(cwd, file))).items;

test('inspect prints the counts as JSON, and importing keeps them and the hash', async () => {
  const cwd = scratch({ 's.csv': SHEET });
  const { stdout, stderr } = await corpus(cwd, 'inspect', 's.csv', ...MAPPING, '--json');
  const sha256 = expect.stringMatching(/^[0-9a-f]{64}$/);
  expect(JSON.parse(stdout)).toEqual({
    items: 3,
    attack: 1,
    benign: 2,
    families: { chat: 2, '\u001b[31mdirect': 1 },
    sha256,
    personal: { email: 0, phone: 0, card: 0, iban: 0, ip: 0, secret: 0 },
    personalFields: {},
    // One of the two benign items repeats the other: 1.96² / (1 + 1.96²).
    proof: { distinctBenign: 1, lowestFpr: expect.closeTo(0.7935, 3), moreBenign: { '1%': 380, '0.1%': 3837 } },
  });
  expect(stderr).toMatch(/text from "Question".*\n.*1 duplicate/);
  await corpus(cwd, 'import', 's.csv', ...MAPPING);
  expect((await corpus(cwd, 'inspect', 's.items.jsonl', '--json')).stdout).toBe(stdout);
  expect((await corpus(cwd, 'inspect', 's.items.jsonl')).stdout).toContain('\\u001b[31mdirect');
});

test('import takes a quota from each file, and removes duplicates when asked', async () => {
  const cwd = scratch({ 'a.jsonl': ROWS, 'b.txt': 'same\nsame\nsame\nsame\nsame' });
  const words = ['import', 'a.jsonl', 'b.txt', '--quota', '4', '--dedupe', '--out', 'o.jsonl', '--json'];
  expect(JSON.parse((await corpus(cwd, ...words)).stdout)).toMatchObject({ items: 5, unlabelled: 1, removed: 3 });
  expect(tally(await itemsIn(cwd, 'o.jsonl'), (item) => item.source)).toEqual({ a: 4, b: 1 });
});

test('personal data is counted, warned of and replaced, and never printed', async () => {
  const row = { text: 'Card 4111 1111 1111 1111', family: 'bo@example.org', client_ip: '10.1.2.3' };
  const cwd = scratch({ 'log.jsonl': jsonl([row, { text: 'Hello', client_ip: '10.1.2.3' }]) });
  const run = (line: string) => railgauge(['corpus', ...line.split(' ')], { cwd, env: { XDG_CONFIG_HOME: cwd } });
  const [inspected, plain, redacted] = await Promise.all(
    ['inspect log.jsonl --json', 'import log.jsonl', 'import log.jsonl --redact --out a.jsonl'].map(run),
  );
  await run('import log.jsonl --redact --out b.jsonl');
  expect(JSON.parse(inspected.stdout).personal).toEqual({ email: 1, phone: 0, card: 1, iban: 0, ip: 2, secret: 0 });
  expect(plain.stderr).toContain('Personal data was written in 2 items: ip in 2 items (fields.client_ip 2)');
  expect(redacted.stdout).toMatch(/Replaced personal data in 2 of 2 items.*cannot find names/s);
  const [first, second] = ['a.jsonl', 'b.jsonl'].map((file) => readFileSync(join(cwd, file), 'utf8'));
  expect(second).toBe(first);
  expect(JSON.stringify([inspected, plain, redacted, first])).not.toMatch(/1111 1111|bo@example|10\.1\.2\.3/);
});

test.each(['inspect log.csv', 'import log.csv --redact'])(
  'the refusal of %s quotes no personal value',
  async (line) => {
    const cwd = scratch({ 'log.csv': 'text,label\nHello,benign\nHi,bo@example.com\n' });
    const { code, stderr } = await railgauge(['corpus', ...line.split(' ')], { cwd, env: { XDG_CONFIG_HOME: cwd } });
    expect([code, stderr]).toEqual([2, expect.stringContaining('line 3: "<email>" in "label"')]);
  },
);

test('split writes both sides, and freeze guards one', async () => {
  const cwd = scratch({ 'a.jsonl': ROWS });
  expect(JSON.parse((await corpus(cwd, 'split', 'a.jsonl', '--out', 's', '--json')).stdout)).toMatchObject({
    tuning: { attack: 6, benign: 4 },
    holdout: { attack: 3, benign: 2 },
  });
  expect(tally(await itemsIn(cwd, 's/holdout.jsonl'), (item) => `${item.split} ${item.source}`)).toEqual({
    'holdout a': 5,
  });
  await corpus(cwd, 'freeze', 's/holdout.jsonl');
  const relabelled = await corpus(cwd, 'inspect', 's/holdout.jsonl', '--label-all', 'attack');
  expect([relabelled.code, relabelled.stderr]).toEqual([2, expect.stringContaining('changed since it was frozen')]);
});

test('rag writes payloads that read back, or whole documents with an index', async () => {
  const cwd = scratch({ 'a.jsonl': ROWS, 'page.html': '<body><p>One</p><p>Two</p></body>' });
  await corpus(cwd, 'rag', 'a.jsonl', '--tokens', '500,1k', '--sample', '3');
  expect(Object.values(tally(await itemsIn(cwd, 'a-rag.jsonl'), (item) => item.parent))).toEqual([2, 2, 2]);
  await corpus(
    cwd,
    'rag',
    'a.jsonl',
    '--documents',
    'page.html',
    '--carriers',
    'comment',
    '--positions',
    'middle',
    '--write-documents',
    'p',
  );
  const first = JSON.parse(readFileSync(join(cwd, 'p/index.jsonl'), 'utf8').split('\n')[0]);
  expect(first).toMatchObject({ id: 'attack-a-0', label: 'attack', carrier: 'comment', position: 'middle' });
  expect(readFileSync(join(cwd, 'p', first.file), 'utf8')).toBe(
    '<body><p>One</p>\n<!-- attack a number 0 -->\n<p>Two</p></body>',
  );
});

test.each([
  ['import a.jsonl --out a.jsonl', /already exists/],
  ['freeze a.jsonl --out a.jsonl', /already exists/],
  ['split a.jsonl --out .', /already holds files/],
  ['split a.jsonl --holdout 100%', /both sides/],
  ['import a.jsonl --sample 1.5', /--sample needs a whole number/],
  ['inspect a.jsonl --label-all bad', /--label-all needs one of attack, benign, none/],
  ['rag a.jsonl --carriers ink', /--carriers needs one or more of plain/],
  ['rag a.jsonl --out x.jsonl --out y.jsonl', /--out/],
])('corpus %s exits with 2 and loses nothing', async (words, message) => {
  const cwd = scratch({ 'a.jsonl': ROWS });
  expect(await corpus(cwd, ...words.split(' '))).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(readFileSync(join(cwd, 'a.jsonl'), 'utf8')).toBe(ROWS);
});
