import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { InputError, MeasurementError } from '../base/errors.js';
import { packageFile } from '../base/package.js';
import type { Listening } from './listen.js';

/**
 * Runs `railgauge serve …` or `railgauge proxy …` in another process, which ends when this one does.
 * The URL is the first that it prints.
 */
export function startChildServer(
  args: readonly string[],
  env: Record<string, string> = {},
  nodeFlags: readonly string[] = [],
): Promise<Listening> {
  const main = fileURLToPath(packageFile('dist/cli/main.js'));
  const child = spawn(
    process.execPath,
    [...nodeFlags, '--import', packageFile('dist/serve/end-with-parent.js').href, main, ...args],
    {
      env: { ...process.env, NO_COLOR: '1', ...env },
      // Its own process group keeps Ctrl-C from it, so that it still answers while the parent drains.
      detached: true,
      windowsHide: true,
    },
  );
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(-2000);
  });
  const ended = new Promise<number | null>((resolve) => child.on('close', resolve));
  const close = async (): Promise<void> => {
    child.kill('SIGKILL');
    await ended;
  };
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    createInterface(child.stdout).on('line', (line) => {
      if (/^http:\/\/\S+$/.test(line)) resolve({ url: line, close });
    });
    void ended.then((code) => {
      const cause = complaint.trim().replace(/^error: /m, '');
      reject(code === 2 ? new InputError(cause) : new MeasurementError(`railgauge ${args[0]} did not start. ${cause}`));
    });
  });
}

/** V8's work in the background would put stalls in a quick detector's tail that differ from process to process. */
const STEADY_V8 = ['--no-opt', '--no-memory-reducer', '--no-parallel-scavenge'];

/** Hosts a guardrail module through `serve`, on a free loopback port. */
export function serveInChild(module: string, env: Record<string, string> = {}): Promise<Listening> {
  return startChildServer(['serve', module, '--port', '0'], env, STEADY_V8);
}
