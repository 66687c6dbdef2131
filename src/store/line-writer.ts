import { createWriteStream, openSync, type WriteStream } from 'node:fs';

const FLUSH_MS = 500;
/** Small enough that turning a batch into bytes does not delay a send. */
const BATCH_CHARS = 32 * 1024;

/** Appends lines to a new file in batches, with the writing done off the sending thread. */
export class LineWriter {
  readonly #stream: WriteStream;
  readonly #timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  readonly #closed: Promise<void>;
  #batch = '';

  constructor(path: string, onError: (error: Error) => void) {
    this.#stream = createWriteStream('', { fd: openSync(path, 'wx') }).on('error', onError);
    this.#closed = new Promise((resolve) => this.#stream.once('close', resolve));
  }

  /** `line` ends with a line break. */
  write(line: string): void {
    this.#batch += line;
    if (this.#batch.length >= BATCH_CHARS) this.flush();
  }

  flush(): void {
    if (this.#batch !== '' && this.#stream.writable) this.#stream.write(this.#batch);
    this.#batch = '';
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    this.flush();
    this.#stream.end();
    return this.#closed;
  }
}
