import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { summariseRun } from '../../src/index.js';
import { railgauge, scratch } from '../support/cli.js';

// This folder is what users have stored. It is never rewritten.
const FORMAT_1 = 'test/store/format-1';

test('a run folder of format 1 opens whole', async () => {
  expect(await summariseRun(FORMAT_1)).toMatchObject({
    complete: true,
    cells: [{ calls: 12, latencyMs: { p50: { value: 4.155 }, p99: { value: 10.539 } }, accuracy: { tn: 6, fn: 6 } }],
  });
});

test('report leaves the summary alone when the call log is gone', async () => {
  const cwd = scratch();
  cpSync(FORMAT_1, cwd, { recursive: true });
  rmSync(join(cwd, 'calls.jsonl'));
  writeFileSync(join(cwd, 'summary.json'), 'kept');
  expect((await railgauge(['report', '.'], { cwd })).code).toBe(2);
  expect(readFileSync(join(cwd, 'summary.json'), 'utf8')).toBe('kept');
});
