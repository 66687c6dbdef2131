import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { EVENT_GAP_MS } from './replies.js';
import type { Seen } from './true-server.js';

const SCRIPT = fileURLToPath(new URL('stamping_server.py', import.meta.url));

type Row = [arrivedAt: number, repliedAt: number | null, isPrompt: boolean];

/** One run of stamping_server.py, which ends with this process at the latest. */
export class StampingServer {
  private constructor(
    private readonly child: ChildProcessByStdio<Writable, Readable, null>,
    readonly origin: string,
  ) {}

  /** `repliesPath` holds a JSON list of HTTP replies, each a list of writes. `cores` is as `taskset -c` takes it. */
  static async start(repliesPath: string, delayMs: number, cores: string): Promise<StampingServer> {
    const command = ['-c', cores, 'python3', SCRIPT, repliesPath, String(delayMs), String(EVENT_GAP_MS)];
    const child = spawn('taskset', command, { stdio: ['pipe', 'pipe', 'inherit'] });
    await once(child.stdout, 'readable');
    const port = Number(child.stdout.read());
    if (!port) throw new Error('the stamping server did not start; it needs python3');
    return new StampingServer(child, `http://127.0.0.1:${port}`);
  }

  /** Its times run from the first arrival. */
  async end(): Promise<Seen> {
    this.child.stdin.end();
    const rows = (await json(this.child.stdout)) as Row[];
    return {
      requests: rows.length,
      arrivedAt: Float64Array.from(rows, ([at]) => at),
      repliedAt: Float64Array.from(rows, ([, at]) => at ?? Number.NaN),
      isPrompt: Uint8Array.from(rows, ([, , isPrompt]) => Number(isPrompt)),
    };
  }
}
