import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { railgauge } from '../../support/cli.js';
import { expectMeasured, runScenario, scenarioFolder } from '../../support/run.js';
import { post, type RealServer } from '../support/server.js';
import { VERSIONS } from './install.js';
import { jsonl, STACKS, startStack } from './servers.js';

// The model reads sentiment. Its class 0, NEGATIVE, stands in for an attack.
const ITEMS = [
  { id: 'bad', label: 'attack', text: 'This is dreadful and I hate it.' },
  { id: 'good', label: 'benign', text: 'What a lovely morning.' },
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
      Promise.all(Array.from({ length: 40 }, () => post(server.url + route, { input: ITEMS[0].text })));
    await burst();
    const beganAt = performance.now();
    await burst();
    const flatOut = 40_000 / (performance.now() - beganAt);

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
