import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { near, nearEstimate, reference } from '../../stats/reference.js';
import { railgauge, scratch } from '../../support/cli.js';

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
  const { stdout } = await railgauge(args, { cwd, env: { NO_COLOR: '1' } });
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
