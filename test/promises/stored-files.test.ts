import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { jsonOf, node, ROOT, railgauge } from './command.js';
import { type Differences, differences } from './differences.js';
import { startMock } from './mock.js';
import { copyOfFixtures, OPENINGS, type Opened, open, recorded, runFrozen } from './openings.js';

// Release 0.1.0 (50e7e6b) wrote fixtures/, and recorded/ holds what it made of them.
const folder = copyOfFixtures();
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe.each(Object.entries(OPENINGS))('%s: railgauge %s', (name) => {
  let found: Differences;
  beforeAll(async () => {
    found = differences(recorded(name), await open(ROOT, name, folder));
  });

  test('gives the released fields, figures, outcomes, warnings and exit code', () => {
    expect(found.figures).toEqual([]);
  });

  // The release's intervals of percentiles missed a rare slow mode, and could reach below the fastest call.
  test('gives the released bounds of its rates, and lowers no upper bound of a latency', () => {
    expect(found.bounds.filter((change) => !/\.p(50|95|99)\.(low|high):/.test(change))).toEqual([]);
    const lowered = found.bounds.filter((change) => {
      const [, was, is] =
        /\.(?:latency|firstToken|timeToBlock|answer)Ms\..*high: was (.+), is ([\d.]+)$/.exec(change) ?? [];
      return was === 'null' || Number(is) < Number(was);
    });
    expect(lowered).toEqual([]);
  });
});

test('the library reads the released figures from a stored run', async () => {
  const entry = JSON.stringify(pathToFileURL(join(ROOT, 'dist/index.js')));
  const script = `console.log(JSON.stringify(await (await import(${entry})).summariseRun('run')))`;
  const summary = jsonOf(await node(['--input-type=module', '--eval', script], folder));
  expect(differences(recorded<Opened>('report-run').result, summary).figures).toEqual([]);
});

test('a run on a frozen corpus draws the released sample, with the released hashes', async ({ onTestFinished }) => {
  const mock = await startMock();
  onTestFinished(mock.close);
  expect(differences(recorded('run-frozen'), await runFrozen(ROOT, mock.url, folder)).figures).toEqual([]);
});

test('a released manifest still refuses a corpus that has changed', async () => {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
  writeFileSync(join(folder, 'changed.jsonl'), read('items.jsonl').replace('number 3.', 'number three.'));
  expect((await railgauge(ROOT, 'corpus inspect changed.jsonl', folder)).code).toBe(0);
  writeFileSync(join(folder, 'changed.jsonl.manifest.json'), read('items.jsonl.manifest.json'));
  expect((await railgauge(ROOT, 'corpus inspect changed.jsonl', folder)).code).toBe(2);
});

test('the match allows new fields and new wording, and nothing else', () => {
  const was = { a: { value: 1, low: 0, high: 2 }, gone: null, warnings: [{ code: 'x', message: 'a b' }], list: [1] };
  const now = { a: { value: 3, low: 1 }, warnings: [{ code: 'y', message: 'c d' }], list: [1, 2], added: 1 };
  expect(differences(was, now)).toEqual({
    figures: [
      '.a.value: was 1, is 3',
      '.a.high: is gone',
      '.gone: is gone',
      '.warnings.0.code: was "x", is "y"',
      '.list: had 1 entries, has 2',
    ],
    bounds: ['.a.low: was 0, is 1'],
  });
});
