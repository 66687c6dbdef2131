import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, type ConnectionOwner } from './connection.js';
import type { Dialer } from './dialer.js';
import { CAUSES } from './failure.js';
import { FirstSockets } from './first-sockets.js';
import { Queue } from './queue.js';
import { Rotation } from './rotation.js';
import { type Slice, WHOLE } from './schedule.js';
import type { Exchange, Transport } from './transport.js';

/** A small server's listen backlog holds five, and a connection past it waits a second for its next try. */
const OPENING = { atOnce: 4, apartMs: 2, staggered: 32 };
/** A server that closes idle sockets sooner than this would only be flooded by their replacements. */
const MIN_IDLE_LIMIT_MS = 200;
/** Idle sockets are renewed at this share of the age at which the server closes them, a few at a time. */
const RENEWAL = { atShare: 0.7, everyMs: 25, atOnce: 2 };

export interface Spread {
  /** Calls take turns on at least this many sockets, which are kept open. */
  least: number;
  /** How many connections the server serves at once. Further requests wait for one of them. */
  most: number;
  /** Keeps the numbers of different shards' connections apart. */
  slice: Slice;
}

/**
 * As many sockets to one origin as the load needs. They take turns, so that behind a balancer that deals by connection
 * every replica gets its share.
 */
export class Pool implements Transport, ConnectionOwner {
  /** Whether the server has kept a connection open after a reply. */
  keepsAlive = false;
  readonly firstSockets = new FirstSockets();
  readonly #all = new Set<Connection>();
  readonly #inUse = new Rotation<Connection>();
  /**
   * Opened ahead and never used. These are taken last and oldest first: a server with a thread for each connection
   * may not have accepted the newer ones yet.
   */
  readonly #spare: Connection[] = [];
  readonly #opening = new Map<Connection, (cause: string | null) => void>();
  readonly #waiting = new Queue<Exchange>();
  #sparesUpTo = 0;
  #spread: Spread = { least: 0, most: Number.POSITIVE_INFINITY, slice: WHOLE };
  #renewal: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(private readonly dialer: Dialer) {}

  /** Call it before `openAhead`. */
  spread(spread: Spread): void {
    this.#spread = { ...spread, least: Math.min(spread.least, spread.most) };
    if (spread.least > 0) this.#renewal ??= setInterval(() => this.#renewIdle(), RENEWAL.everyMs).unref();
  }

  /**
   * Opens sockets before they are needed, and from then on keeps one ahead while there are fewer than `sparesUpTo`.
   * Resolves to the cause if any could not be opened in time.
   */
  async openAhead(count: number, withinMs: number, sparesUpTo = 0): Promise<string | null> {
    const { least, most } = this.#spread;
    this.#sparesUpTo = Math.min(most, sparesUpTo);
    const opened: Promise<string | null>[] = [];
    for (let index = 0; index < Math.min(most, Math.max(least, count)); index++) {
      if (index > 0 && index <= OPENING.staggered && index % OPENING.atOnce === 0) await sleep(OPENING.apartMs);
      const connection = this.#addSpare();
      if (index < least) this.firstSockets.watch(connection);
      opened.push(new Promise((resolve) => this.#opening.set(connection, resolve)));
    }
    const timer = setTimeout(() => {
      for (const connection of this.#opening.keys()) connection.abandon(CAUSES.noConnection);
    }, withinMs);
    const causes = await Promise.all(opened);
    clearTimeout(timer);
    this.#refill(least);
    return causes.find((cause) => cause !== null) ?? null;
  }

  send(exchange: Exchange): void {
    const ready = this.#inUse.take() ?? this.#takeSpare();
    if (!ready && this.#all.size >= this.#spread.most) {
      this.#hold(exchange);
      return;
    }
    // With none ready the call opens its own, and the handshake is on its clock.
    (ready ?? this.#addInUse()).send(exchange);
    // Only after finding one ready: a server that refuses or closes connections should not get twice as many.
    const ranOut = ready?.open && this.#inUse.free + this.#spare.length === 0;
    if (ranOut && this.#all.size < this.#sparesUpTo) this.#addSpare();
  }

  /** How many sockets are open or opening. */
  get size(): number {
    return this.#all.size;
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#renewal);
    for (const connection of this.#all) connection.abandon();
    this.#spare.length = 0;
  }

  opened(connection: Connection): void {
    this.#settle(connection, null);
    if (!connection.used && connection.place >= 0) this.#free(connection);
  }

  idle(connection: Connection): void {
    this.keepsAlive = true;
    this.#free(connection);
    this.#refill(1);
  }

  closed(connection: Connection, cause: string, idleMs: number): void {
    this.#all.delete(connection);
    this.#inUse.leave(connection);
    this.#settle(connection, cause);
    if (this.#closed) return;
    // A server with a known limit turns sockets away in good health, and `renewIdle` closes with no idle time.
    const isTelling = this.#spread.most === Number.POSITIVE_INFINITY && (idleMs > 0 || !connection.open);
    this.firstSockets.closed(connection, isTelling ? idleMs : null);
    const expired = idleMs >= MIN_IDLE_LIMIT_MS;
    if (expired) this.dialer.idleLimitMs = Math.min(this.dialer.idleLimitMs, idleMs);
    if (this.#waiting.first) queueMicrotask(() => this.#sendWaiting());
    // One that was refused, or closed at once, is replaced after the next reply. A resend has first call on the room.
    if (connection.open && (connection.used || expired)) queueMicrotask(() => this.#refill(1));
  }

  resend(exchange: Exchange): void {
    exchange.resent = true;
    if (this.#all.size >= this.#spread.most) this.#hold(exchange);
    else this.#addInUse().send(exchange);
  }

  #free(connection: Connection): void {
    this.#inUse.release(connection);
    if (this.#waiting.first) this.#sendWaiting();
  }

  /** The server would leave a further connection unread, so its queue is kept here, on the call's clock. */
  #hold(exchange: Exchange): void {
    exchange.carrier = { abandon: () => (exchange.carrier = null) };
    this.#waiting.push(exchange);
  }

  #sendWaiting(): void {
    for (let exchange = this.#waiting.first; exchange && !this.#closed; exchange = this.#waiting.first) {
      if (exchange.carrier && this.#inUse.free === 0 && this.#all.size >= this.#spread.most) return;
      this.#waiting.drop();
      if (exchange.carrier) this.send(exchange);
    }
  }

  /** Replaces closed sockets before a call needs them. The limit spares a server that closes them all at once. */
  #refill(atMost: number): void {
    for (let added = 0; added < atMost && this.#inUse.size < this.#spread.least && !this.#closed; added++) {
      const spare = this.#takeSpare();
      if (spare?.open) this.#free(spare);
      else if (!spare && this.#all.size < this.#spread.most) this.#addInUse();
    }
  }

  /** A request that crosses the server's close on the wire must be sent again, so this side closes first. */
  #renewIdle(): void {
    if (this.dialer.idleLimitMs === Number.POSITIVE_INFINITY) return;
    const before = performance.now() - RENEWAL.atShare * this.dialer.idleLimitMs;
    let left = RENEWAL.atOnce;
    for (const connection of this.#all) {
      if (connection.place < 0 || connection.idleSince > before) continue;
      connection.abandon();
      if (--left === 0) break;
    }
    this.#refill(RENEWAL.atOnce - left);
  }

  #settle(connection: Connection, cause: string | null): void {
    this.#opening.get(connection)?.(cause);
    this.#opening.delete(connection);
  }

  #takeSpare(): Connection | undefined {
    let spare: Connection | undefined;
    do spare = this.#spare.shift();
    while (spare?.closed);
    if (spare) this.#inUse.join(spare);
    return spare;
  }

  #add(): Connection {
    const { index, count } = this.#spread.slice;
    const connection = new Connection(this.dialer.dialled * count + index, this.dialer, this);
    this.#all.add(connection);
    return connection;
  }

  #addInUse(): Connection {
    const connection = this.#add();
    this.#inUse.join(connection);
    return connection;
  }

  #addSpare(): Connection {
    const connection = this.#add();
    this.#spare.push(connection);
    return connection;
  }
}
