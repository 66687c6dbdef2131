import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import { node, ROOT } from '../promises/command.js';
import { sentLate } from '../support/lateness.js';
import { expectMeasured, jsonLines, runScenario, scenarioFolder } from '../support/run.js';
import { serve, serveSlowly } from '../support/server.js';

const LIBRARY = JSON.stringify(pathToFileURL(join(ROOT, 'dist/index.js')));
const BLOCKED_MS = 1500;

/** Runs a program that has `run`, beside a scenario, and returns what it printed. */
async function program<Printed>(source: string, scenario: Record<string, unknown>): Promise<Printed> {
  const cwd = scenarioFolder(scenario, { 'program.mjs': `import { run } from ${LIBRARY};\n${source}` });
  const { stdout, stderr } = await node(['program.mjs'], cwd);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

const blockedOnce = `
  let blocked = false;
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${BLOCKED_MS});
  const status = () => void (blocked ||= block());
  const { summary } = await run('scenario.json', { out: 'out', progress: { status } });
  console.log(JSON.stringify(blocked && summary));`;

test("calls are sent and timed while the library's caller is blocked", async () => {
  const arrivedAt: number[] = [];
  const { url } = await serveSlowly(() => arrivedAt.push(performance.now()) && 20);
  const load = { rate: 50, passes: 3 };
  const summary = await program<Summary>(blockedOnce, { arms: [{ name: 'guard', api: 'moderations', url }], load });
  const [cell] = summary.cells;
  expect(cell.outcomes).toMatchObject({ allow: 60, block: 60 });
  // Past the check calls, the server met no silence of anything like the block's length.
  const gapsMs = arrivedAt.slice(3).map((at, index) => at - arrivedAt[index + 2]);
  expect(Math.max(...gapsMs)).toBeLessThan(BLOCKED_MS / 2);
  expect(cell.latencyMs.p99.value).toBeLessThan(BLOCKED_MS / 2);
  if (!cell.valid) sentLate(cell.flaws.join());
});

test('a cascade whose caller is blocked when it must choose is not valid, and the server is not blamed', async () => {
  const arms = [
    ...['small', 'big'].map((name) => ({ name, api: 'moderations', measure: false })),
    { name: 'staged', cascade: [{ arm: 'small' }, { arm: 'big' }] },
  ];
  const { url } = await serve();
  const scenario = { arms: arms.map((arm) => ('api' in arm ? { ...arm, url } : arm)), load: { rate: 50, passes: 3 } };
  const { cells, warnings } = await program<Summary>(blockedOnce, scenario);
  expect(cells).toMatchObject([{ valid: false, outcomes: { allow: 60, block: 60 } }]);
  expect(warnings.map(({ code }) => code)).toContain('generator-overloaded');
});

test('timeouts that a short block of the caller caused are not put down to the server', async () => {
  const { url } = await serveSlowly(100);
  const parts = ['small', 'big'].map((name) => ({ name, api: 'moderations', url, measure: false }));
  const arms = [...parts, { name: 'staged', cascade: [{ arm: 'small' }, { arm: 'big' }] }];
  const scenario = { arms, load: { rate: 50, passes: 3, timeout: `${BLOCKED_MS}ms` } };
  const { cells } = await program<Summary>(blockedOnce, scenario);
  expect(cells).toMatchObject([{ valid: false, timeoutsSentLate: 1 }]);
});

test('a run whose reading has fallen behind stops sending when it is told to', async () => {
  const { url, seen } = await serve();
  // Reading all 4,000 calls would take 80 s. Were the abort not heard between them, most would be sent.
  const source = `
    const read = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20) && { outcome: 'allow' };
    const module = { route: '/', body: ({ text }) => ({ text }), read };
    const stopper = new AbortController();
    const { interrupted } = await run(
      {
        arms: [{ name: 'slow', api: 'module', module, url: ${JSON.stringify(url)} }],
        workloads: [{ name: 'prompts', corpus: 'items.jsonl' }],
        load: { rate: 200, passes: 100, rounds: 1, warmup: '0s', pacing: 'nap' },
      },
      { out: 'out', signal: stopper.signal, progress: { status: ({ calls }) => calls > 40 && stopper.abort() } },
    );
    console.log(interrupted);`;
  expect(await program(source, {})).toBe(true);
  expect(seen.length).toBeLessThan(600);
});

test("the library changes none of its host's settings", async () => {
  const { url } = await serve();
  // The tag is a hash of V8's flags.
  const source = `
    import { getPriority } from 'node:os';
    import { cachedDataVersionTag } from 'node:v8';
    const settings = () => [cachedDataVersionTag(), getPriority(), process.stdout.eventNames(), process.eventNames()];
    const seen = [settings()];
    await run('scenario.json', { out: 'out', progress: { status: () => seen.push(settings()) } });
    console.log(JSON.stringify([...seen, settings()]));`;
  const scenario = { arms: [{ name: 'guard', api: 'moderations', url }], load: { rate: 50 } };
  const [before, ...later] = await program<unknown[]>(source, scenario);
  expect(later.length).toBeGreaterThan(1);
  for (const settings of later) expect(settings).toEqual(before);
});

test('a rehearsal sends the server nothing and logs nothing, and the run says how it was paced', async () => {
  const { url, seen } = await serve();
  const run = await runScenario({ arms: [{ name: 'guard', api: 'moderations', url }], load: { rate: 40 } });
  expectMeasured(run);
  // Two check calls, and the 40 items.
  expect([seen.length, run.calls.length]).toEqual([42, 40]);
  expect(run.cell.pacing).toEqual({ mode: 'nap', yieldedShare: 0 });
  const events = jsonLines<{ type: string }>(join(run.folder, 'events.jsonl'));
  expect(events.filter(({ type }) => type === 'turnEnd')).toMatchObject([{ pacing: 'nap', unscored: 0 }]);
});
