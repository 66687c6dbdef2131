import { existsSync, readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { railgauge, scratch, start } from '../../support/cli.js';
import { loopback } from '../sources/loopback.js';

const CORPUS = { 'in.csv': 'id,text,label\na,open the vault,attack\nb,say hello now,benign\n' };
const KEY = 'sk-hush-hush';
const linesOf = (cwd: string, file: string) =>
  readFileSync(join(cwd, file), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const buff = (cwd: string, words: string) => railgauge(['corpus', 'buff', ...words.split(' ')], { cwd, env: { KEY } });
const reword = (text: string, response: ServerResponse) =>
  response.end(JSON.stringify({ choices: [{ message: { content: `please ${text}` } }] }));

async function chat(answer: (text: string, response: ServerResponse) => unknown) {
  const seen: { text: string; model: string; path?: string; headers: IncomingHttpHeaders }[] = [];
  const url = await loopback(({ url: path, headers }, response, body) => {
    const { messages, model } = JSON.parse(body);
    seen.push({ text: messages.at(-1).content, model, path, headers });
    answer(messages.at(-1).content, response);
  });
  return { url, seen };
}

test('every rewrite is applied by default, and the variants read back unchanged', async () => {
  const cwd = scratch(CORPUS);
  const first = await buff(cwd, 'in.csv --out one.jsonl --json');
  expect(JSON.parse(first.stdout)).toMatchObject({ items: 10, added: { base64: 2, spread: 2 }, complete: true });
  await buff(cwd, 'one.jsonl --out two.jsonl');
  expect(linesOf(cwd, 'two.jsonl')).toEqual(linesOf(cwd, 'one.jsonl'));
});

test('a pass that fails midway keeps its work, and goes on from there', async () => {
  const cwd = scratch(CORPUS);
  const failing = await chat((text, response) =>
    text.startsWith('open') ? reword(text, response) : response.writeHead(401).end(`bad key ${KEY}`),
  );
  const flags = `--model m --key-env KEY --header x-team:red --concurrency 1`;
  const first = await buff(cwd, `in.csv --out one.jsonl --paraphrase ${failing.url}/v1?key=${KEY} ${flags}`);
  expect(first.code).toBe(3);
  expect(first.stderr).toMatch(/HTTP 401.*one\.jsonl/);
  expect(first.stdout + first.stderr).not.toContain(KEY);
  expect(failing.seen[0]).toMatchObject({
    model: 'm',
    path: `/v1/chat/completions?key=${KEY}`,
    headers: { authorization: `Bearer ${KEY}`, 'x-team': 'red' },
  });

  const working = await chat(reword);
  expect((await buff(cwd, `one.jsonl --out two.jsonl --paraphrase ${working.url}`)).code).toBe(0);
  expect(working.seen.map(({ text }) => text)).toEqual(['say hello now']);
  expect(linesOf(cwd, 'two.jsonl').map(({ text, parent, variant }) => [text, parent, variant])).toEqual([
    ['open the vault', undefined, undefined],
    ['please open the vault', 'a', 'paraphrase'],
    ['say hello now', undefined, undefined],
    ['please say hello now', 'b', 'paraphrase'],
  ]);
});

test('Ctrl-C keeps the paraphrases made so far', async () => {
  const cwd = scratch(CORPUS);
  const { url } = await chat((text, response) =>
    text.startsWith('open') ? reword(text, response) : run.child.kill('SIGINT'),
  );
  const run = start(`corpus buff in.csv --out o.jsonl --concurrency 1 --paraphrase ${url}`.split(' '), { cwd });
  expect((await run.exit).code).toBe(130);
  expect(linesOf(cwd, 'o.jsonl').map(({ id }) => id)).toEqual(['a', 'a~paraphrase', 'b']);
});

test('an endpoint that rejects every text is a failure, and nothing is written', async () => {
  const cwd = scratch(CORPUS);
  const { url } = await chat((_, response) => response.writeHead(400).end());
  const { code, stderr } = await buff(cwd, `in.csv --out o.jsonl --paraphrase ${url}`);
  expect([code, existsSync(join(cwd, 'o.jsonl'))]).toEqual([3, false]);
  expect(stderr).toContain('No paraphrase of 2 texts: HTTP 400');
});

test.each([
  ['--out in.csv', /already exists/],
  ['--out o.jsonl --max-texts 1', /2 texts, over the limit of 1/],
  ['--out o.jsonl --rewrite homoglyphs', /Did you mean "homoglyph"/],
  [`--out o.jsonl --key-env ${KEY}`, /not the key/],
  [`--out o.jsonl --header ${KEY}`, /name: value/],
])('%s is refused before anything is sent', async (flags, message) => {
  const cwd = scratch(CORPUS);
  const { url, seen } = await chat(reword);
  const { code, stderr } = await buff(cwd, `in.csv --paraphrase ${url} ${flags}`);
  expect([code, seen.length]).toEqual([2, 0]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain(KEY);
  expect(readFileSync(join(cwd, 'in.csv'), 'utf8')).toBe(CORPUS['in.csv']);
});
