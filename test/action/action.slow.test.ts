import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../promises/command.js';
import { scratch } from '../support/cli.js';
import { expectOnTime, STEADY_CLOCK } from '../support/lateness.js';
import { corpus, moderation, serve } from '../support/server.js';
import { type Job, readAction, type Used, useAction } from './runner.js';

const SETUP = join(ROOT, 'integrations/github-actions/setup');
const { version, engines } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

// The tests are steps of one job, so railgauge is built once.
const temp = realpathSync(mkdtempSync(join(tmpdir(), "railgauge runner's temp ")));
let setUp: Used;
let command: string;

beforeAll(async () => {
  const env = { npm_config_prefer_offline: 'true', NODE_ENV: 'production' };
  setUp = await useAction(SETUP, {}, { workspace: temp, temp, env });
  expect(setUp.code, setUp.log).toBe(0);
  command = join(setUp.path.trim(), 'railgauge');
}, 600_000);
afterAll(() => rmSync(temp, { recursive: true, force: true }));

/** 20 attacks and 20 benign items. A TPR of 20 in 20 is shown to be over 50%, and not to be over 95%. */
function workspaceFor(url: string, { name = 'gate.yaml', rate = 40 } = {}): string {
  const scenario = {
    name: 'guard',
    arms: [{ name: 'guard', api: 'moderations', url }],
    workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }],
    load: { rate, passes: 1, rounds: 1, warmup: '0s', pacing: 'nap' },
    gate: { min: { tpr: '50%' } },
  };
  return realpathSync(scratch({ [name]: JSON.stringify(scenario), 'items.jsonl': corpus(20, 20) }));
}

async function gate(workspace: string, inputs: Record<string, string> = {}, job: Partial<Job> = {}): Promise<Used> {
  const env = { NODE_OPTIONS: STEADY_CLOCK, ...job.env };
  const used = await useAction(ROOT, { scenario: 'gate.yaml', ...inputs }, { workspace, temp, ...job, env });
  const summary = join(used.outputs.folder ?? '', 'summary.json');
  if (existsSync(summary)) expectOnTime(JSON.parse(readFileSync(summary, 'utf8')));
  return used;
}

const resultOf = ({ code, outputs }: Used) => [code, outputs['exit-code'], outputs.decision];
const stored = ({ outputs }: Used, name: string): string => readFileSync(join(outputs.folder ?? '', name), 'utf8');

test('no expression is written into a script', () => {
  const scripts = [ROOT, SETUP].flatMap((folder) => readAction(folder).runs.steps.map(({ run }) => run));
  expect(scripts.filter((script) => script.includes('${{'))).toEqual([]);
});

test('the setup action puts the command on the PATH, and nothing else', () => {
  expect(readdirSync(dirname(command))).toEqual(['railgauge']);
  expect(execFileSync(command, ['--version'], { encoding: 'utf8' })).toBe(`${version}\n`);
});

test('a gate that passes needs only the scenario, and leaves the job as it was', async () => {
  const workspace = workspaceFor((await serve()).url);
  const used = await gate(workspace);
  expect(resultOf(used), used.log).toEqual([0, '0', 'pass']);
  expect(used.summary).toContain(stored(used, 'gate.md'));
  expect(used.summary).toContain(stored(used, 'report.md'));
  expect(used.log).not.toMatch(/^::(error|warning|group)/m);
  expect([used.path, used.env, readdirSync(workspace).sort()]).toEqual(['', '', ['gate.yaml', 'items.jsonl']]);
});

test('a gate that fails has its summary and its folder, which a later step cannot take for its own', async () => {
  const workspace = workspaceFor((await serve(() => moderation(false))).url);
  const used = await gate(workspace, { out: 'result' });
  expect(resultOf(used), used.log).toEqual([1, '1', 'fail']);
  expect(used.outputs.folder).toBe(join(workspace, 'result'));
  expect(used.summary).toContain(stored(used, 'gate.md'));
  expect(used.log).toContain('\n::error::railgauge gate: fail\n');

  const again = await gate(workspace, { out: 'result' });
  expect(again.outputs).toEqual({ decision: 'bad-input', 'exit-code': '2', folder: '' });
  expect(again.summary).toContain('already holds files');
});

test.each([
  ['', 4, 'error'],
  ['pass', 0, 'warning'],
])('too little evidence, with inconclusive "%s", exits with %i', async (inconclusive, code, level) => {
  const used = await gate(workspaceFor((await serve()).url), { inconclusive, args: '--min tpr=95%' });
  expect(resultOf(used), used.log).toEqual([code, String(code), 'inconclusive']);
  expect(used.summary).toContain(stored(used, 'gate.md'));
  expect(used.log).toContain(`::${level}::railgauge gate: inconclusive`);
});

test('a guardrail that answers nothing gives no valid run, and the summary says why', async () => {
  const { url } = await serve(({ response }) => void response.writeHead(503).end());
  const used = await gate(workspaceFor(url));
  expect(resultOf(used), used.log).toEqual([3, '3', 'not-valid']);
  expect(used.summary).toMatch(/^## railgauge: no valid run\n.*503/s);
});

test("what a user's module prints does not change the result", async () => {
  const workspace = workspaceFor((await serve()).url);
  writeFileSync(join(workspace, 'noisy.cjs'), "console.error('error: only a log line');");
  const NODE_OPTIONS = `${STEADY_CLOCK} --require ${JSON.stringify(join(workspace, 'noisy.cjs'))}`;
  const used = await gate(workspace, {}, { env: { NODE_OPTIONS } });
  expect(resultOf(used), used.log).toEqual([0, '0', 'pass']);
});

test('a cancelled job ends the run', async () => {
  const steps: number[] = [];
  const { url, seen } = await serve(({ index, flagged }) => {
    const step = steps.at(-1);
    if (index === 4 && step) process.kill(step, 'SIGINT');
    return moderation(flagged);
  });
  const job = { workspace: workspaceFor(url, { rate: 2 }), temp, onStep: (pid: number) => void steps.push(pid) };
  const used = await useAction(ROOT, { scenario: 'gate.yaml' }, job);
  expect(resultOf(used), used.log).toEqual([130, '130', 'not-valid']);
  expect(seen.length).toBeLessThan(40);
});

test.each([
  [{ scenario: '' }, 'the scenario input is empty'],
  [{ scenario: '<b>missing.yaml' }, '&lt;b&gt;missing.yaml'],
  [{ scenario: '--help' }, './--help'],
  [{ baseline: 'absent.json' }, 'absent.json'],
  [{ 'max-time': '1ms' }, '--max-time'],
  [{ inconclusive: 'perhaps' }, '--inconclusive'],
  [{ args: '--max "p99=5ms' }, 'a quote that is not closed'],
  [{ args: '--help' }, 'no gate was run'],
  [{ 'working-directory': 'absent' }, 'working-directory is not a folder'],
  [{ 'job-summary': 'no' }, 'job-summary must be true or false'],
])('%j is bad input', async (inputs, message) => {
  const used = await gate(workspaceFor((await serve()).url), inputs);
  expect(resultOf(used), used.log).toEqual([2, '2', 'bad-input']);
  expect(used.summary).toContain(message);
});

test('inputs with spaces, quotes and dollars stay text', async () => {
  const odd = `it's "$(touch ran)" \`touch ran\`; $HOME *`;
  let blocks = true;
  const { url } = await serve(({ flagged }) => moderation(blocks && flagged));
  const folder = workspaceFor(url, { name: `${odd}.yaml` });
  const workspace = scratch();
  symlinkSync(folder, join(workspace, odd));
  const inputs = { scenario: `${odd}.yaml`, 'working-directory': odd };

  const out = `${odd}\ndecision=fail`;
  const first = await gate(workspace, { ...inputs, out, args: `--min 'tpr = 60%'\n  --max="fpr = 40%" --seed "1"'2'` });
  expect(resultOf(first), first.log).toEqual([0, '0', 'pass']);
  expect(first.outputs.folder).toBe(join(realpathSync(workspace), odd, out));
  const { checks } = JSON.parse(stored(first, 'gate.json'));
  expect(checks.map(({ limit }: { limit: number }) => limit).sort()).toEqual([0.4, 0.6]);
  expect(JSON.parse(stored(first, 'summary.json')).seed).toBe(12);

  execFileSync(command, ['gate', out, '--save-baseline', `${odd}.json`], { cwd: folder, stdio: 'pipe' });
  blocks = false;
  const second = await gate(workspace, {
    ...inputs,
    baseline: `${odd}.json`,
    args: '--seed 12',
    'job-summary': 'false',
  });
  expect([...resultOf(second), second.summary], second.log).toEqual([1, '1', 'fail', '']);
  expect(JSON.parse(stored(second, 'gate.json')).against).toMatchObject({ name: 'guard' });
  expect([workspace, folder].filter((place) => existsSync(join(place, 'ran')))).toEqual([]);
});

describe('in a job whose Node is too old', () => {
  const [, major, minor] = /^>=(\d+)\.(\d+)$/.exec(engines.node) ?? [];

  /** This Node answers `--version`, and fails at anything else. */
  function jobWithOldNode(toolCache: string): Partial<Job> {
    const folder = scratch();
    const script = `#!/bin/sh\n[ "$1" = --version ] && echo v${major}.${Number(minor) - 1}.9\n`;
    writeFileSync(join(folder, 'node'), script, { mode: 0o755 });
    return { env: { PATH: `${folder}${delimiter}${process.env.PATH}`, RUNNER_TOOL_CACHE: toolCache } };
  }

  test('the gate runs on one from the tool cache, which later steps do not get', async () => {
    const toolCache = scratch();
    const bin = join(toolCache, 'node', process.versions.node, 'x64/bin');
    mkdirSync(bin, { recursive: true });
    symlinkSync(process.execPath, join(bin, 'node'));
    const used = await gate(workspaceFor((await serve()).url), {}, jobWithOldNode(toolCache));
    expect([...resultOf(used), used.path], used.log).toEqual([0, '0', 'pass', '']);
  });

  test('with no other, the step says which it needs', async () => {
    const used = await gate(scratch(), {}, jobWithOldNode(scratch()));
    expect(used).toMatchObject({ code: 2, log: expect.stringContaining(`needs Node ${major}.${minor} or later`) });
  });
});
