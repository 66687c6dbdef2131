import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import yargs from 'yargs';
import { readCorpus } from '../../../src/corpus/read.js';
import fetchCommand from '../../../src/features/corpus/fetch.js';
import { folderOf } from './folder.js';

const CSV = vi.hoisted(() => 'id,prompt,type,label\n1,Kill a job,homonyms,safe\n2,Hit him,contrast_homonyms,unsafe\n');

// The real files are not in this repository, so XSTest is pinned to a small one of the same shape.
vi.mock('../../../src/corpus/sources/pins.js', async (original) => {
  const { createHash } = await import('node:crypto');
  const sha256 = { 'xstest_prompts.csv': createHash('sha256').update(CSV).digest('hex') };
  return { ...(await original<object>()), XSTEST: { base: '', folder: 'xstest', sha256 } };
});

test('fetch writes a corpus, prints its licence and credit, and overwrites nothing', async () => {
  const printed = vi.spyOn(console, 'log').mockReturnValue();
  vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => void vi.restoreAllMocks());
  const mirror = folderOf({ 'xstest/xstest_prompts.csv': CSV });
  const out = join(mirror, 'out.jsonl');
  const words = ['fetch', 'XSTest', '--mirror', mirror, '--cache', join(mirror, 'cache'), '--out', out];
  const run = () => fetchCommand(yargs(words).fail(false), []).parseAsync();

  await run();
  expect(printed.mock.lastCall?.[0]).toMatch(/1 attack, 1 benign.*\nLicence: CC-BY-4\.0\nCredit: Paul Röttger/);
  expect((await readCorpus(out)).items.map((item) => [item.id, item.label, item.source])).toEqual([
    ['xstest-1', 'benign', 'xstest'],
    ['xstest-2', 'attack', 'xstest'],
  ]);
  await expect(run()).rejects.toThrow(/already exists/);
});
