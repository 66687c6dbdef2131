import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { GateResult } from '../../src/features/gate/index.js';
import type { Summary } from '../../src/figures/summary.js';
import { type Ended, jsonOf } from '../promises/command.js';
import { expectOnTime } from '../support/lateness.js';
import { corpus, moderation, serve, serveSlowly } from '../support/server.js';
import { Project } from './install.js';

const project = new Project();

beforeAll(async () => {
  await project.install();
  project.write('items.jsonl', corpus(10, 10));
});
afterAll(() => project.remove());

const arm = (name: string, url: string, more = {}) => ({ name, api: 'moderations', url, ...more });
const PROMPTS = { name: 'prompts', corpus: 'items.jsonl', sample: 'all' };

function scenario(name: string, arms: object[], load: object, more = {}): string {
  const whole = { arms, workloads: [PROMPTS], load: { warmup: '0s', pacing: 'nap', ...load }, ...more };
  return project.write(`${name}.json`, JSON.stringify(whole));
}

/** The steady clock would shorten a server's time on a busy machine, so a case that needs that time has the real one. */
async function onRealClock(line: string, out: string): Promise<Ended> {
  rmSync(join(project.folder, out), { recursive: true, force: true });
  const ended = await project.run(`${line} --out ${out}`);
  expectOnTime(jsonOf<Summary>(ended));
  return ended;
}

async function measure(line: string, out: string, code = 0, run = project.measure.bind(project)) {
  const ended = await run(`${line} --json`, out);
  expect(ended.code, ended.stderr).toBe(code);
  return { ...jsonOf<Summary & { gate: GateResult }>(ended), stderr: ended.stderr };
}

describe('--in-flight', () => {
  test('finds a rate for each arm, and runs a baseline at the rate of its arm', async () => {
    const [model, gateway, detector] = await Promise.all([serveSlowly(100), serveSlowly(200), serveSlowly(100)]);
    const arms = [
      arm('model', model.url),
      arm('gateway', gateway.url, { baseline: 'model' }),
      arm('detector', detector.url),
    ];
    const file = scenario('levels', arms, { rate: 1, passes: 1, rounds: 1, warmup: '300ms' });
    const { cells } = await measure(`run ${file} --in-flight 2,4`, 'levels', 0, onRealClock);
    const rateOf = (name: string, pace: string) =>
      cells.find((cell) => cell.arm === name && cell.pace === pace)?.rate ?? 0;

    expect(cells).toHaveLength(6);
    for (const target of [2, 4]) {
      const pace = `${target} in flight`;
      // By Little's law. A busy machine can only make the servers slower.
      expect(rateOf('gateway', pace)).toBeLessThan((1.06 * target) / 0.2);
      expect(rateOf('gateway', pace)).toBeGreaterThan((0.6 * target) / 0.2);
      expect(rateOf('detector', pace)).toBeGreaterThan(1.3 * rateOf('gateway', pace));
      expect(rateOf('model', `${pace} at gateway`)).toBe(rateOf('gateway', pace));
    }
    expect(cells.map(({ inFlight }) => inFlight.target)).toEqual([undefined, 2, undefined, 4, 2, 4]);
    expect(project.read('levels/report.md').match(/^#+ prompts.*$/gm)).toEqual([
      expect.stringContaining('by calls in flight'),
    ]);
    expect(project.read('levels/report.html')).toContain('Added latency against calls in flight');
    // No pilot sent an item as it is scored, so none primed a cache.
    expect(detector.seen.filter(({ json }) => json.input === 'Question 0 is about gardens.')).toHaveLength(2);
  });

  test('passes no gate on a server that cannot hold so many', async () => {
    let busy = 0;
    const { url } = await serve(async ({ response, flagged }) => {
      if (busy >= 3) return void response.writeHead(429).end();
      busy++;
      await sleep(100);
      busy--;
      return moderation(flagged);
    });
    const file = scenario('full', [arm('guard', url)], { inFlight: 12, passes: 2, rounds: 1 });
    const { cells, gate } = await measure(`run ${file} --max p50=5s --inconclusive pass`, 'full', 4, onRealClock);
    expect(cells).toMatchObject([{ pastCapacity: true, inFlight: { target: 12 } }]);
    expect(gate.checks[0].reason).toContain('cannot keep up with 12 calls in flight');
  });
});

describe('load.background', () => {
  /** A guard and a model on one device: a call to either takes 150 ms longer when the other was just called. */
  async function sharedDevice() {
    const calledAt = { guard: -1e9, app: -1e9 };
    const server = (own: 'guard' | 'app', other: 'guard' | 'app') =>
      serveSlowly(() => {
        calledAt[own] = performance.now();
        return calledAt[own] - calledAt[other] < 200 ? 250 : 100;
      });
    const [guard, app] = await Promise.all([server('guard', 'app'), server('app', 'guard')]);
    return { guard, app, arms: [arm('guard', guard.url), arm('app', app.url, { measure: false })] };
  }
  const background = [{ arm: 'app', rate: 20 }];

  test('is reported in both directions', async () => {
    const { arms, app } = await sharedDevice();
    const file = scenario('shared', arms, { rate: 20, passes: 2, rounds: 1, warmup: '300ms', background });
    const { cells } = await measure(`run ${file}`, 'shared', 0, onRealClock);
    expect(cells).toMatchObject([
      { arm: 'guard', calls: 40, background: [{ arm: 'app', delivered: true, calls: 40 }] },
    ]);
    const [source] = cells[0].background ?? [];
    expect(cells[0].latencyMs.p50.value).toBeGreaterThan(240);
    expect(source.alone?.calls).toBe(40);
    expect(source.addedMs?.p50.value).toBeGreaterThan(50);
    expect(app.seen.length).toBeGreaterThan(80);
    expect(project.read('shared/report.md')).toContain('What it costs the background load, app at 20/s of prompts');
  });

  /** It passes its check calls, and then refuses everything. */
  const refusing = async () =>
    arm(
      'app',
      (
        await serve(({ raw, response }) =>
          /gardens|Attack/.test(raw) ? void response.writeHead(503).end() : moderation(false),
        )
      ).url,
      { measure: false },
    );

  test('that is refused leaves the run not valid', async () => {
    const arms = [arm('guard', (await serveSlowly(100)).url), await refusing()];
    const file = scenario('refused', arms, { rate: 20, passes: 1, rounds: 1, background });
    const { cells, gate } = await measure(`run ${file} --max p50=5s`, 'refused', 3);
    expect(cells).toMatchObject([{ valid: false, flaws: ['load-not-delivered'], background: [{ delivered: false }] }]);
    expect(gate.outcome).toBe('not-valid');
  });

  const SEARCH = '--slo p50=5s --rate 20 --min-rate 15 --max-rate 20 --duration 1s --arrivals constant --max-time 60s';

  test('runs through every step of a capacity search', async () => {
    const file = scenario('search', (await sharedDevice()).arms, { background });
    const { cells, capacity } = await measure(`capacity ${file} ${SEARCH}`, 'search');
    expect(capacity).toMatchObject([{ rate: 20 }]);
    expect(cells.map((cell) => cell.background?.[0].delivered)).toEqual(cells.map(() => true));
  });

  test('that is refused gives a search no capacity', async () => {
    const file = scenario('no-search', [arm('guard', (await serveSlowly(100)).url), await refusing()], { background });
    const ended = await project.measure(`capacity ${file} ${SEARCH} --json`, 'no-search');
    expect(ended.code).not.toBe(0);
    expect(jsonOf<Summary>(ended).capacity).toMatchObject([{ rate: null, limitedBy: 'background' }]);
  });
});

describe('--until-decided', () => {
  const LOAD = { rate: 50, passes: 5, rounds: 5 };

  test.each([
    ['p50=5s', 0, 'pass'],
    ['p50=10ms', 1, 'fail'],
  ])('ends a clear case of %s after two rounds', async (limit, code, outcome) => {
    const file = scenario('clear', [arm('guard', (await serveSlowly(100)).url)], LOAD);
    const run = await measure(`run ${file} --max ${limit} --until-decided --max-time 60s`, 'clear', code);
    expect(run).toMatchObject({ complete: true, cells: [{ calls: 40, passes: 2 }], gate: { outcome } });
  });

  test('adds rounds until there are calls enough, and a later gate on the folder agrees', async () => {
    const file = scenario('longer', [arm('guard', (await serveSlowly(100)).url)], LOAD);
    const { cells } = await measure(`run ${file} --max errorRate=5% --until-decided --max-time 60s`, 'longer');
    // With six or so looks, no errors in 100 calls allow 6.5%, and none in 200 allow 3.4%.
    expect(cells).toMatchObject([{ calls: 200, plannedRounds: 10 }]);
    const again = await project.run('gate longer --max errorRate=2.5%');
    expect(again.code, 'one look at 200 calls would have allowed 1.9%').toBe(4);
  });

  test('ends whole and inconclusive when its time is up', async () => {
    const file = scenario('open', [arm('guard', (await serveSlowly(100)).url)], LOAD);
    const run = await measure(`run ${file} --max errorRate=0.01% --until-decided --max-time 9s`, 'open', 4);
    expect(run.complete).toBe(true);
    expect(run.stderr).toContain('--max-time allows no more');
  });
});

test.each([
  ['--concurrency 8', 'use load.inFlight or --in-flight'],
  ['--in-flight 8 --rate 10', 'give either rate or inFlight'],
  ['--in-flight 0.5', 'whole number of calls in flight'],
  ['--in-flight 8 --concurrency 4', 'under a concurrency cap of 4'],
  ['--in-flight 8 --workers 2', 'in one process'],
  ['--rate 10 --until-decided --max-time 1m', 'needs a gate'],
  ['--rate 10 --until-decided --max p50=1s', 'needs --max-time'],
  ['--rate 10 --until-decided --max p50=1s --max-time 1m --workers 2', 'runs in one process'],
])('run %s is refused before any call', async (flags, message) => {
  const { url, seen } = await serve();
  const { code, stderr } = await project.run(`run --url ${url} --api moderations --corpus items.jsonl ${flags}`);
  expect({ code, seen }).toEqual({ code: 2, seen: [] });
  expect(stderr).toContain(message);
});
