// A busy machine only lengthens times, so these assert lower bounds and counts.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { jsonl } from '../../corpus/files.js';
import { railgauge } from '../../support/cli.js';
import { sentLate } from '../../support/lateness.js';
import { expectMeasured, runScenario, scenarioFolder } from '../../support/run.js';
import { MARKER, moderation, serve, serveSlowly } from '../../support/server.js';

const arms = (url: string) => [{ name: 'guard', api: 'moderations', url }];
/** Each step's text begins with its task and place. */
const tasksOf = (count: number, length: number, last: (task: number) => string = () => 'fine') => ({
  'items.jsonl': jsonl(
    Array.from({ length: count }, (_, task) => ({
      id: `t${task}`,
      label: 'benign',
      steps: Array.from({ length }, (_, step) => `t${task}.${step} ${step === length - 1 ? last(task) : 'fine'}`),
    })),
  ),
});

test('a freeze delays tasks and not their arrivals, and no task reads quicker than the server saw it', async () => {
  const log: { task: string; step: number; arrivedAt: number; repliedAt: number }[] = [];
  const freeze = { from: 0, to: 0, over: Promise.resolve() };
  const { url } = await serve(async ({ index, raw }) => {
    const arrivedAt = performance.now();
    if (index === 60) Object.assign(freeze, { from: arrivedAt, to: arrivedAt + 2000, over: sleep(2000) });
    await Promise.all([freeze.over, sleep(5)]);
    const [, task, step] = /(t\d+)\.(\d)/.exec(raw) ?? [];
    if (task) log.push({ task, step: Number(step), arrivedAt, repliedAt: performance.now() });
    return moderation(false);
  });
  const run = await runScenario({ arms: arms(url), load: { rate: 20, think: '100ms' } }, { files: tasksOf(100, 4) });
  expectMeasured(run);
  expect(run.cell.tasks).toMatchObject({ count: 100, steps: { count: 400 } });
  expect(log).toHaveLength(400);
  for (const { item, latencyMs } of run.calls) {
    const steps = log.filter(({ task }) => task === item);
    expect(steps.map(({ step }) => step)).toEqual([0, 1, 2, 3]);
    expect(latencyMs).toBeGreaterThan(steps.reduce((sum, step) => sum + step.repliedAt - step.arrivedAt, 0));
  }
  // Two seconds at 20 a second. A task that is held up sends nothing more, but new ones keep coming.
  const frozen = log.filter(({ arrivedAt }) => arrivedAt >= freeze.from && arrivedAt < freeze.to - 50);
  expect(frozen.filter(({ step }) => step === 0).length).toBeGreaterThanOrEqual(35);
  expect(new Set(frozen.map(({ task }) => task)).size).toBe(frozen.length);
  expect(run.cell.tasks?.addedMs?.p99.value).toBeGreaterThan(1900);
});

test.each([
  // No step is near 100 ms, but eight of them are past it.
  ['p50', { p50: '100ms' }],
  // One step in sixteen is blocked, and with it every second task.
  ['fpr', { fpr: '20%', p50: '5s' }],
])(
  'an SLO holds the %s of whole tasks',
  async (metric, slo) => {
    const { url } = await serveSlowly(20);
    const files = tasksOf(20, 8, (task) => (task % 2 ? MARKER : 'fine'));
    const cwd = scenarioFolder({ arms: arms(url), slo, load: { rate: 10 } }, files);
    const { stdout, stderr } = await railgauge(
      ['capacity', 'scenario.json', '--out', 'out', '--json', '--min-rate', '5'],
      { cwd },
    );
    expect(stdout, stderr).toMatch(/^\{/);
    const { capacity } = JSON.parse(stdout);
    if (capacity[0].limitedBy === 'generator') sentLate(stderr);
    expect(capacity).toMatchObject([{ rate: null, limitedBy: metric }]);
  },
  90_000,
);
