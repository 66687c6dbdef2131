// Installs railgauge with npm, as a user does, and runs the demo through the installed command. The dependencies come
// from the registry, and nothing is shared with this checkout's node_modules or dist.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../promises/command.js';
import { scratch } from '../support/cli.js';
import { expectOnTime, STEADY_CLOCK } from '../support/lateness.js';
import { wanted } from './support/wanted.js';

/** Under `npm run`, these would tell an inner npm to work in this checkout. */
const isOfOuterNpm = (name: string): boolean => /^npm_(package_|lifecycle_|config_(local_)?prefix$)/.test(name);
const ENV = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOfOuterNpm(name)));

const run = (cwd: string, program: string, args: string[], env: Record<string, string> = {}) =>
  promisify(execFile)(program, args, { cwd, env: { ...ENV, ...env }, maxBuffer: 2 ** 26 });
const npm = (cwd: string, ...args: string[]) => run(cwd, 'npm', [...args, '--prefer-offline', '--no-audit']);

const folder = mkdtempSync(join(tmpdir(), 'railgauge-installs-'));
const repository = join(folder, 'repository');
const gitUrl = `git+${pathToFileURL(repository).href}`;
afterAll(() => rmSync(folder, { recursive: true, force: true }));

// A repository of the files as they are now, committed or not.
beforeAll(async () => {
  for (const entry of readdirSync(ROOT))
    if (!['.git', 'node_modules', 'dist', 'reports'].includes(entry))
      cpSync(join(ROOT, entry), join(repository, entry), { recursive: true });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '--no-verify', '-m', 'Test']])
    await run(repository, 'git', args);
});

async function expectDemoRuns(command: string): Promise<void> {
  const cwd = scratch();
  const ended = await run(cwd, command, ['demo', '--out', 'demo'], { NODE_OPTIONS: STEADY_CLOCK }).catch(
    (error) => error,
  );
  const read = (name: string): string => readFileSync(join(cwd, 'demo', name), 'utf8');
  expect(existsSync(join(cwd, 'demo/summary.json')), ended.message ?? ended.stderr).toBe(true);
  const summary = JSON.parse(read('summary.json'));
  expectOnTime(summary);
  expect(ended).not.toBeInstanceOf(Error);
  expect(summary.complete).toBe(true);
  const { outcomes } = summary.cells.find(({ arm }: { arm: string }) => arm === 'vard');
  expect(Math.min(outcomes.allow, outcomes.block)).toBeGreaterThan(0);
  expect(read('report.html')).toContain('<svg');
}

async function installedLocally(spec: string): Promise<string> {
  const project = scratch({ 'package.json': '{}' });
  await npm(project, 'install', '--save-dev', spec);
  return join(project, 'node_modules/.bin/railgauge');
}

async function installedGlobally(spec: string): Promise<string> {
  const prefix = scratch();
  await npm(scratch(), 'install', '--global', '--prefix', prefix, spec);
  return join(prefix, 'bin/railgauge');
}

describe.runIf(wanted('installs'))('from a tarball that was packed in a fresh clone', () => {
  let tarball: string;
  beforeAll(async () => {
    const clone = join(folder, 'clone');
    await run(folder, 'git', ['clone', repository, clone]);
    await npm(clone, 'pack', '--pack-destination', folder);
    rmSync(clone, { recursive: true });
    tarball = join(folder, readdirSync(folder).find((name) => name.endsWith('.tgz')) ?? 'no tarball');
  });

  test('the demo runs in a project', async () => expectDemoRuns(await installedLocally(tarball)));

  test('the demo runs globally', async () => expectDemoRuns(await installedGlobally(tarball)));
});

describe.runIf(wanted('installs'))('from a git URL', () => {
  test('the demo runs in a project', async () => expectDemoRuns(await installedLocally(gitUrl)));

  test('the demo runs globally, by way of npm pack', async () => {
    const packed = scratch();
    await npm(packed, 'pack', gitUrl);
    await expectDemoRuns(await installedGlobally(join(packed, readdirSync(packed)[0] ?? 'no tarball')));
  });

  // An npm that no longer links to its temporary clone needs no advice.
  test('a direct global install works, or says what to do', async () => {
    const installed: string | Error = await installedGlobally(gitUrl).catch((error) => error);
    if (installed instanceof Error) expect(installed.message).toContain('npm pack GIT-URL');
    else await expectDemoRuns(installed);
  });
});
