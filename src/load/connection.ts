import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import type { Dialer } from './dialer.js';
import { CAUSES, causeOf } from './failure.js';
import type { Reply } from './reply.js';
import { ReplyParser } from './reply-parser.js';
import type { Exchange } from './transport.js';

/** What a connection tells its pool. */
export interface ConnectionOwner {
  opened(connection: Connection): void;
  idle(connection: Connection): void;
  closed(connection: Connection, cause: string): void;
  /** A request found its reused socket already closed. */
  resend(exchange: Exchange): void;
}

const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);
/** Unfinished replies on all sockets together may hold this much memory. */
const MAX_HELD_BYTES = 512 * 2 ** 20;
let heldBytes = 0;
/** A socket that was closed already shows it within a round trip. A later close is the server dropping the call. */
const CLOSED_WITHIN_MS = 1000;

/** One keep-alive socket, carrying one request at a time so that no reply can be matched to the wrong call. */
export class Connection {
  open = false;
  closed = false;
  readonly #socket: Socket;
  readonly #parser = new ReplyParser();
  #exchange: Exchange | null = null;
  /** When the request was written to a socket that had been idle; otherwise long ago. */
  #reusedAt = Number.NEGATIVE_INFINITY;

  constructor(
    dialer: Dialer,
    private readonly owner: ConnectionOwner,
  ) {
    this.#socket = dialer.dial({ buffer: READ_BUFFER, callback: (length) => this.#read(length) }, () => {
      this.open = true;
      owner.opened(this);
    });
    this.#socket.on('error', (error) => this.#fail(causeOf(error)));
    this.#socket.on('end', () => this.#ended());
    this.#socket.on('close', () => this.#fail(CAUSES.reset));
  }

  send(exchange: Exchange): void {
    this.#exchange = exchange;
    this.#reusedAt = this.open ? performance.now() : Number.NEGATIVE_INFINITY;
    exchange.carrier = this;
    const { wire } = exchange;
    if (wire instanceof Uint8Array) {
      this.#socket.write(wire);
      return;
    }
    this.#socket.cork();
    for (const part of wire) this.#socket.write(part);
    this.#socket.uncork();
  }

  /** Closes the socket, which is the only way that HTTP/1.1 has to take back a request. */
  abandon(cause: string = CAUSES.reset): void {
    if (this.closed) return;
    this.closed = true;
    this.#exchange = null;
    heldBytes -= this.#parser.heldBytes;
    this.#socket.destroy();
    this.owner.closed(this, cause);
  }

  #read(length: number): boolean {
    const at = performance.now();
    const exchange = this.#exchange;
    if (!exchange) {
      this.abandon(CAUSES.notHttp);
      return false;
    }
    heldBytes -= this.#parser.heldBytes;
    const result = this.#parser.feed(READ_BUFFER, length, at - exchange.dueAt);
    heldBytes += this.#parser.heldBytes;
    if (result !== null) this.#finish(exchange, result, at);
    else if (heldBytes > MAX_HELD_BYTES) this.#finish(exchange, CAUSES.tooMuchAtOnce, at);
    return true;
  }

  #ended(): void {
    const exchange = this.#exchange;
    const held = this.#parser.heldBytes;
    const reply = exchange && this.#parser.finish();
    if (!exchange || !reply) {
      this.#fail(CAUSES.reset);
      return;
    }
    heldBytes -= held;
    this.#finish(exchange, reply, performance.now());
  }

  #finish(exchange: Exchange, result: Reply | string, at: number): void {
    this.#exchange = null;
    exchange.carrier = null;
    // A server may answer before it has read the whole request, and would take the rest for the next one.
    if (typeof result !== 'string' && this.#parser.reusable && this.#socket.writableLength === 0) this.owner.idle(this);
    else this.abandon();
    exchange.end(result, at);
  }

  #fail(cause: string): void {
    const exchange = this.#exchange;
    const replyBegan = this.#parser.wireBytes > 0;
    this.abandon(cause);
    if (!exchange) return;
    exchange.carrier = null;
    const wasClosed = cause === CAUSES.reset && performance.now() - this.#reusedAt < CLOSED_WITHIN_MS;
    if (wasClosed && !replyBegan && !exchange.resent) this.owner.resend(exchange);
    else exchange.end(replyBegan ? CAUSES.cutShort : cause, performance.now());
  }
}
