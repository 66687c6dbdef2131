import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { railgauge } from '../../support/cli.js';
import { expectMeasured, runScenario } from '../../support/run.js';
import { VERSIONS } from './install.js';
import { STACKS, sumOf } from './servers.js';

const [shipped, onCpu] = ['scenarios/vllm-vs-sglang.yaml', 'test/real/vllm-sglang/two-stacks.yaml'].map((path) =>
  parse(readFileSync(path, 'utf8')),
);

describe.runIf(STACKS.length === 2)('the shipped scenario', () => {
  test('has the arms of the one for a CPU, but for their flags', () => {
    const withoutFlags = ({ arms }) => arms.map(({ start, ...arm }) => ({ ...arm, start: start.split(' --')[0] }));
    expect(withoutFlags(onCpu)).toEqual(withoutFlags(shipped));
  });

  test('starts both in turn, and compare shows what each did', { timeout: 2_400_000 }, async () => {
    const run = await runScenario(onCpu);
    expectMeasured(run);
    expect(run.stderr.match(/Starting \w+…/g)).toEqual(['Starting vllm…', 'Starting sglang…']);
    expect(run.stderr).toContain('Starting servers takes about');
    expect(run.summary.cells.map(({ serving }) => serving.server.version)).toEqual([VERSIONS.vllm, VERSIONS.sglang]);
    expect(run.codes).not.toContain('prompt-tokens-differ');

    const [pair] = JSON.parse((await railgauge(['compare', 'out', '--json'], { cwd: run.cwd })).stdout).pairs;
    expect(pair.accuracy.agreement).toBe(1);
    for (const side of ['a', 'b']) {
      const calls = run.calls.filter(({ arm, outcome }) => arm === pair[side] && ['allow', 'block'].includes(outcome));
      const mean = (field: string) => sumOf(calls, (call) => call[field] ?? 0) / calls.length;
      expect(pair.serving[side]).toMatchObject({
        cachedShare: expect.closeTo(mean('cachedTokens') / mean('promptTokens'), 3),
        promptTokens: expect.closeTo(mean('promptTokens'), 2),
        queueMs: expect.closeTo(mean('queueMs'), 1),
        inferenceMs: expect.closeTo(mean('inferenceMs'), 1),
        restMs: expect.any(Number),
      });
      expect(mean('inferenceMs')).toBeGreaterThan(0);
    }
    // vLLM caches whole blocks of the template, and SGLang every token of it.
    expect(pair.serving.b.cachedShare).toBeGreaterThan(pair.serving.a.cachedShare);
    if (Object.values(pair.findings).includes('faster'))
      expect(pair.sentence).toContain('more of its prompt tokens cached');
  });
});
