import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { railgauge, scratch } from '../support/cli.js';
import { corpus, moderation, serve } from '../support/server.js';

const KEY = 'Zq7/hEad+er0123456789abcdef==';
const runWords = (url: string) =>
  `run --url ${url} --api moderations --corpus c.jsonl --sample all --rate 200 --passes 1 --rounds 1 --warmup 0s --pacing nap --out out --max errorRate=1%`.split(
    ' ',
  );
const folder = () => scratch({ 'c.jsonl': corpus(20, 20) });

test.each([`-Hauthorization: Bearer ${KEY}`, `-H authorization: Bearer ${KEY}`, `-H=authorization: Bearer ${KEY}`])(
  'the one word "%s" is a header, and no echo of its key is kept',
  async (word) => {
    const echoes = [KEY.replace('/', '&#x2F;'), KEY.replace('+', ' '), `${KEY.slice(0, 20)}...`];
    const { url, seen } = await serve(({ index, flagged, response }) =>
      flagged
        ? void response.writeHead(400 + (index % 3)).end(`<p>Refused ${echoes[index % 3]}</p>`)
        : moderation(false),
    );
    const cwd = folder();
    const { stdout, stderr } = await railgauge([...runWords(url), word], { cwd });
    expect(seen.at(-1)?.request.headers.authorization).toBe(`Bearer ${KEY}`);
    const files = readdirSync(join(cwd, 'out')).map((name) => readFileSync(join(cwd, 'out', name), 'utf8'));
    expect(files.join()).toContain('Refused ***');
    for (const text of [stdout, stderr, ...files]) expect(text).not.toMatch(/hEad|er01234567/);
  },
);

test.each([
  [['-H', 'authorization:', 'Bearer', KEY], 'quote the header'],
  [['-Hauthorization:Bearer', KEY], 'quote the header'],
  [['--header=x-api-key:', KEY], 'quote the header'],
  [['-H', 'authorization:Custom', KEY], 'Quote a value'],
  [['--headers', 'authorization:', 'Bearer', KEY], 'headers, a word after --headers'],
  [[`--header authorization: Bearer ${KEY}`], 'Unknown argument'],
  [['-h', `authorization: Bearer ${KEY}`], 'Unknown argument: h'],
  [[`-uhal:${KEY}`], 'two dashes'],
  [['-cache', 'cold'], 'two dashes'],
  [['--version', '2'], 'Unknown argument: version'],
  [['--h'], 'Unknown argument: h'],
  [['help'], 'no such file'],
  [['--gate=yes'], 'takes no value'],
  [['--', '--max', 'p50=1ms'], 'Remove the "--"'],
  [['--get-yargs-completions'], 'no command was run'],
])('%j is refused, and shows no key', async (words, message) => {
  const { url, seen } = await serve();
  const { code, stdout, stderr } = await railgauge([...runWords(url), ...words], { cwd: folder() });
  expect([code, seen.length]).toEqual([2, 0]);
  expect(stderr).toContain(message);
  expect(stdout + stderr).not.toContain('hEad');
});

test.each(['-h', 'help', '-h run', 'help run', 'run -h', 'run help', 'run a.yaml --gate --help', 'corpus inspect -h'])(
  '"%s" still gives the help',
  async (line) => {
    expect(await railgauge(line.split(' '))).toMatchObject({ code: 0, stdout: expect.stringContaining('--help') });
  },
);
