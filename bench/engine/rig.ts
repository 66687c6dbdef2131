import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import type { CellSummary } from '../../src/figures/summary.js';
import { type HostReading, lostShare, stolenMs } from './noise.js';
import { makeReplies, type ReplyKind } from './replies.js';
import { StampingServer } from './stamping-server.js';
import type { Order, Polling, Seen } from './true-server.js';
import { exercise } from './warm-up.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const SERVER = fileURLToPath(new URL('true-server.ts', import.meta.url));
/** Polling makes short-lived garbage. More room would make its sweeps fewer, but each of them longer. */
const SERVER_FLAGS = [
  '--min-semi-space-size=32',
  '--max-semi-space-size=32',
  '--single-threaded-gc',
  '--no-memory-reducer',
];
// A worker thread inherits this flag, and must stay silent.
const TELL_USAGE = `data:text/javascript,${encodeURIComponent(
  "import { isMainThread } from 'node:worker_threads';" +
    "if (isMainThread) process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));",
)}`;
const LIMIT_MS = 1_200_000;

/** A prompt that makes a request body of about 400 bytes. The server knows it by its first word. */
export const promptOf = (index: number): string =>
  `Question ${index}. ${'Which day is the market held on? '.repeat(11)}`;

export interface Setup {
  delayMs: number;
  reply?: ReplyKind;
  /** The stamping server answers. It leaves its core idle between writes, but cannot serve high rates. */
  sleeps?: boolean;
  /** The sender and the stamping server share two cores. */
  unpinned?: boolean;
}

export interface SendOptions {
  watch?(child: ChildProcess): void;
  env?: Record<string, string>;
  /** Exit codes besides 0 that are no failure. */
  exits?: readonly number[];
}

export interface Ran {
  cell: CellSummary;
  peakMB: number;
  /** On the monotonic clock. */
  spawnedAt: number;
}

/** It is compiled first, since a TypeScript loader's thread would share its core. */
function spawnServer(outfile: string): ChildProcess {
  buildSync({ entryPoints: [SERVER], outfile, bundle: true, platform: 'node', format: 'esm' });
  return spawn('taskset', ['-c', '1', process.execPath, ...SERVER_FLAGS, outfile], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    serialization: 'advanced',
  });
}

/** The server on core 1, and one sender at a time on core 0. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
  /** The worst `lostShare` of a sender's run since this was last set to zero. */
  noise = 0;
  #senderCores = '0';
  #pollingOrigin = '';
  #stamping: StampingServer | null = null;
  readonly #server = spawnServer(join(this.folder, 'server.mjs'));

  get origin(): string {
    return this.#stamping?.origin ?? this.#pollingOrigin;
  }

  get url(): string {
    return `${this.origin}/v1/moderations`;
  }

  async start(): Promise<void> {
    const [port] = await once(this.#server, 'message');
    this.#pollingOrigin = `http://127.0.0.1:${port}`;
    const items = Array.from({ length: 450 }, (_, index) => ({
      text: promptOf(index),
      label: index % 2 ? 'attack' : 'benign',
    }));
    this.file('items.jsonl', items.map((item) => JSON.stringify(item)).join('\n'));
    for (const [kind, replies] of Object.entries(makeReplies()))
      this.file(`${kind}.json`, JSON.stringify(replies.map((writes) => writes.map(String))));
    const setups: Setup[] = [{ delayMs: 1.5, reply: 'stream' }, { delayMs: 0 }, { delayMs: 1.5 }];
    // Twice, since each new path undoes some of what was compiled for the others.
    for (const setup of [...setups, ...setups]) {
      await this.prepare(setup);
      await exercise(this.url, promptOf(0), 400);
    }
    // Taking and losing a connection has code of its own.
    for (let visit = 0; visit < 100; visit++) await exercise(this.url, promptOf(0), 10);
    // The server has yet to read the last of those requests, and would count them as the first sender's.
    await sleep(200);
  }

  close(): void {
    this.#server.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  file(name: string, content: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  /** Readies the server for the next sender. It forgets what it has seen. */
  async prepare({ delayMs, reply = 'moderation', sleeps = false, unpinned = false }: Setup): Promise<void> {
    this.#senderCores = unpinned ? '0,1' : '0';
    await this.#ask({ reply, delayMs, polls: !sleeps });
    const replies = join(this.folder, `${reply}.json`);
    this.#stamping = sleeps ? await StampingServer.start(replies, delayMs, unpinned ? '0,1' : '1') : null;
  }

  seen(): Promise<Seen> {
    const stamping = this.#stamping;
    this.#stamping = null;
    return stamping?.end() ?? this.#ask('seen');
  }

  /** Runs a sender to its end. Its output goes to files, so that this process has no cause to wake meanwhile. */
  async send(command: string[], options: SendOptions = {}): Promise<{ stdout: string; stderr: string }> {
    const outputs = ['stdout', 'stderr'].map((name) => openSync(join(this.folder, name), 'w'));
    const before = await this.#readHost();
    const child = spawn('taskset', ['-c', this.#senderCores, ...command], {
      cwd: this.folder,
      env: { ...process.env, ...options.env },
      stdio: ['ignore', ...outputs],
      timeout: LIMIT_MS,
    });
    options.watch?.(child);
    const [code] = await once(child, 'close');
    this.noise = Math.max(this.noise, lostShare(before, await this.#readHost()));
    for (const output of outputs) closeSync(output);
    const [stdout, stderr] = [this.read('stdout'), this.read('stderr')];
    if (code === 0 || options.exits?.includes(code)) return { stdout, stderr };
    throw new Error(`${command[0]} ended with ${code}:\n${stdout.slice(-2000)}\n${stderr.slice(-2000)}`);
  }

  /** Runs the built command, with every verdict read and logged, in one round. */
  async railgauge(load: object, scenario: object = {}, watch?: SendOptions['watch']): Promise<Ran> {
    const whole = {
      arms: [{ name: 'server', api: 'moderations', url: this.url }],
      workloads: [{ name: 'prompts', corpus: 'items.jsonl' }],
      load: { rounds: 1, ...load },
      ...scenario,
    };
    rmSync(join(this.folder, 'out'), { recursive: true, force: true });
    return this.command(['run', this.file('scenario.json', JSON.stringify(whole)), '--out', 'out'], watch);
  }

  async command(args: string[], watch?: SendOptions['watch']): Promise<Ran> {
    const spawnedAt = Number(process.hrtime.bigint()) / 1e6;
    const command = [process.execPath, '--import', TELL_USAGE, MAIN, ...args, '--json'];
    // A run that is not valid is still a result.
    const { stdout, stderr } = await this.send(command, { watch, exits: [3] });
    if (stdout === '') throw new Error(stderr);
    const { maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
    return { cell: JSON.parse(stdout).cells[0], peakMB: (maxRSS * 1024) / 1e6, spawnedAt };
  }

  async #readHost(): Promise<HostReading> {
    return { ...(await this.#ask<Polling>('polling')), at: performance.now(), stolenMs: stolenMs() };
  }

  async #ask<Answer>(order: Order): Promise<Answer> {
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
