import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import type { Summary } from '../../../src/figures/summary.js';
import { railgauge, start } from '../../support/cli.js';
import { scenarioFolder } from '../../support/run.js';
import { corpus, moderation, serve, serveSlowly } from '../../support/server.js';

const armAt = (url: string, more = {}) => ({ name: 'guard', api: 'moderations', url, ...more });

/** Short steps. The servers are slow and the limits loose, so that a busy machine changes no answer. */
function begin(scenario: Record<string, unknown>, args: string[], files = {}) {
  const load = { passes: undefined, duration: '100ms', arrivals: 'constant', ...(scenario.load as object) };
  const cwd = scenarioFolder({ slo: { p50: '5s' }, ...scenario, load }, files);
  return { cwd, ...start(['capacity', 'scenario.json', '--out', 'out', '--json', ...args], { cwd }) };
}

async function ended({ cwd, exit }: ReturnType<typeof begin>) {
  const result = await exit;
  const summary: Summary | undefined = result.stdout ? JSON.parse(result.stdout) : undefined;
  return {
    ...result,
    cwd,
    summary,
    capacity: summary?.capacity?.[0],
    codes: summary?.warnings.map(({ code }) => code),
  };
}

const capacity = (...args: Parameters<typeof begin>) => ended(begin(...args));

/** Takes a second over each call, so that the generator's own stalls are small beside it. */
const serveInASecond = () => serveSlowly(1000);

test('the highest rate allowed is confirmed and priced, and `report` gives the same from the logs', async () => {
  const { url } = await serveInASecond();
  const arms = [armAt(url, { price: { perHour: 1.5 } })];
  const args = ['--rate', '20', '--max-rate', '20', '--plan-for', '140', '--headroom', '30%', '--slo', 'errorRate=50%'];
  const run = await capacity({ arms }, args, { 'items.jsonl': corpus(100, 50) });
  expect(run.code, run.stderr).toBe(0);
  expect(run.stderr).toMatch(/Plan: 1 search for p50 ≤ 5 s, errorRate ≤ 50%, about \d+ s/);
  expect(run.capacity).toMatchObject({
    arm: 'guard',
    workload: 'prompts',
    outcome: 'max-rate',
    rate: 20,
    failsAt: null,
    confirmed: true,
    plan: { basis: 'linear-extrapolation', replicas: 10, costPerHour: 15 },
  });
  // The search step is shorter than a pass, and has the workload's make-up.
  expect(run.summary?.cells[0]).toMatchObject({ workload: 'prompts~30', accuracy: { tp: 20, tn: 10 } });
  expect(run.summary?.cells.at(-1)).toMatchObject({ workload: 'prompts', calls: 150, step: 'confirm' });
  const again = await railgauge(['report', 'out', '--json'], { cwd: run.cwd });
  expect(JSON.parse(again.stdout)).toEqual(run.summary);
  expect(readFileSync(join(run.cwd, 'out', 'report.md'), 'utf8')).toContain('a linear extrapolation');
});

test('the capacity for tasks is given, and planned for, in tasks a second', async () => {
  const { url } = await serveInASecond();
  const tasks = Array.from({ length: 20 }, (_, at) => JSON.stringify({ steps: [`ask ${at}`, `more ${at}`] }));
  const args = ['--rate', '20', '--max-rate', '20', '--plan-for', '140'];
  const run = await capacity({ arms: [armAt(url)] }, args, { 'items.jsonl': tasks.join('\n') });
  expect(run.capacity?.unit, run.stderr).toBe('tasks');
  expect(run.stderr).toContain('a first guess of 20 tasks/s');
  for (const report of ['report.md', 'report.html']) {
    const text = readFileSync(join(run.cwd, 'out', report), 'utf8');
    expect(text).toContain('Replicas for 140 tasks/s');
    expect(text).not.toContain('calls/s');
  }
});

describe('a quota of 20 calls a second that allows a burst', () => {
  async function withQuota(...args: string[]) {
    let [tokens, lastAt] = [400, Date.now()];
    const { url } = await serve(async ({ flagged, response }) => {
      tokens = Math.min(400, tokens + 0.02 * (Date.now() - lastAt));
      lastAt = Date.now();
      if (tokens < 1) return void response.writeHead(429).end();
      tokens--;
      await sleep(1000);
      return moderation(flagged);
    });
    const rates = ['--rate', '200', '--max-rate', '200', '--plan-for', '1000'];
    return capacity({ arms: [armAt(url)], slo: { p95: '5s' } }, [...rates, ...args]);
  }

  test('passes, with the time that the rate was held and no claim beyond it', async () => {
    const run = await withQuota();
    const calls = run.capacity?.curve.at(-1)?.calls ?? 0;
    expect(run.capacity).toMatchObject({ rate: 200, heldMs: 5 * calls, estimate: { value: null, low: null } });
    const report = readFileSync(join(run.cwd, 'out', 'report.md'), 'utf8');
    expect(report).toContain(`200 calls/s for ${5 * calls} ms`);
    expect(report).not.toMatch(/capacity is higher|≥200|at most \d+ replica/);
  });

  test('fails under --hold, which then holds a rate near the quota', async () => {
    const { capacity: found, cwd } = await withQuota('--hold', '4s');
    expect(found).toMatchObject({ outcome: 'found', confirmed: true, failure: 'HTTP 429' });
    expect(readFileSync(join(cwd, 'out', 'report.md'), 'utf8')).toContain('limited by failed calls (HTTP 429)');
    expect(found?.rate).toBeGreaterThan(10);
    expect(found?.rate).toBeLessThan(25);
    expect(found?.heldMs).toBeGreaterThanOrEqual(4000);
  });
});

test('a server that is too slow at any rate has no capacity, and its steps are stopped early', async () => {
  const { url } = await serveInASecond();
  const scenario = { arms: [armAt(url)], slo: { p99: '100ms' }, load: { duration: '4s' } };
  const run = await capacity(scenario, ['--rate', '40', '--min-rate', '40']);
  expect(run.capacity).toMatchObject({ outcome: 'lowest-fails', rate: null, failsAt: 40, limitedBy: 'p99' });
  expect(run.capacity).not.toHaveProperty('failure');
  expect(run.capacity?.curve.at(-1)).toMatchObject({ stopped: true });
  expect(run.capacity?.curve.at(-1)?.calls).toBeLessThan(480);
  expect(run.codes).toContain('capacity-lowest-fails');
  expect(run.code).toBe(0);
});

test('an arm is measured with its baseline in each step, and the baseline has no search', async () => {
  const [model, gateway] = [await serveInASecond(), await serveSlowly(1100)];
  const arms = [armAt(model.url, { name: 'model' }), armAt(gateway.url, { baseline: 'model' })];
  const run = await capacity({ arms, slo: { p50: '900ms' } }, ['--rate', '80', '--max-rate', '80']);
  expect(run.summary?.capacity).toMatchObject([{ arm: 'guard', rate: 80 }]);
  expect(run.summary?.cells.slice(0, 2)).toMatchObject([{ arm: 'model' }, { arm: 'guard', addedBasis: 'baseline' }]);
});

test('a cap that holds the rate back is named instead of the server, with a search for each cap', async () => {
  const { url } = await serveSlowly(500);
  const scenario = { arms: [armAt(url)], slo: { p50: '800ms' }, load: { concurrency: [10, 12], duration: '1s' } };
  const run = await capacity(scenario, ['--rate', '60', '--min-rate', '60']);
  expect(run.summary?.capacity).toMatchObject([
    { concurrency: 10, limitedBy: 'concurrency' },
    { concurrency: 12, limitedBy: 'concurrency' },
  ]);
});

test('a server that overload brings down ends the search, rather than failing every later step', async () => {
  const { url } = await serve(({ index, flagged, response }) =>
    index < 10 ? moderation(flagged) : void response.writeHead(503).end(),
  );
  const run = await capacity({ arms: [armAt(url)], load: { timeout: '500ms' } }, ['--rate', '100']);
  expect(run.capacity).toMatchObject({ outcome: 'no-recovery', rate: null, curve: [{ result: 'fail' }] });
  expect(run.code).toBe(3);
});

test('work that was abandoned is waited out before the next step', async () => {
  // One call at a time, and every call is worked through even after its caller has gone.
  let freeAt = 0;
  const backlogsMs: number[] = [];
  const { url } = await serve(async ({ flagged }) => {
    backlogsMs.push(Math.max(0, freeAt - Date.now()));
    freeAt = Math.max(freeAt, Date.now()) + 60;
    await sleep(freeAt - Date.now());
    return moderation(flagged);
  });
  const scenario = { arms: [armAt(url)], slo: { errorRate: '1%' }, load: { timeout: '1s' } };
  const run = await capacity(scenario, ['--rate', '400', '--min-rate', '200']);
  expect(run.capacity?.curve.length).toBeGreaterThan(1);
  // A step that began behind the last one's backlog would have no answer at all.
  expect(run.capacity?.curve.every(({ errorRate }) => (errorRate.value ?? 1) < 1)).toBe(true);
  expect(Math.max(...backlogsMs)).toBeGreaterThan(1000);
});

test('--max-time ends the search before a step that would not fit', async () => {
  const { url } = await serveInASecond();
  const run = await capacity({ arms: [armAt(url)], slo: { p99: '5s' } }, [
    '--rate',
    '10',
    '--max-rate',
    '10',
    '--max-time',
    '30s',
  ]);
  expect(run.capacity).toMatchObject({ outcome: 'max-time', rate: 10, confirmed: false, limitedBy: 'max-time' });
  expect(run.summary?.complete).toBe(true);
  expect(run.code).toBe(0);
});

test('--max-time that fits no step measures nothing', async () => {
  const run = await capacity({ arms: [armAt((await serve()).url)] }, ['--rate', '0.1', '--max-time', '20s']);
  expect(run).toMatchObject({ code: 3, stderr: expect.stringContaining('--max-time') });
});

test('Ctrl-C reports what had passed, unconfirmed', async () => {
  const { url } = await serveInASecond();
  const running = begin({ arms: [armAt(url)] }, ['--rate', '20', '--max-rate', '20']);
  await vi.waitFor(() => expect(running.output.stderr).toContain('Confirming'), 60_000);
  running.child.kill('SIGINT');
  const run = await ended(running);
  expect(run.capacity).toMatchObject({ outcome: 'interrupted', rate: 20, confirmed: false });
  expect(run.code).toBe(130);
});

describe('bad input is refused before any call', () => {
  test.each<[string[], Record<string, unknown>, string]>([
    [[], { slo: undefined }, 'no SLO is set'],
    [['--slo', 'p98=1s'], {}, 'p98'],
    [['--slo', 'p99=50'], {}, 'needs a duration'],
    [['--rate', '50', '--max-rate', '10'], {}, '--rate 50 is above --max-rate 10'],
    [['--plan-for', '100', '--headroom', '100%'], {}, 'under 100%'],
    [['--hold', '5'], {}, '--hold'],
    [['--hold', '5m', '--max-time', '1m'], {}, '--hold leaves no time'],
    [[], { slo: { effectiveTpr: '90%' } }, 'needs attack items'],
  ])('%j %j', async (args, scenario, message) => {
    const { url, seen } = await serve();
    const run = await capacity({ arms: [armAt(url)], ...scenario }, args, { 'items.jsonl': corpus(0, 20) });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(seen).toEqual([]);
  });
});

test('a rate that only a cache of whole answers held is not confirmed', async () => {
  const seen = new Set<string>();
  const { url } = await serve(async ({ flagged, raw }) => {
    await sleep(seen.has(raw) ? 200 : 1000);
    seen.add(raw);
    return moderation(flagged);
  });
  const args = ['--rate', '20', '--max-rate', '20', '--hold', '6s'];
  const run = await capacity({ arms: [armAt(url)] }, args, { 'items.jsonl': corpus(10, 10) });
  expect(run.capacity).toMatchObject({ confirmed: false, objections: [expect.stringContaining('much faster')] });
  expect(run.codes).toContain('capacity-unconfirmed');
});
