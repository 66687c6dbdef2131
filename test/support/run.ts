import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Summary } from '../../src/figures/summary.js';
import type { CallRecord } from '../../src/store/call-record.js';
import { type Exit, railgauge, scratch } from './cli.js';
import { expectOnTime } from './lateness.js';
import { corpus } from './server.js';

export const jsonLines = <Line>(path: string): Line[] =>
  existsSync(path)
    ? readFileSync(path, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];

/** A folder with scenario.json and items.jsonl (20 attacks, 20 benign). The load defaults to one quick round. */
export function scenarioFolder(scenario: Record<string, unknown>, files: Record<string, string | Buffer> = {}) {
  const whole = {
    workloads: [{ name: 'prompts', corpus: 'items.jsonl', sample: 'all' }],
    ...scenario,
    load: { rate: 200, passes: 1, rounds: 1, warmup: '0s', pacing: 'nap', ...(scenario.load as object) },
  };
  return scratch({ 'scenario.json': JSON.stringify(whole), 'items.jsonl': corpus(20, 20), ...files });
}

/** What a run left in the folder `out` of `cwd`. */
function runIn(cwd: string) {
  const folder = join(cwd, 'out');
  const path = join(folder, 'summary.json');
  const summary: Summary = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
  const codes = summary?.warnings.map(({ code }) => code) ?? [];
  const calls = jsonLines<CallRecord>(join(folder, 'calls.jsonl'));
  return { cwd, folder, summary, cell: summary?.cells[0], codes, calls };
}

/** Runs a scenario with the built command, and reads its folder. */
export async function runScenario(
  scenario: Record<string, unknown>,
  options: { files?: Record<string, string | Buffer>; args?: string[]; env?: Record<string, string> } = {},
) {
  const cwd = scenarioFolder(scenario, options.files);
  const exit = await railgauge(['run', 'scenario.json', '--out', 'out', ...(options.args ?? [])], {
    cwd,
    env: options.env,
  });
  return { ...exit, ...runIn(cwd) };
}

/** The same with the built library, at a fraction of the cost. The test's servers then share the thread that reads. */
export async function runInProcess(
  scenario: Record<string, unknown>,
  options: { files?: Record<string, string | Buffer> } = {},
) {
  const cwd = scenarioFolder(scenario, options.files);
  const { run } = await import('../../dist/index.js');
  await run(join(cwd, 'scenario.json'), { out: join(cwd, 'out') });
  return runIn(cwd);
}

/** The run is complete, every cell is valid, and the exit code is 0. See lateness.ts for a busy machine. */
export function expectMeasured({ code, stderr, summary }: Exit & { summary: Summary | undefined }) {
  expect(summary?.complete, stderr).toBe(true);
  expectOnTime(summary);
  expect(summary?.cells.flatMap((cell) => cell.flaws)).toEqual([]);
  expect(code, stderr).toBe(0);
}
