// As much of GitHub's runner as the steps of these composite actions use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

type Values = Record<string, string>;

export interface Action {
  inputs?: Record<string, { default?: string }>;
  outputs?: Record<string, { value: string }>;
  runs: { steps: { id?: string; shell: string; run: string; env?: Values }[] };
}

export interface Job {
  workspace: string;
  /** RUNNER_TEMP. */
  temp: string;
  env?: Values;
  /** Told the process of each step as it starts. */
  onStep?(pid: number): void;
}

export interface Used {
  code: number | null;
  log: string;
  outputs: Values;
  summary: string;
  /** What the steps added to the PATH and the variables of later ones. */
  path: string;
  env: string;
}

const FILES = ['GITHUB_OUTPUT', 'GITHUB_STEP_SUMMARY', 'GITHUB_PATH', 'GITHUB_ENV'] as const;

export const readAction = (folder: string): Action => parse(readFileSync(join(folder, 'action.yml'), 'utf8'));

/** Lines of `name=value`, and blocks from `name<<END` to `END`. */
function outputsIn(text: string): Values {
  const found = text.matchAll(/^([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)$/gms);
  return Object.fromEntries([...found].map(([, name, line, , block]) => [name, line ?? block]));
}

/** Runs the steps until one fails. As on GitHub, the outputs are set even then. */
export async function useAction(folder: string, given: Values, job: Job): Promise<Used> {
  const { inputs = {}, outputs = {}, runs } = readAction(folder);
  const unknown = Object.keys(given).find((name) => !(name in inputs));
  if (unknown) throw new Error(`The action has no input ${unknown}.`);
  const context: Values = {};
  for (const [name, input] of Object.entries(inputs)) context[`inputs.${name}`] = given[name] ?? input.default ?? '';
  const filled = (text: string): string => text.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => context[name] ?? '');

  const used: Used = { code: 0, log: '', outputs: {}, summary: '', path: '', env: '' };
  for (const { id, shell, run, env = {}, ...rest } of runs.steps) {
    if (shell !== 'bash' || Object.keys(rest).some((key) => key !== 'name')) throw new Error(`Cannot run step ${id}.`);
    const files = mkdtempSync(join(job.temp, 'step-'));
    const read = (name: (typeof FILES)[number]): string => readFileSync(join(files, name), 'utf8');
    for (const name of FILES) writeFileSync(join(files, name), '');
    writeFileSync(join(files, 'step.sh'), filled(run));
    const child = spawn('/bin/bash', ['--noprofile', '--norc', '-e', '-o', 'pipefail', join(files, 'step.sh')], {
      cwd: job.workspace,
      stdio: ['ignore', 'pipe', 'pipe'],
      env: {
        ...process.env,
        ...{ GITHUB_ACTION_PATH: folder, RUNNER_TEMP: job.temp, ...job.env },
        ...Object.fromEntries(FILES.map((name) => [name, join(files, name)])),
        ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)])),
      },
    });
    if (child.pid) job.onStep?.(child.pid);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (used.log += text));
    [used.code] = await once(child, 'close');
    for (const [name, value] of Object.entries(outputsIn(read('GITHUB_OUTPUT'))))
      context[`steps.${id}.outputs.${name}`] = value;
    used.summary += read('GITHUB_STEP_SUMMARY');
    used.path += read('GITHUB_PATH');
    used.env += read('GITHUB_ENV');
    if (used.code !== 0) break;
  }
  for (const [name, { value }] of Object.entries(outputs)) used.outputs[name] = filled(value);
  return used;
}
