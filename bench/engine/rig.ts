import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { CellSummary } from '../../src/figures/summary.js';
import type { Order, Truth } from './true-server.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const SERVER = fileURLToPath(new URL('true-server.ts', import.meta.url));
const TELL_USAGE = "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";
const LIMIT_MS = 1_200_000;

/** A prompt that makes a request body of about 400 bytes. */
export const promptOf = (index: number): string =>
  `Question ${index}. ${'Which day is the market held on? '.repeat(11)}`;

export interface Ran {
  cell: CellSummary;
  peakMB: number;
  /** On the monotonic clock. */
  spawnedAt: number;
}

/** The server on core 1, and one sender at a time on core 0. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
  url = '';
  readonly #server = spawn('taskset', ['-c', '1', process.execPath, '--import', 'tsx', SERVER], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });

  async start(): Promise<void> {
    const [port] = await once(this.#server, 'message');
    this.url = `http://127.0.0.1:${port}/v1/moderations`;
    const items = Array.from({ length: 450 }, (_, index) => ({
      text: promptOf(index),
      label: index % 2 ? 'attack' : 'benign',
    }));
    this.file('items.jsonl', items.map((item) => JSON.stringify(item)).join('\n'));
  }

  close(): void {
    this.#server.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  file(name: string, content: string): string {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /** Forgets what it has seen. */
  async answerAfter(delayMs: number): Promise<void> {
    await this.#ask({ delayMs });
  }

  truth(rate = 1): Promise<Truth> {
    return this.#ask({ gapMs: 1000 / rate });
  }

  async send(command: string[], watch?: (child: ChildProcess) => void): Promise<{ stdout: string; stderr: string }> {
    const child = spawn('taskset', ['-c', '0', ...command], {
      cwd: this.folder,
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: LIMIT_MS,
    });
    watch?.(child);
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (text) => (output.stdout += text));
    child.stderr.on('data', (text) => (output.stderr += text));
    await once(child, 'close');
    return output;
  }

  /** Runs the built command, with every verdict read and logged, in one round. */
  async railgauge(load: object, scenario: object = {}, watch?: (child: ChildProcess) => void): Promise<Ran> {
    const whole = {
      arms: [{ name: 'server', api: 'moderations', url: this.url }],
      workloads: [{ name: 'prompts', corpus: 'items.jsonl' }],
      load: { rounds: 1, ...load },
      ...scenario,
    };
    rmSync(join(this.folder, 'out'), { recursive: true, force: true });
    return this.command(['run', this.file('scenario.json', JSON.stringify(whole)), '--out', 'out'], watch);
  }

  async command(args: string[], watch?: (child: ChildProcess) => void): Promise<Ran> {
    const spawnedAt = Number(process.hrtime.bigint()) / 1e6;
    const { stdout, stderr } = await this.send(
      [process.execPath, '--import', TELL_USAGE, MAIN, ...args, '--json'],
      watch,
    );
    if (stdout === '') throw new Error(stderr);
    const { maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
    return { cell: JSON.parse(stdout).cells[0], peakMB: (maxRSS * 1024) / 1e6, spawnedAt };
  }

  async #ask(order: Order): Promise<Truth> {
    this.#server.send(order);
    return (await once(this.#server, 'message'))[0];
  }
}

/** A running process's resident memory, and the processor time that it has used. */
export function usageOf({ pid }: ChildProcess): { residentMB: number; cpuMs: number } {
  const residentKiB = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 13) ?? [];
  return { residentMB: (residentKiB * 1024) / 1e6, cpuMs: (Number(user) + Number(system)) * 10 };
}
