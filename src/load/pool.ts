import { Connection, type ConnectionOwner } from './connection.js';
import type { Dialer } from './dialer.js';
import { CAUSES } from './failure.js';
import type { Exchange, Transport } from './transport.js';

/** As many sockets to one origin as the load needs: the pool has no limit of its own to queue behind. */
export class Pool implements Transport, ConnectionOwner {
  /** Whether the server has kept a connection open after a reply. */
  keepsAlive = false;
  readonly #all = new Set<Connection>();
  /** The most recently used is taken first, as the least likely to have been closed. */
  readonly #idle: Connection[] = [];
  /**
   * Opened ahead and never used. These are taken last and oldest first: a server with a thread for each connection
   * may not have accepted the newer ones yet.
   */
  readonly #spare: Connection[] = [];
  readonly #opening = new Map<Connection, (cause: string | null) => void>();
  #sparesUpTo = 0;

  constructor(private readonly dialer: Dialer) {}

  /**
   * Opens sockets before they are needed, and from then on keeps one ahead while there are fewer than `sparesUpTo`.
   * Resolves to the cause if any could not be opened in time.
   */
  async openAhead(count: number, withinMs: number, sparesUpTo = 0): Promise<string | null> {
    this.#sparesUpTo = sparesUpTo;
    const opened = Array.from(
      { length: count },
      () => new Promise<string | null>((resolve) => this.#opening.set(this.#addSpare(), resolve)),
    );
    const timer = setTimeout(() => {
      for (const connection of this.#opening.keys()) connection.abandon(CAUSES.noConnection);
    }, withinMs);
    const causes = await Promise.all(opened);
    clearTimeout(timer);
    return causes.find((cause) => cause !== null) ?? null;
  }

  send(exchange: Exchange): void {
    let connection: Connection | undefined;
    do connection = this.#idle.pop() ?? this.#spare.shift();
    while (connection?.closed);
    (connection ?? this.#add()).send(exchange);
    // Only after finding one ready: a server that refuses or closes connections should not get twice as many.
    const ranOut = connection?.open && this.#idle.length + this.#spare.length === 0;
    if (ranOut && this.#all.size < this.#sparesUpTo) this.#addSpare();
  }

  close(): void {
    for (const connection of this.#all) connection.abandon();
    this.#idle.length = this.#spare.length = 0;
  }

  opened(connection: Connection): void {
    this.#settle(connection, null);
  }

  idle(connection: Connection): void {
    this.keepsAlive = true;
    this.#idle.push(connection);
  }

  closed(connection: Connection, cause: string): void {
    this.#all.delete(connection);
    this.#settle(connection, cause);
  }

  resend(exchange: Exchange): void {
    exchange.resent = true;
    this.#add().send(exchange);
  }

  #settle(connection: Connection, cause: string | null): void {
    this.#opening.get(connection)?.(cause);
    this.#opening.delete(connection);
  }

  #add(): Connection {
    const connection = new Connection(this.dialer, this);
    this.#all.add(connection);
    return connection;
  }

  #addSpare(): Connection {
    const connection = this.#add();
    this.#spare.push(connection);
    return connection;
  }
}
