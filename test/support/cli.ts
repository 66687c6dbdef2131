import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, TestRunner } from 'vitest';
import { STEADY_CLOCK } from './lateness.js';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A folder holding `files`, removed when the test ends. */
export function scratch(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'railgauge-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** Whether this test is being tried again, in which case the command gets the steady clock. */
export const isRetry = () => (TestRunner.getCurrentTest()?.result?.retryCount ?? 0) > 0;

/** Starts the built command. It is killed if it outlives the test. */
export function start(args: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
  const child: ChildProcess = spawn(process.execPath, [MAIN, ...args], {
    cwd: options.cwd ?? scratch(),
    env: { ...process.env, ...(isRetry() && { NODE_OPTIONS: STEADY_CLOCK }), ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exit = new Promise<Exit>((resolve) => child.on('close', (code) => resolve({ code, ...output })));
  return { child, output, exit };
}

export function railgauge(args: string[], options: Parameters<typeof start>[1] = {}) {
  return start(args, options).exit;
}
