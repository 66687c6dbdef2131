import { appendFile, closeSync, openSync } from 'node:fs';
import { promisify } from 'node:util';

const FLUSH_MS = 500;
/** Small enough that turning a batch into bytes does not delay a send. */
const BATCH_CHARS = 32 * 1024;

const append = promisify(appendFile);

/**
 * Appends lines to a new file in batches, with the writing done off the sending thread. It is no stream, as one would
 * share the sockets' code, and make V8 compile that again in the middle of a turn.
 */
export class LineWriter {
  readonly #file: number;
  readonly #timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  #written = Promise.resolve();
  #failed = false;
  #batch = '';

  constructor(
    path: string,
    private readonly onError: (error: Error) => void,
  ) {
    this.#file = openSync(path, 'wx');
  }

  /** `line` ends with a line break. */
  write(line: string): void {
    this.#batch += line;
    if (this.#batch.length >= BATCH_CHARS) this.flush();
  }

  flush(): void {
    if (this.#batch === '') return;
    const bytes = Buffer.from(this.#batch);
    this.#batch = '';
    this.#written = this.#written
      .then(() => (this.#failed ? undefined : append(this.#file, bytes)))
      .catch((error: Error) => {
        this.#failed = true;
        this.onError(error);
      });
  }

  /** Resolves once every line so far is in the file. */
  written(): Promise<void> {
    this.flush();
    return this.#written;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.written();
    closeSync(this.#file);
  }
}
