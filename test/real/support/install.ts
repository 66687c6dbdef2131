import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const UV_VERSION = '0.13.15';

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'railgauge-test');

/** Runs a program to its end. A failure's message holds what it wrote to stderr. */
export const exec = (program: string, args: string[], env: Record<string, string> = {}) =>
  promisify(execFile)(program, args, { env: { ...process.env, ...env }, maxBuffer: 2 ** 26 });

/** Makes a folder of the cache once. The recipe is written last, so a broken or outdated install is made again. */
export async function cached(name: string, recipe: string[], make: (folder: string) => Promise<unknown>) {
  const folder = join(CACHE, name);
  const stamp = join(folder, '.recipe');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === recipe.join('\n')) return folder;
  console.error(`Installing ${name} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  await make(folder);
  writeFileSync(stamp, recipe.join('\n'));
  return folder;
}

export async function uv() {
  const folder = await cached(`uv-${UV_VERSION}`, [UV_VERSION], async (folder) => {
    await exec('python3', ['-m', 'venv', folder]);
    await exec(join(folder, 'bin/pip'), ['install', `uv==${UV_VERSION}`]);
  });
  return join(folder, 'bin/uv');
}

/** The bin folder of a virtual environment with `name[extras]==version` from PyPI, and `also`. */
export async function fromPypi(name: string, version: string, { extras = '', also = [] as string[] } = {}) {
  const requirements = [`${name}${extras && `[${extras}]`}==${version}`, ...also];
  const folder = await cached(`${name}-${version}`, requirements, async (folder) => {
    await exec(await uv(), ['venv', '--python', 'python3', folder]);
    await exec(await uv(), ['pip', 'install', '--python', join(folder, 'bin/python'), ...requirements]);
  });
  return join(folder, 'bin');
}

/** The bin folder of an environment with `name=version` from conda-forge, and `also`. Needs micromamba. */
export async function fromCondaForge(name: string, version: string, { also = [] as string[] } = {}) {
  const specs = [`${name}=${version}`, ...also];
  const folder = await cached(`${name}-${version}`, specs, (folder) =>
    exec('micromamba', ['create', '-y', '-p', folder, '--override-channels', '-c', 'conda-forge', ...specs]),
  );
  return join(folder, 'bin');
}
