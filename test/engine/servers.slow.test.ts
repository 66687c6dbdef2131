import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { start } from '../support/cli.js';
import { expectMeasured, runScenario, scenarioFolder } from '../support/run.js';
import { serve } from '../support/server.js';

// Notes its coming and going in a diary, and ends by itself should a test leave it behind.
const STACK = `
  const [name, port] = process.argv.slice(2);
  const note = (what) => require('node:fs').appendFileSync('diary', what + ' ' + name + '\\n');
  require('node:http').createServer((request, response) => request.resume().on('end', () => response.end('{"results":[{"flagged":false}]}')))
    .listen(port, '127.0.0.1', () => note('up'));
  process.on('SIGTERM', () => { note('down'); process.exit(); });
  setTimeout(() => process.exit(), 100000);`;
const files = { 'stack.cjs': STACK };
const diaryOf = (cwd: string) => readFileSync(join(cwd, 'diary'), 'utf8').trim().split('\n');

async function stacks(...names: string[]) {
  const { port, url, server } = await serve();
  await new Promise((closed) => server.close(closed));
  return names.map((name) => ({
    name,
    api: 'moderations',
    url,
    start: `"${process.execPath}" stack.cjs ${name} ${port}`,
  }));
}

test('stacks that share a port are up one at a time, each loaded at most twice', async () => {
  const [a, b] = await stacks('a', 'b');
  const run = await runScenario(
    { arms: [a, { ...b, stop: 'echo stop b >> diary', ready: { url: '/health' } }], load: { rounds: 5 } },
    { files },
  );
  expectMeasured(run);
  expect(run.summary.cells.map(({ calls }) => calls)).toEqual([40, 40]);
  expect(diaryOf(run.cwd)).toEqual(['up a', 'down a', 'up b', 'stop b', 'down b', 'up a', 'down a']);
});

test('Ctrl-C stops what was started', async () => {
  const cwd = scenarioFolder({ arms: await stacks('a'), load: { rate: 10, passes: 20 } }, files);
  const { child, exit, output } = start(['run', 'scenario.json'], { cwd });
  await vi.waitFor(() => expect(output.stderr).toContain('Plan:'), { timeout: 60_000 });
  child.kill('SIGINT');
  expect((await exit).code).toBe(130);
  expect(diaryOf(cwd)).toEqual(['up a', 'down a']);
});

test('a start command that fails is reported with its output', async () => {
  const [arm] = await stacks('a');
  const { code, stderr } = await runScenario({ arms: [{ ...arm, start: 'echo out of memory; exit 7' }] });
  expect(code).toBe(3);
  expect(stderr).toMatch(/exit code 7.*out of memory/s);
});

test('a server that is already there is not measured under the name of one to be started', async () => {
  const { url } = await serve();
  const { code, stderr } = await runScenario({ arms: [{ name: 'a', api: 'moderations', url, start: 'exit 0' }] });
  expect(code).toBe(3);
  expect(stderr).toContain('something already answers');
});

test.skipIf(process.platform === 'win32')('a started server is stopped when railgauge is killed outright', async () => {
  const [arm] = await stacks('a');
  const cwd = scenarioFolder(
    { arms: [{ ...arm, stop: 'echo stop a >> diary' }], load: { rate: 10, passes: 20 } },
    files,
  );
  const { child, output } = start(['run', 'scenario.json'], { cwd });
  await vi.waitFor(() => expect(output.stderr).toContain('Plan:'), { timeout: 60_000 });
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(diaryOf(cwd)).toEqual(['up a', 'stop a', 'down a']), { timeout: 20_000 });
});
