import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** Users' scripts name this path, so it is written out here and not read from package.json. */
export const BIN = 'dist/cli/main.js';

export interface Ended {
  code: number | string | null | undefined;
  stdout: string;
  stderr: string;
}

export function node(args: readonly string[], cwd: string, more: NodeJS.ProcessEnv = {}): Promise<Ended> {
  // NODE_PATH would let a package find modules that it does not declare.
  const env = { ...process.env, NODE_PATH: undefined, FORCE_COLOR: undefined, NO_COLOR: '1', ...more };
  return new Promise((resolve) => {
    execFile(process.execPath, args, { cwd, env, maxBuffer: 2 ** 26, timeout: 110_000 }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** Runs the built command of the package in `root`. The line is split at spaces. */
export const railgauge = (root: string, line: string, cwd: string): Promise<Ended> =>
  node([join(root, BIN), ...line.split(' ').filter(Boolean)], cwd);

export function jsonOf<T = unknown>({ code, stdout, stderr }: Ended): T {
  try {
    return JSON.parse(stdout);
  } catch {
    throw new Error(`No JSON was printed, and the exit code was ${code}:\n${stdout}${stderr}`);
  }
}

/** The commands that a help page lists below `parent`: under headings of commands, or with their whole lines in a release. */
export function commandsIn(help: string, parent = ''): string[] {
  return help
    .split('\n\n')
    .filter((section) => /^.*commands:\n/i.test(section))
    .flatMap((section) => [...section.matchAll(new RegExp(`^ {2}(?:railgauge ${parent} ?)?([a-z][\\w-]*)`, 'gm'))])
    .map(([, name = '']) => `${parent} ${name}`.trim());
}
