import type { Call } from './call.js';
import type { Clock } from './clock.js';
import { Queue } from './queue.js';

/** How long reading verdicts may keep the thread from its sockets. */
const SLICE_MS = 0.1;
/** Past this many unread calls, reading comes first, and the generator's overwork shows as send lag. */
const MAX_UNREAD = 1000;

/**
 * Hands ended calls on, a few at a time between trips round the event loop. Were each read as it came, a batch of long
 * replies would be timed one behind the parsing of another.
 */
export class Reports {
  readonly #unread = new Queue<Call>();
  readonly #decompressing = new Set<Promise<void>>();
  #count = 0;

  constructor(
    private readonly clock: Clock,
    private readonly onCall: (call: Call) => void,
  ) {}

  get pending(): boolean {
    return this.#count > 0;
  }

  add(call: Call): void {
    this.#unread.push(call);
    this.#count++;
  }

  deliverSome(): void {
    const until = this.clock.now() + SLICE_MS;
    for (let call = this.#unread.first; call; call = this.#unread.first) {
      this.#unread.drop();
      this.#count--;
      if (call.needsDecompressing) this.#decompressFirst(call);
      else this.#deliver(call);
      if (this.#count > 0 && this.#count <= MAX_UNREAD && this.clock.now() >= until) return;
    }
  }

  async finish(): Promise<void> {
    await Promise.all(this.#decompressing);
  }

  #decompressFirst(call: Call): void {
    const pending: Promise<void> = call.decompress().then(() => {
      this.#decompressing.delete(pending);
      this.#deliver(call);
    });
    this.#decompressing.add(pending);
  }

  #deliver(call: Call): void {
    this.onCall(call);
    call.forget();
  }
}
