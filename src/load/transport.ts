import type { Reply } from './reply.js';
import type { Wire } from './request.js';

/** One request, and who hears how it ended. */
export interface Exchange {
  wire: Wire;
  /** Where to send it, for a transport that has a choice. */
  readonly to?: string;
  /** Set by the transport: the clock time until which it kept the request, to sign or to write it. That is send lag. */
  heldUntil: number;
  /** The cause of failure, should it still be kept back at its timeout. */
  heldFor?: string;
  /** Set by a transport that adds secrets to the request, which the server may echo. */
  secrets?: readonly string[];
  /** The clock time that the reply's pieces are timed from. If it is still a moment off, the transport waits for it. */
  readonly dueAt: number;
  /** Set by the transport when it had to send the request again. */
  resent: boolean;
  /** Set by the transport: the number of the connection that carried it. */
  connection: number | undefined;
  /** Set by the transport: gives up on the request, after which `end` is not called. */
  carrier: { abandon(): void } | null;
  /** Called once, and never from within `send`: with the reply as it came, or the cause of failure. */
  end(result: Reply | string, at: number): void;
}

export interface Transport {
  send(exchange: Exchange): void;
}
