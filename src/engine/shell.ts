import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const TAIL_CHARS = 2000;
const TERM_GRACE_MS = 15_000;
/** Waits for its input to close, which it does however railgauge ends, and then stops the process group in $1. */
const WATCHDOG = `read -r _; [ -z "$2" ] || sh -c "$2"
kill -s TERM -- "-$1" || exit
for _ in ${'. '.repeat(TERM_GRACE_MS / 1000)}; do sleep 1; kill -s 0 -- "-$1" || exit; done
kill -s KILL -- "-$1"`;

/** A user's shell command, in a process group of its own so that Ctrl-C reaches railgauge alone and `end` reaches all of it. */
export class ShellCommand {
  /** Resolves to the exit code; null when it was killed or could not be run. */
  readonly exited: Promise<number | null>;
  /** The end of what it printed. It may hold secrets. */
  tail = '';
  readonly #child: ChildProcess;
  #watchdog: ChildProcess | undefined;

  constructor(
    command: string,
    private readonly cwd: string,
  ) {
    this.#child = spawn(command, { shell: true, cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        this.tail = (this.tail + text).slice(-TAIL_CHARS);
      });
    }
    this.exited = new Promise((resolve) => this.#child.on('error', () => resolve(null)).on('exit', resolve));
  }

  /** Has it ended, after the `stop` command, should railgauge be killed before `release`. */
  endWithThisProcess(stop = ''): void {
    const { pid } = this.#child;
    if (pid === undefined) return;
    this.#watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'railgauge-watchdog', `${pid}`, stop], {
      cwd: this.cwd,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // Windows has no such shell.
    this.#watchdog.on('error', () => {}).unref();
  }

  /** Whether any process of its group got the signal. */
  signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.#child.pid !== undefined && process.kill(-this.#child.pid, signal);
    } catch {
      return signal !== 0 && this.#child.kill(signal);
    }
  }

  /** Ends every process that it started, and waits until they are gone. */
  async end(): Promise<void> {
    this.signal('SIGTERM');
    for (let waitedMs = 0; waitedMs < TERM_GRACE_MS && this.signal(0); waitedMs += 50) await sleep(50);
    this.signal('SIGKILL');
    await this.exited;
    this.release();
  }

  /** Stops reading its output, which something that it left running may hold open. */
  release(): void {
    this.#watchdog?.kill('SIGKILL');
    this.#child.stdout?.destroy();
    this.#child.stderr?.destroy();
  }
}

/** Runs a command to its end. One that outlasts `timeoutMs`, or is aborted, is ended, and its code is null. */
export async function runShell(
  command: string,
  { cwd, timeoutMs, signal }: { cwd: string; timeoutMs: number; signal?: AbortSignal },
): Promise<{ code: number | null; tail: string }> {
  const running = new ShellCommand(command, cwd);
  const end = (): void => void running.end();
  const timer = setTimeout(end, timeoutMs);
  signal?.addEventListener('abort', end);
  const code = await running.exited;
  clearTimeout(timer);
  signal?.removeEventListener('abort', end);
  // Its last words may still be in the pipe.
  await sleep(10);
  running.release();
  return { code, tail: running.tail };
}
