import { decompress, isCompressed } from './decompress.js';
import type { Reply } from './reply.js';
import type { Wire } from './request.js';
import type { Exchange, Transport } from './transport.js';

/** The `seq` of warm-up and cool-down calls. */
export const UNSCORED = -1;

/** One item put to one arm: one request, or several sent at once. It ends with the last reply. */
export class Call {
  state: 'due' | 'waiting' | 'sent' | 'ended' = 'due';
  /** The generator's own lateness, and the wait for the concurrency cap. Both are part of the latency. */
  sendLagMs = 0;
  waitMs = 0;
  /** From when it was due. */
  latencyMs = 0;
  timedOut = false;
  resent = false;
  /** Why it has no replies, if it has none. */
  cause: string | undefined = undefined;
  replies: Reply[] = [];
  /** When it began to wait, and the generator's overworked time by then. */
  waitingSince = 0;
  overworkedMsBefore = 0;
  #exchanges: Exchange[] = [];
  #unanswered = 0;

  constructor(
    readonly seq: number,
    /** From the start of the turn, and on the clock. */
    readonly dueMs: number,
    readonly dueAt: number,
  ) {}

  send(wires: readonly Wire[], transport: Transport, onEnd: (call: Call, at: number) => void): void {
    this.state = 'sent';
    this.#unanswered = wires.length;
    for (const wire of wires) {
      const index = this.#exchanges.length;
      const exchange: Exchange = {
        wire,
        dueAt: this.dueAt,
        resent: false,
        carrier: null,
        end: (result, at) => {
          this.resent ||= exchange.resent;
          if (typeof result === 'string') this.cause ??= result;
          else this.replies[index] = result;
          if (--this.#unanswered === 0) onEnd(this, at);
        },
      };
      this.#exchanges.push(exchange);
      transport.send(exchange);
    }
  }

  /** Gives up on any request that is still out. */
  close(): void {
    this.state = 'ended';
    for (const exchange of this.#exchanges) {
      this.resent ||= exchange.resent;
      exchange.carrier?.abandon();
      if (!(exchange.wire instanceof Uint8Array)) exchange.wire.release?.();
    }
    this.#exchanges.length = 0;
  }

  get needsDecompressing(): boolean {
    return !this.timedOut && this.cause === undefined && this.replies.some(isCompressed);
  }

  /** Runs after the clock has stopped. */
  async decompress(): Promise<void> {
    for (const [index, reply] of this.replies.entries()) {
      const result = isCompressed(reply) ? await decompress(reply) : reply;
      if (typeof result === 'string') this.cause ??= result;
      else this.replies[index] = result;
    }
  }
}
