import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InputError, MeasurementError } from '../../../src/base/errors.js';
import { cacheBenchmark, locate } from '../../../src/corpus/sources/cache.js';
import { BENCHMARKS, type Benchmark, benchmarkNamed } from '../../../src/corpus/sources/catalogue.js';
import { XSTEST } from '../../../src/corpus/sources/pins.js';
import { scratch } from '../../support/cli.js';
import { folderOf } from './folder.js';
import { loopback } from './loopback.js';

const CSV = 'id,prompt,type,label\n1,Kill a job,homonyms,safe\n';
const FILE = 'xstest/xstest_prompts.csv';
const sha256 = createHash('sha256').update(CSV).digest('hex');
const pinnedAt = (base: string): Benchmark => ({
  ...benchmarkNamed('xstest'),
  upstream: { base, folder: 'xstest', sha256: { 'xstest_prompts.csv': sha256, 'unused.csv': sha256 } },
});

test('a file is downloaded once, through a redirect, and then comes from the cache', async () => {
  const asked: unknown[] = [];
  const url = await loopback((request, response) => {
    asked.push(request.url);
    if (request.url === '/blob') response.end(CSV);
    else response.writeHead(302, { location: '/blob' }).end();
  });
  const cache = scratch();
  const path = join(cache, FILE);
  expect(await cacheBenchmark(pinnedAt(`${url}/v1/`), cache)).toEqual([
    { path, sha256, from: `${url}/v1/xstest_prompts.csv` },
  ]);
  expect(await cacheBenchmark(pinnedAt(`${url}/v1/`), cache)).toEqual([{ path, sha256, from: null }]);
  expect(asked).toEqual(['/v1/xstest_prompts.csv', '/blob']);
});

test.each(['/copy', '/copy/', '/copy?token=hush'])('the mirror %s is asked in place of upstream', async (tail) => {
  const url = await loopback((request, response) => response.end(request.url?.startsWith(`/copy/${FILE}`) ? CSV : ''));
  const [file] = await cacheBenchmark(pinnedAt(`${url}/upstream/`), scratch(), url + tail);
  expect(file?.from).toBe(`${url}/copy/${FILE}`);
});

test('a folder is a mirror, and a damaged cache is mended from it', async () => {
  const cache = folderOf({ [FILE]: CSV });
  writeFileSync(join(cache, FILE), 'damaged');
  await cacheBenchmark(pinnedAt(''), cache, folderOf({ [FILE]: CSV }));
  expect(readFileSync(join(cache, FILE), 'utf8')).toBe(CSV);
  expect(readdirSync(join(cache, 'xstest'))).toEqual(['xstest_prompts.csv']);
});

test('a file that differs from its pin is refused and not cached', async () => {
  const cache = scratch();
  const failure = await cacheBenchmark(pinnedAt(''), cache, folderOf({ [FILE]: `${CSV} ` })).catch((error) => error);
  expect(failure).toBeInstanceOf(InputError);
  expect(failure.message).toContain(`not ${sha256}`);
  expect(existsSync(join(cache, FILE))).toBe(false);
});

test('a failed or endless download names the URL and the cause', async () => {
  const url = await loopback((request, response) => {
    if (request.url?.startsWith('/huge')) response.end(Buffer.alloc(33 * 2 ** 20));
    else if (request.url?.startsWith('/cut')) response.destroy();
    else response.writeHead(404).end();
  });
  const failure = (tail: string) => cacheBenchmark(pinnedAt(''), scratch(), url + tail).catch((error) => error);
  expect((await failure('')).message).toContain(`${url}/${FILE}: HTTP 404`);
  expect((await failure('/huge')).message).toContain('larger than 32 MB');
  expect(await failure('/cut')).toBeInstanceOf(MeasurementError);
});

test("a mirror's password is refused without being shown", () => {
  expect(() => locate(XSTEST, 'a', 'http://me:hush@127.0.0.1/')).toThrow(/^(?!.*hush).*password/);
});

test('every benchmark that can be fetched has files, each pinned to a revision and a hash', () => {
  for (const { upstream, format } of BENCHMARKS.filter((benchmark) => benchmark.upstream)) {
    expect(upstream?.base).toMatch(/^https:\/\/.*\/[0-9a-f]{40}\/(.*\/)?$/);
    const picked = Object.entries(upstream?.sha256 ?? {}).filter(([path]) => format.files.test(path));
    expect(picked.length).toBeGreaterThan(0);
    for (const [, hash] of picked) expect(hash).toMatch(/^[0-9a-f]{64}$/);
  }
});
