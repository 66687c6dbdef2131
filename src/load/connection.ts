import { writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { codeOf } from '../base/errors.js';
import type { Dialer } from './dialer.js';
import { CAUSES, causeOf } from './failure.js';
import type { Reply } from './reply.js';
import { ReplyParser } from './reply-parser.js';
import type { Exchange } from './transport.js';

/** What a connection tells its pool. */
export interface ConnectionOwner {
  opened(connection: Connection): void;
  idle(connection: Connection): void;
  /** `idleMs` is how long it had been idle, if it was the server that closed it then; otherwise 0. */
  closed(connection: Connection, cause: string, idleMs: number): void;
  /** A request found its reused socket already closed. */
  resend(exchange: Exchange): void;
}

const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);
/** Unfinished replies on all sockets together may hold this much memory. */
const MAX_HELD_BYTES = 512 * 2 ** 20;
let heldBytes = 0;
/** A socket that was closed already shows it within a round trip. A later close is the server dropping the call. */
const CLOSED_WITHIN = { roundTrips: 1.25, plusMs: 1 };
const NEVER = Number.POSITIVE_INFINITY;

/** Writing to it costs a third less than Node's stream does. -1 under TLS, and where sockets have none, as on Windows. */
function descriptorOf(socket: Socket): number {
  const { _handle: handle, encrypted } = socket as { _handle?: { fd?: number }; encrypted?: boolean };
  return encrypted ? -1 : (handle?.fd ?? -1);
}

/** One keep-alive socket, carrying one request at a time so that no reply can be matched to the wrong call. */
export class Connection {
  open = false;
  closed = false;
  used = false;
  /** It has carried a whole reply, other than a server error that closed it. */
  served = false;
  /** In its pool's rotation. */
  place = -1;
  /** Since when it has been open with no request out. */
  idleSince = NEVER;
  readonly #socket: Socket;
  readonly #parser = new ReplyParser();
  #descriptor = -1;
  #exchange: Exchange | null = null;
  /** When the request was written to a socket that had been idle; otherwise long ago. */
  #reusedAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly number: number,
    private readonly dialer: Dialer,
    private readonly owner: ConnectionOwner,
  ) {
    this.#socket = dialer.dial({ buffer: READ_BUFFER, callback: (length) => this.#read(length) }, () => {
      this.open = true;
      this.#descriptor = descriptorOf(this.#socket);
      if (!this.used) this.idleSince = performance.now();
      owner.opened(this);
    });
    this.#socket.on('error', (error) => this.#fail(causeOf(error), codeOf(error) === 'EPIPE'));
    this.#socket.on('end', () => this.#ended());
    this.#socket.on('close', () => this.#fail(CAUSES.reset));
  }

  send(exchange: Exchange): void {
    this.#exchange = exchange;
    this.used = true;
    this.idleSince = NEVER;
    const { wire, dueAt } = exchange;
    let now = performance.now();
    // A call is made ready a moment early, and this is what keeps it from going out so.
    while (now < dueAt) now = performance.now();
    this.#reusedAt = this.open ? now : Number.NEGATIVE_INFINITY;
    // One that has had a carrier was waiting on the server.
    if (!exchange.carrier && !exchange.resent) exchange.heldUntil = now;
    exchange.carrier = this;
    exchange.connection = this.number;
    if (wire instanceof Uint8Array) {
      const written = this.#writeAtOnce(wire);
      if (written < wire.length) this.#socket.write(wire.subarray(written));
      return;
    }
    this.#socket.cork();
    for (const part of wire) this.#socket.write(part);
    this.#socket.uncork();
  }

  /** Closes the socket, which is the only way that HTTP/1.1 has to take back a request. */
  abandon(cause: string = CAUSES.reset, idleMs = 0): void {
    if (this.closed) return;
    this.closed = true;
    this.#exchange = null;
    heldBytes -= this.#parser.heldBytes;
    this.#socket.destroy();
    this.owner.closed(this, cause, idleMs);
  }

  /** Returns how much the kernel took. Node's stream takes the rest, and meets any error again, and reports it. */
  #writeAtOnce(bytes: Buffer): number {
    if (this.#descriptor < 0 || this.#socket.destroyed) return 0;
    try {
      return writeSync(this.#descriptor, bytes, 0, bytes.length);
    } catch {
      return 0;
    }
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
    if (exchange && reply) {
      heldBytes -= held;
      this.#finish(exchange, reply, performance.now());
    } else if (exchange && this.#parser.wireBytes === 0 && !this.#closedAtOnce()) {
      // This thread may have seen the close late. A kernel resets a request that came after it, and then a write fails.
      this.#socket.write('\r\n', (error) => this.#fail(CAUSES.reset, codeOf(error) === 'EPIPE'));
    } else this.#fail(CAUSES.reset, true);
  }

  #closedAtOnce(): boolean {
    const { roundTrips, plusMs } = CLOSED_WITHIN;
    return performance.now() - this.#reusedAt < roundTrips * this.dialer.roundTripMs + plusMs;
  }

  #finish(exchange: Exchange, result: Reply | string, at: number): void {
    this.#exchange = null;
    exchange.carrier = null;
    this.served ||= typeof result !== 'string' && (this.#parser.reusable || result.status < 500);
    // A server may answer before it has read the whole request, and would take the rest for the next one.
    if (typeof result !== 'string' && this.#parser.reusable && this.#socket.writableLength === 0) {
      this.idleSince = at;
      this.owner.idle(this);
    } else this.abandon();
    exchange.end(result, at);
  }

  /** `unread`: the server is known to have closed before the request reached it. */
  #fail(cause: string, unread = false): void {
    const exchange = this.#exchange;
    const replyBegan = this.#parser.wireBytes > 0;
    const wasIdle = this.#reusedAt > Number.NEGATIVE_INFINITY;
    const wasClosed = wasIdle && cause === CAUSES.reset && (unread || this.#closedAtOnce());
    this.abandon(cause, Math.max(0, performance.now() - this.idleSince));
    if (!exchange) return;
    exchange.carrier = null;
    if (wasClosed && !replyBegan && !exchange.resent) this.owner.resend(exchange);
    else exchange.end(replyBegan ? CAUSES.cutShort : cause, performance.now());
  }
}
