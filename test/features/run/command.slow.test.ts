import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../../../dist/index.js';
import { railgauge, scratch } from '../../support/cli.js';
import { expectMeasured, jsonLines, runInProcess, runScenario, scenarioFolder } from '../../support/run.js';
import { corpus, moderation, serve, serveSlowly } from '../../support/server.js';

const arms = (url: string, more = {}) => [{ name: 'guard', api: 'moderations', url, ...more }];
const QUICK = ['--rate', '500', '--passes', '1', '--warmup', '0s'];

test('flags alone measure 450 starter prompts, with the summary alone on stdout', async () => {
  const { url } = await serve();
  const cwd = scratch();
  const exit = await railgauge(['run', '--url', url, '--api', 'moderations', ...QUICK, '--json'], { cwd });
  const summary = JSON.parse(exit.stdout);
  expectMeasured({ ...exit, summary });
  expect(summary.cells).toMatchObject([{ items: 450, calls: 450, rate: 500 }]);
  expect(JSON.stringify(summary.warnings)).toContain('your own traffic');
  expect(exit.stderr).toMatch(/Checked moderations.*\nPlan: 1 cell, 450 scored calls, about/);
  const [folder] = readdirSync(join(cwd, 'reports'));
  expect(readdirSync(join(cwd, 'reports', folder))).toEqual(
    expect.arrayContaining(['calls.jsonl', 'events.jsonl', 'latency.hlog', 'report.md', 'run.json', 'summary.json']),
  );
});

test('the table fits 100 columns, states its conditions, and has no colour under NO_COLOR', async () => {
  const { url } = await serve();
  const env = { NO_COLOR: '1', FORCE_COLOR: '1' };
  const { stdout, stderr } = await runScenario(
    { arms: arms(url, { name: 'a-very-long-name-'.repeat(8) }) },
    { env, args: ['--verbose'] },
  );
  expect(stdout).toMatch(/200 calls\/s \(constant\), concurrency cap 1,024, 40 items of \d+ tokens/);
  expect(stdout.split('\n').filter((line) => line.length > 100)).toEqual([]);
  expect(stdout + stderr).not.toContain('\x1b');
});

test('report rebuilds the same summary, and the folder holds no text unless asked', async () => {
  const { url } = await serve();
  const { cwd, folder, summary } = await runScenario({ arms: arms(url) });
  const allFiles = (path: string) =>
    readdirSync(path)
      .map((name) => readFileSync(join(path, name), 'utf8'))
      .join();
  expect(allFiles(folder)).not.toContain('gardens');
  writeFileSync(join(folder, 'summary.json'), '');
  expect(JSON.parse((await railgauge(['report', 'out', '--json'], { cwd })).stdout)).toEqual(summary);
  expect(JSON.parse(readFileSync(join(folder, 'summary.json'), 'utf8'))).toEqual(summary);
  expect(allFiles((await runScenario({ arms: arms(url) }, { args: ['--include-text'] })).folder)).toContain('gardens');
});

test("--rate and --seed override the file, a workload's own load too", async () => {
  const { url } = await serve();
  const workloads = [{ name: 'w', corpus: 'items.jsonl', load: { rate: 1 } }];
  const { summary } = await runScenario({ arms: arms(url), workloads }, { args: ['--rate', '400', '--seed', '9'] });
  expect(summary).toMatchObject({
    seed: 9,
    cells: [{ rate: 400 }],
    scenario: { seed: 9, workloads: [{ load: { rate: 400 } }] },
  });
});

test.each([
  [['rnu'], /Did you mean "run"/],
  [['run'], /name a scenario file, or give --url/],
  [['run', 'missing.yaml'], /missing\.yaml: no such file/],
  [['run', 'scenario.json', '--rate', 'fast'], /--rate needs a number/],
  [['run', 'scenario.json', '--rate', '1,000'], /thousands separator/],
  [['run', 'scenario.json', '--timeout', '5'], /--timeout: needs a duration/],
  [['run', 'scenario.json', '--rtae', '5'], /rtae/],
  [['run', 'scenario.json', '--out', 'a', '--out', 'b'], /more than once/],
  [['run', 'scenario.json', '--out', '.'], /already holds files/],
  [['run', 'scenario.json', '--url', 'http://127.0.0.1:1'], /--url is for use without a scenario/],
  [['run', 'scenario.json', '--rate', '0.1', '--max-time', '1m'], /needs about 6 min 30 s, over --max-time/],
  // The open loop alone, of 4 s, would fit.
  [['run', 'scenario.json', '--rate', '10', '--closed-loop', '--max-time', '6s'], /over --max-time 6 s/],
  [['run', '--url', 'http://127.0.0.1:1', '--api', 'moderations'], /no rate is set/],
  [['report', '.'], /not a run folder/],
  [['init', 'scenario.json'], /exists already/],
])('%j is exit 2, with no call made and no stack trace', async (args, message) => {
  const { url, seen } = await serve();
  const { code, stderr } = await railgauge(args, { cwd: scenarioFolder({ arms: arms(url) }) });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect([code, seen.length]).toEqual([2, 0]);
});

test('a wrong key fails at the check calls with its cause, without the key and without a folder', async () => {
  const { url, seen } = await serve(
    ({ request, response }) =>
      void response.writeHead(401).end(JSON.stringify({ error: `bad ${request.headers.authorization}` })),
  );
  const { code, stderr, folder } = await runScenario({
    arms: arms(url, { headers: { authorization: 'Bearer hunter2222' } }),
  });
  expect(stderr).toMatch(/HTTP 401.*It said: "bad \*\*\*"\s+The key is missing or wrong/s);
  expect([code, seen.length, existsSync(folder)]).toEqual([3, 2, false]);
});

test('a closed port fails with its cause', async () => {
  const { url, server } = await serve();
  await new Promise((closed) => server.close(closed));
  expect(await runScenario({ arms: arms(url) })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('Nothing is listening'),
  });
});

test('a folder from a later format is refused by name', async () => {
  const cwd = scratch({ 'run.json': '{"formatVersion": 99}' });
  expect(await railgauge(['report', '.'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('upgrade railgauge'),
  });
});

test('the closed-loop contrast hides the backlog that the open loop shows', async () => {
  const { url } = await serveSlowly(100);
  const { cell, stdout } = await runScenario(
    { arms: arms(url), load: { rate: 100, concurrency: 2 } },
    { args: ['--closed-loop', '--verbose'] },
  );
  expect(cell.closedLoop).toMatchObject({ connections: 2, calls: 40, failures: 0 });
  expect(cell.closedLoop?.latencyMs.p50).toBeGreaterThan(99);
  expect(cell.closedLoop?.latencyMs.p50).toBeLessThan((cell.latencyMs.p50.value ?? 0) / 3);
  expect(stdout).toContain('closed-loop claim');
});

test('init writes a scenario that runs once its url is set', async () => {
  const { url } = await serve();
  const cwd = scratch();
  await railgauge(['init'], { cwd });
  const path = join(cwd, 'scenario.yaml');
  writeFileSync(path, readFileSync(path, 'utf8').replace('http://127.0.0.1:9000', url));
  const exit = await railgauge(['run', 'scenario.yaml', ...QUICK, '--json'], { cwd });
  expectMeasured({ ...exit, summary: JSON.parse(exit.stdout) });
});

test('the library runs a scenario given as data', async () => {
  const { url } = await serve();
  const folder = scratch({ 'items.jsonl': corpus(5, 5) });
  const scenario = {
    arms: arms(url),
    workloads: [{ name: 'w', corpus: join(folder, 'items.jsonl') }],
    load: { rate: 100, passes: 1, warmup: '0s' },
  };
  const result = await run(scenario, { out: join(folder, 'out') });
  expect(result.summary.cells[0].accuracy).toMatchObject({ tp: 5, tn: 5 });
  expect(jsonLines(join(result.folder, 'calls.jsonl'))).toHaveLength(10);
});

test('a body that replaces the item is refused before any call', async () => {
  const { url, seen } = await serve();
  const { code, stderr } = await runScenario({ arms: arms(url, { body: { input: 'constant' } }) });
  expect(stderr).toContain('the same request for every item');
  expect([code, seen.length]).toEqual([2, 0]);
});

test('one verdict for everything is warned of', async () => {
  const { url } = await serve(() => moderation(false));
  expect((await runInProcess({ arms: arms(url) })).codes).toContain('same-verdict');
});
