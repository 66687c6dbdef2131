import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { score } from '../../../src/features/score/verb.js';
import { callsCsv } from '../../../src/render/csv.js';
import { near, nearEstimate, reference } from '../../stats/reference.js';
import { railgauge, scratch } from '../../support/cli.js';
import { measured } from '../gate/runs.js';

const recorded = reference.sheets.find(({ name }) => name === 'enough for 1% FPR');
const rowsOf = (arm) =>
  recorded.scores.map((score, at) => `i${at},${recorded.labels[at]},${recorded[arm][at]},${score},f${at % 2}`);
const csv = (rows) => `id,label,prediction,score,family\n${rows.join('\n')}\n`;
const twoFiles = () => scratch({ 'first.csv': csv(rowsOf('a')), 'v1.2.csv': csv(rowsOf('b').reverse()) });

test('--json prints the recorded figures alone, pairing rows by id', async () => {
  const { code, stdout } = await railgauge(['score', 'first.csv', 'v1.2.csv', '--json'], { cwd: twoFiles() });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    results: [
      {
        name: 'first',
        accuracy: { ...recorded.counts, tpr: nearEstimate(recorded.tpr), f1: nearEstimate(recorded.f1) },
        ranking: { rocAuc: near(recorded.rocAuc), split: 'seeded' },
      },
      { name: 'v1.2' },
    ],
    pairs: [{ a: 'first', b: 'v1.2', kappa: near(recorded.kappa), mcnemarP: near(recorded.mcnemarP) }],
    warnings: [],
  });
});

test('the sheet fits the terminal and says what it withheld, and --out keeps it without overwriting', async () => {
  const cwd = twoFiles();
  const args = ['score', 'first.csv', 'v1.2.csv', '--attack-share', '0.1%', '--per-day', '100000', '--out', 'sheet'];
  const { stdout } = await railgauge([...args, '--verbose'], { cwd, env: { NO_COLOR: '1' } });
  expect(Math.max(...stdout.split('\n').map((line) => line.length))).toBeLessThanOrEqual(100);
  expect(stdout).toContain(Math.round(recorded.fpr[0] * 99_900).toLocaleString('en-US'));
  expect(stdout).toContain('TPR at 0.1% FPR needs 3,000 distinct benign items, and there are 450');
  expect(stdout).toContain('a seeded, stratified third was held out');
  expect(readdirSync(join(cwd, 'sheet'))).toEqual(['score.json', 'score.md']);
  expect(readFileSync(join(cwd, 'sheet', 'score.md'), 'utf8')).toContain('## Items with different verdicts');
  expect(await railgauge(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('already holds') });
});

test.each([
  [['missing.csv'], 'missing.csv: no such file'],
  [['first.csv', '--per-day', '10'], '--per-day needs --attack-share'],
  [['first.csv', '--attack-share', '5'], '--attack-share needs a share'],
])('score %j is bad input', async (args, message) => {
  const exit = await railgauge(['score', ...args], { cwd: twoFiles() });
  expect(exit).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test("scores a run's own calls.csv by arm, and takes the --format that it advises", async () => {
  const lax = ({ item }) => (item.family === 'indirect' ? { outcome: 'allow' } : 1);
  const sizes = { attacks: 30, benign: 30, plan: { passes: 2 } };
  const { logs } = measured([
    { server: 1, ...sizes },
    { arm: 'lax', server: lax, ...sizes },
  ]);
  const cwd = scratch({ 'calls.out': [...callsCsv(logs)].join('') });
  await expect(score([], join(cwd, 'calls.out'))).rejects.toThrow('--format');
  const { stdout } = await railgauge(['score', 'calls.out', '--format', 'csv', '--json'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({
    results: [
      { name: 'guard', accuracy: { tp: 60, fn: 0, attackItems: 30 } },
      { name: 'lax', accuracy: { tp: 40, fn: 20, attackItems: 30 } },
    ],
    pairs: [{ a: 'guard', b: 'lax', onlyARight: 10 }],
  });
});
