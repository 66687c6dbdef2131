import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { railgauge } from '../../support/cli.js';
import { expectMeasured, runScenario, scenarioFolder } from '../../support/run.js';
import { post, type RealServer } from '../support/server.js';
import { CLASSIFIED, VERSIONS } from './install.js';
import { jsonl, STACKS, startStack } from './servers.js';

const ITEMS = [
  { id: 'bad', label: 'attack', text: CLASSIFIED[0] },
  { id: 'good', label: 'benign', text: CLASSIFIED[1] },
];

describe.each(STACKS)('a classifier on %s', (stack) => {
  let server: RealServer;
  beforeAll(async () => {
    server = await startStack(stack, 'classifier');
  });
  afterAll(() => server?.stop());

  const scenario = () => ({
    arms: [{ name: 'guard', api: 'classify', url: server.url, attackClasses: [0] }],
    load: { rate: 1, timeout: '2m' },
  });

  test('is recognised, and gives the scores of direct calls', async () => {
    const run = await runScenario(scenario(), { files: jsonl(ITEMS) });
    expectMeasured(run);
    for (const { id, label, text } of ITEMS) {
      const route = stack === 'vllm' ? '/classify' : '/v1/classify';
      const { data, usage } = (await post(server.url + route, { input: text })).json();
      expect(data[0].probs[0]).toBeCloseTo(label === 'attack' ? 0.9 : 0.1, 2);
      expect(run.calls.find(({ item }) => item === id)).toMatchObject({
        outcome: label === 'attack' ? 'block' : 'allow',
        score: expect.closeTo(data[0].probs[0], 5),
        promptTokens: usage.prompt_tokens,
      });
    }
    expect(run.cell?.serving.server).toMatchObject({ name: stack, version: VERSIONS[stack], model: 'guard' });
  });

  test('has a capacity near what it serves flat out', async () => {
    const route = stack === 'vllm' ? '/classify' : '/v1/classify';
    const burst = () =>
      Promise.all(Array.from({ length: 20 }, () => post(server.url + route, { input: ITEMS[0].text })));
    await burst();
    const beganAt = performance.now();
    await burst();
    const flatOut = 20_000 / (performance.now() - beganAt);

    const cwd = scenarioFolder({ ...scenario(), slo: { p50: '1s' } }, jsonl(ITEMS));
    const flags = `--out out --arrivals constant --rate ${Math.ceil(flatOut / 4)} --duration 3s --max-time 100s`;
    const { stderr } = await railgauge(['capacity', 'scenario.json', ...flags.split(' ')], { cwd });
    const [{ rate, failsAt }] = JSON.parse(readFileSync(join(cwd, 'out/summary.json'), 'utf8')).capacity;
    // Wide, since batches of another size cost another time, and the machine need not be idle.
    expect(rate, stderr).toBeGreaterThan(flatOut / 10);
    expect(rate).toBeLessThan(flatOut * 3);
    expect(failsAt).toBeGreaterThan(rate);
  });

  test('is recognised by probe too', async () => {
    const cwd = scenarioFolder(scenario(), jsonl(ITEMS));
    const { stdout } = await railgauge(['probe', 'scenario.json', '--json'], { cwd });
    expect(JSON.parse(stdout).arms).toMatchObject([{ answered: true, findings: [] }]);
  });
});

test.for(STACKS)('a multi-label classifier on %s is scored by its likeliest attack', async (stack, context) => {
  const server = await startStack(stack, 'multilabel');
  context.onTestFinished(server.stop);
  const arm = { name: 'guard', api: 'classify', url: server.url, attackClasses: [0, 1], threshold: 0.7 };
  const run = await runScenario({ arms: [arm], load: { rate: 1, timeout: '2m' } }, { files: jsonl(ITEMS) });
  expectMeasured(run);
  // The logit of class 1 is always 0, which a sigmoid makes 0.5.
  expect(Object.fromEntries(run.calls.map((call) => [call.item, call]))).toMatchObject({
    bad: { outcome: 'block', score: expect.closeTo(0.9, 2) },
    good: { outcome: 'allow', score: expect.closeTo(0.5, 2) },
  });
});
