import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { summariseRun } from '../../../dist/index.js';
import { MAIN, railgauge, start } from '../../support/cli.js';
import { scenarioFolder } from '../../support/run.js';
import { moderation, serve, serveSlowly } from '../../support/server.js';

const arms = (url: string, more = {}) => [{ name: 'guard', api: 'moderations', url, ...more }];
const LONG = { rate: 100, passes: 200 };
const untilLogged = (cwd: string) =>
  vi.waitFor(() => expect(statSync(join(cwd, 'out/calls.jsonl')).size).toBeGreaterThan(2000), { timeout: 60_000 });
const wholeLines = (cwd: string) =>
  readFileSync(join(cwd, 'out/calls.jsonl'), 'utf8')
    .split('\n')
    .filter((line) => line.endsWith('}')).length;

test('Ctrl-C reports what there is, marked incomplete, without waiting for a hang', async () => {
  const { url } = await serve(({ index, flagged }) => (index === 5 ? undefined : moderation(flagged)));
  const cwd = scenarioFolder({ arms: arms(url), load: { ...LONG, timeout: '1h' } });
  const { child, exit } = start(['run', 'scenario.json', '--out', 'out', '--json'], { cwd });
  await untilLogged(cwd);
  child.kill('SIGINT');
  const { code, stdout } = await exit;
  expect(code).toBe(130);
  expect(JSON.parse(stdout)).toMatchObject({ complete: false, cells: [{ calls: wholeLines(cwd) }] });
  expect(JSON.parse(stdout).warnings[0].code).toBe('incomplete');
});

test('after kill -9, report recovers every whole line', async () => {
  const { url } = await serve();
  const cwd = scenarioFolder({ arms: arms(url), load: LONG });
  const { child, exit } = start(['run', 'scenario.json', '--out', 'out'], { cwd });
  await untilLogged(cwd);
  child.kill('SIGKILL');
  await exit;
  appendFileSync(join(cwd, 'out/calls.jsonl'), '{"cell":"guard/prompts/100","arm":"gu');
  const summary = JSON.parse((await railgauge(['report', 'out', '--json'], { cwd })).stdout);
  expect(summary).toMatchObject({ complete: false, cells: [{ calls: wholeLines(cwd) }] });
  expect(summary.warnings.map(({ code }: { code: string }) => code)).toContain('damaged-log');
});

test.skipIf(process.platform === 'win32')(
  'when the log cannot grow, the run stops and report recovers it',
  async () => {
    const { url } = await serve();
    const cwd = scenarioFolder({ arms: arms(url), load: { rate: 1000, passes: 2000 } });
    const args = [
      '-c',
      'ulimit -f 200 && exec "$@"',
      'sh',
      process.execPath,
      MAIN,
      'run',
      'scenario.json',
      '--out',
      'out',
    ];
    expect(await once(spawn('sh', args, { cwd, stdio: 'ignore' }), 'exit')).toEqual([3, null]);
    expect(wholeLines(cwd)).toBeGreaterThan(100);
    expect(await summariseRun(join(cwd, 'out'))).toMatchObject({
      complete: false,
      cells: [{ calls: wholeLines(cwd) }],
    });
  },
);

test.skipIf(process.platform === 'win32')(
  'a round that a stall spoiled is run again, and only its last attempt counts',
  async () => {
    let pause = () => {};
    const { url } = await serveSlowly(({ index }) => {
      if (index === 50) pause();
      return 400;
    });
    const cwd = scenarioFolder({ arms: arms(url), load: { rate: 50, passes: 2, rounds: 2 } });
    const { child, exit } = start(['run', 'scenario.json', '--out', 'out', '--max', 'p50=10s'], { cwd });
    pause = () => {
      child.kill('SIGSTOP');
      setTimeout(() => child.kill('SIGCONT'), 1500);
    };
    await exit;
    const { cells } = await summariseRun(join(cwd, 'out'));
    expect(cells[0].redoneRounds).toBeGreaterThanOrEqual(1);
    expect(cells[0].sendLagMs.max).toBeLessThan(1400);
    expect([cells[0].calls, wholeLines(cwd)]).toEqual([80, 80 + 40 * cells[0].redoneRounds]);
  },
);
