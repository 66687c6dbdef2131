import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import type { Project } from '../packed/install.js';
import { BIN, type Ended, ROOT } from '../promises/command.js';
import { expectOnTime } from '../support/lateness.js';

/** The docs keep their servers on ports from 9000 to 9999. */
const SHOWN_PORT = /(?<=127\.0\.0\.1:|--(?:port|listen|control) )9\d{3}\b/g;

async function freePorts(count: number): Promise<string[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => String((server.address() as AddressInfo).port));
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Somebody who follows one page: an empty folder, and a shell with the packed `railgauge` on its PATH. */
export class Reader {
  readonly folder: string;
  private readonly env: NodeJS.ProcessEnv;
  private readonly ports = new Map<string, string>();
  private readonly running = new Set<ChildProcess>();

  constructor(project: Project, env: NodeJS.ProcessEnv) {
    const home = mkdtempSync(join(project.folder, 'reader-'));
    this.folder = join(home, 'work');
    mkdirSync(this.folder);
    const script = `#!/bin/sh\nexec "${process.execPath}" "${join(project.root, BIN)}" "$@"\n`;
    writeFileSync(join(home, 'railgauge'), script, { mode: 0o755 });
    const settings = join(home, 'settings');
    const own = {
      PATH: `${home}:${process.env.PATH}`,
      CLONE: ROOT,
      XDG_CONFIG_HOME: settings,
      XDG_CACHE_HOME: settings,
    };
    this.env = { ...process.env, NO_COLOR: '1', ...own, ...env };
  }

  /** Gives each port that the page names a free one, which is used in its place from here on. */
  async movePorts(page: string): Promise<void> {
    const shown = [...new Set(page.match(SHOWN_PORT))];
    for (const [index, free] of (await freePorts(shown.length)).entries()) this.ports.set(shown[index] ?? '', free);
  }

  copy(path: string): void {
    copyFileSync(path, join(this.folder, basename(path)));
  }

  save(name: string, text: string): void {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), this.moved(text));
  }

  read(name: string): string {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  async run(line: string): Promise<Ended> {
    const { child, output } = this.start(line);
    const [code] = await once(child, 'close');
    return { code, stdout: this.asShown(output.stdout), stderr: this.asShown(output.stderr) };
  }

  /** Starts a server, and waits until it prints its address. */
  async serve(line: string): Promise<void> {
    const { child, output } = this.start(line);
    await new Promise<void>((resolve, reject) => {
      const hear = (): void => void (/http:\/\/127\.0\.0\.1:\d+/.test(output.stdout + output.stderr) && resolve());
      child.stdout?.on('data', hear);
      child.stderr?.on('data', hear);
      child.on('close', () => reject(new Error(`${line} ended: ${output.stdout}${output.stderr}`)));
    });
  }

  /** Has the test tried again if any run so far sent late. */
  expectOnTime(): void {
    const names = readdirSync(this.folder, { recursive: true, encoding: 'utf8' });
    for (const name of names.filter((path) => basename(path) === 'summary.json'))
      expectOnTime(JSON.parse(this.read(name)));
  }

  /** Ends whatever is still running, by the id of its process group. */
  async leave(): Promise<void> {
    const closed = [...this.running].map((child) => once(child, 'close'));
    for (const { pid } of this.running) if (pid) process.kill(-pid, 'SIGTERM');
    await Promise.all(closed);
  }

  private start(line: string): { child: ChildProcess; output: { stdout: string; stderr: string } } {
    const child = spawn('sh', ['-c', this.moved(line)], {
      cwd: this.folder,
      env: this.env,
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    this.running.add(child);
    child.on('close', () => this.running.delete(child));
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    return { child, output };
  }

  private moved(text: string): string {
    return text.replace(SHOWN_PORT, (shown) => this.ports.get(shown) ?? shown);
  }

  private asShown(output: string): string {
    let text = output.replaceAll(`${this.folder}/`, '').replaceAll(join(ROOT, '/'), '');
    for (const [shown, free] of this.ports) text = text.replaceAll(`:${free}`, `:${shown}`);
    return text;
  }
}
