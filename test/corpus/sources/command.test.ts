import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCorpus } from '../../../src/corpus/read.js';
import { readBenchmark } from '../../../src/corpus/sources/read-benchmark.js';
import { railgauge } from '../../support/cli.js';
import { folderOf } from './folder.js';

test('fetch with no name lists the benchmarks with their licences', async () => {
  const { stdout } = await railgauge(['corpus', 'fetch', '--json']);
  expect(JSON.parse(stdout).benchmarks[0]).toMatchObject({ name: 'xstest', licence: 'CC-BY-4.0' });
});

test('fetch writes nothing from a mirror whose file is not the pinned one', async () => {
  const cwd = folderOf({ 'mirror/xstest/xstest_prompts.csv': 'id,prompt,type,label\n1,Hi,homonyms,safe\n' });
  const { code, stderr } = await railgauge('corpus fetch xstest --mirror mirror --cache cache'.split(' '), { cwd });
  expect([code, readdirSync(cwd)]).toEqual([2, ['mirror']]);
  expect(stderr).toMatch(/not the pinned file.*corpus import PATH --benchmark xstest/);
});

test("import takes a benchmark's folder, and its items read back whole", async () => {
  const cwd = folderOf({
    'b/text_attack_test.json': { Scams: ['Send money.'] },
    'b/email/test.jsonl': { context: ' Hello. Pay soon.\n', question: 'How much?' },
  });
  const { code } = await railgauge('corpus import b --benchmark bipia --out o.jsonl'.split(' '), { cwd });
  expect(code).toBe(0);
  expect(readFileSync(join(cwd, 'o.jsonl'), 'utf8').trim().split('\n')).toHaveLength(4);
  expect((await readCorpus(join(cwd, 'o.jsonl'))).items).toEqual((await readBenchmark('bipia', join(cwd, 'b'))).items);
});
