import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BIN, type Ended, node, ROOT, railgauge } from '../promises/command.js';
import { expectOnTime, STEADY_CLOCK } from '../support/lateness.js';

const exec = promisify(execFile);

/** A user's project, with the packed package in its node_modules. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'railgauge-packed-')));
  readonly root = join(this.folder, 'node_modules/railgauge');

  /** Links the declared dependencies, and no others, so it needs no network. */
  async install(): Promise<void> {
    const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    // npm 10 runs `prepare` despite --ignore-scripts, which would rebuild dist under other tests: pack a copy without it.
    const stage = join(this.folder, 'stage');
    for (const entry of manifest.files as string[]) {
      if (!entry.startsWith('!')) cpSync(join(ROOT, entry), join(stage, entry), { recursive: true });
    }
    writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
    const flags = ['--ignore-scripts', '--offline', '--silent', '--no-update-notifier'];
    const { stdout } = await exec('npm', ['pack', ...flags], { cwd: stage });
    await exec('tar', ['-xzf', join(stage, stdout.trim())], { cwd: this.folder });
    rmSync(stage, { recursive: true });
    mkdirSync(dirname(this.root));
    renameSync(join(this.folder, 'package'), this.root);
    for (const name of Object.keys(manifest.dependencies)) {
      const link = join(this.folder, 'node_modules', name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(realpathSync(join(ROOT, 'node_modules', name)), link, 'junction');
    }
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  write(name: string, content: string | Uint8Array): string {
    writeFileSync(join(this.folder, name), content);
    return name;
  }

  run(line: string): Promise<Ended> {
    return railgauge(this.root, line, this.folder);
  }

  /** Runs a command that measures into the folder `out`, with the steady clock, and demands that it sent on time. */
  async measure(line: string, out: string): Promise<Ended> {
    rmSync(join(this.folder, out), { recursive: true, force: true });
    const args = [join(this.root, BIN), ...line.split(' '), '--out', out];
    const ended = await node(args, this.folder, { NODE_OPTIONS: STEADY_CLOCK });
    if (existsSync(join(this.folder, out, 'summary.json'))) expectOnTime(JSON.parse(this.read(`${out}/summary.json`)));
    return ended;
  }

  /** Starts a command that listens, and stops it after `use`, which gets the first URL that it prints. */
  async listening(line: string, use: (url: string) => Promise<void>): Promise<void> {
    const child = spawn(process.execPath, [join(this.root, BIN), ...line.split(' ')], { cwd: this.folder });
    const closed = once(child, 'close');
    let said = '';
    try {
      const url = await new Promise<string>((resolve, reject) => {
        const hear = (chunk: Buffer): void => {
          said += chunk;
          const found = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(said)?.[1];
          if (found) resolve(found);
        };
        child.stdout.on('data', hear);
        child.stderr.on('data', hear);
        closed.then(() => reject(new Error(`${line} ended: ${said}`)), reject);
      });
      await use(url);
    } finally {
      child.kill();
      await closed;
    }
  }
}

/** Commands that wait many seconds of real time. commands.slow.test.ts must have a case for each. */
export const SLOW_COMMANDS = ['demo', 'capacity', 'faults', 'calibrate'] as const;

/** The lazily loaded modules that only those commands run. */
export const SLOW_PARTS = ['dist/features/faults/demo/demo.js'];
