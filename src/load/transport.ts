import type { Reply } from './reply.js';
import type { Wire } from './request.js';

/** One request, and who hears how it ended. */
export interface Exchange {
  readonly wire: Wire;
  /** The clock time that the reply's pieces are timed from. */
  readonly dueAt: number;
  /** Set by the transport when it had to send the request again. */
  resent: boolean;
  /** Set by the transport: gives up on the request, after which `end` is not called. */
  carrier: { abandon(): void } | null;
  /** Called once, and never from within `send`: with the reply as it came, or the cause of failure. */
  end(result: Reply | string, at: number): void;
}

export interface Transport {
  send(exchange: Exchange): void;
}
