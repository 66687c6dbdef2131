import { appendFileSync, closeSync } from 'node:fs';

const FLUSH_MS = 1000;
/** Even a small write can take a shared core from the sender for 0.5 ms, so at most rates only the timer brings one. */
const BATCH_CHARS = 256 * 1024;

/** Appends lines to an open file in batches. */
export class LineWriter {
  readonly #timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  #failed = false;
  #batch = '';

  constructor(
    private readonly file: number,
    private readonly onError: (error: Error) => void,
  ) {}

  /** `line` ends with a line break. */
  write(line: string): void {
    this.#batch += line;
    if (this.#batch.length >= BATCH_CHARS) this.flush();
  }

  /** Afterwards every line so far is in the file. */
  flush(): void {
    const batch = this.#batch;
    this.#batch = '';
    if (batch === '' || this.#failed) return;
    try {
      appendFileSync(this.file, batch);
    } catch (error) {
      this.#failed = true;
      this.onError(error as Error);
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.flush();
    closeSync(this.file);
  }
}
