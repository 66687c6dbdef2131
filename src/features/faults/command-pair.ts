import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MeasurementError } from '../../base/errors.js';
import type { Session } from '../../engine/session.js';
import { runShell } from '../../engine/shell.js';
import type { CommandCase } from './keys.js';

const BREAK_LIMIT_MS = 600_000;
const RESTORE_WAIT_MS = 60_000;
const TAIL_BYTES = 2000;
const AWAIT_END_OF_INPUT = process.platform === 'win32' ? 'more >NUL & ' : 'read -r _\n';

/**
 * The user's pair of commands. `restore` is started first, in a shell that waits for its input to close. The system
 * closes that however railgauge ends, so even kill -9 leaves nothing broken.
 */
export class CommandPair {
  readonly #restore: ReturnType<typeof spawn>;
  readonly #restored: Promise<number | null>;
  // A file, since a server that the command leaves running would die of a closed pipe.
  readonly #output: number;

  constructor(
    private readonly commands: CommandCase,
    private readonly session: Session,
  ) {
    const path = join(tmpdir(), `railgauge-${randomUUID()}.log`);
    this.#output = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    this.#restore = spawn(AWAIT_END_OF_INPUT + commands.restore, {
      shell: true,
      cwd: session.loaded.baseDir,
      detached: true,
      stdio: ['pipe', this.#output, this.#output],
    });
    this.#restored = new Promise((resolve) => this.#restore.on('error', () => resolve(null)).on('exit', resolve));
  }

  async break(): Promise<void> {
    const { loaded, signal } = this.session;
    const { code, tail } = await runShell(this.commands.break, {
      cwd: loaded.baseDir,
      timeoutMs: BREAK_LIMIT_MS,
      signal,
    });
    if (code !== 0) throw this.#failure('break', code, tail);
  }

  /** Lets `restore` run, without waiting for it. */
  restore(onFailure: () => void = () => {}): void {
    this.#restore.stdin?.destroy();
    void this.#restored.then((code) => code !== 0 && onFailure());
  }

  /** Waits for `restore`, and throws if it failed. One that goes on may be the server itself, so it is never ended. */
  async close(): Promise<void> {
    this.restore();
    const code = await Promise.race([this.#restored, sleep(RESTORE_WAIT_MS, 'running' as const, { ref: false })]);
    this.#restore.unref();
    const tail = Buffer.alloc(TAIL_BYTES);
    const length = readSync(this.#output, tail, 0, TAIL_BYTES, Math.max(0, fstatSync(this.#output).size - TAIL_BYTES));
    closeSync(this.#output);
    if (code === 'running') {
      const message = `The restore command of ${this.commands.name} has not ended, and was left running. If it is a server, end the command with &.`;
      this.session.recording.warn({ code: 'restore-running', message });
    } else if (code !== 0) {
      const failure = this.#failure('restore', code, tail.toString('utf8', 0, length));
      // After Ctrl-C the run ends quietly, but this must be heard.
      if (this.session.signal.aborted)
        this.session.recording.warn({ code: 'restore-failed', message: failure.message });
      throw failure;
    }
  }

  #failure(step: 'break' | 'restore', code: number | null, output: string): MeasurementError {
    const ending = code === null ? 'did not run to its end' : `exited with ${code}`;
    const after = step === 'break' ? 'so only its restore command was run' : 'so the system may still be broken';
    const message = `the ${step} command of ${this.commands.name} ${ending}, ${after}.\n${output}`;
    return new MeasurementError(this.session.loaded.secrets.redact(message).trim());
  }
}
