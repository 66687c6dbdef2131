import { openSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { newEvent, type RunEvent } from './event.js';
import { endEvent } from './events.js';
import { FILES, writeWhole } from './folder.js';
import { LineWriter } from './line-writer.js';
import type { Manifest } from './manifest.js';

/** Writes the files that every report is computed from. */
export class RunLog {
  /** The first write that failed, such as on a full disk. */
  failure: Error | null = null;
  readonly calls: LineWriter;
  readonly #events: LineWriter;

  constructor(
    readonly folder: string,
    readonly manifest: Manifest,
    private readonly onFailure: () => void = () => {},
  ) {
    try {
      this.calls = new LineWriter(openSync(join(folder, FILES.calls), 'wx'), this.#fail);
      this.#events = new LineWriter(openSync(join(folder, FILES.events), 'wx'), this.#fail);
    } catch (error) {
      throw fileError(folder, error);
    }
    this.saveManifest();
  }

  /** Call it after changing `manifest`, and before logging a call of a new cell. */
  saveManifest(): void {
    try {
      writeWhole(join(this.folder, FILES.manifest), toJson(this.manifest));
    } catch (error) {
      this.#fail(error as Error);
    }
  }

  event(event: RunEvent): void {
    this.#events.write(`${JSON.stringify(event)}\n`);
  }

  /** Afterwards the folder can be read back as it is now. */
  flush(): void {
    this.calls.flush();
    this.#events.flush();
  }

  /** A run is complete only if it says so last of all, after its calls are on disk. */
  close(complete: boolean): void {
    this.calls.close();
    this.event(newEvent(endEvent, { at: new Date().toISOString(), complete: complete && this.failure === null }));
    this.#events.close();
  }

  readonly #fail = (error: Error): void => {
    this.failure ??= error;
    this.onFailure();
  };
}
