import type { Connection } from './connection.js';

/** No keep-alive is this short, so an unused socket that the server closes sooner was turned away. */
const TURNED_AWAY_WITHIN_MS = 50;

export interface SocketCounts {
  /** Those that were put to the test: used, refused or turned away. */
  tried: number;
  /** Those that closed without having served a call. */
  lost: number;
}

/**
 * The fate of the sockets that a pool opens first, which a balancer deals fairly among its replicas. Later ones are no
 * such sample: a socket to a broken replica is replaced until it lands on a good one, and then stays.
 */
export class FirstSockets {
  readonly #watched = new Set<Connection>();
  readonly #closed: SocketCounts = { tried: 0, lost: 0 };

  watch(connection: Connection): void {
    this.#watched.add(connection);
  }

  /** `idleMs` is null when it says nothing of the server that an unused socket closed. */
  closed(connection: Connection, idleMs: number | null): void {
    if (!this.#watched.delete(connection)) return;
    if (!connection.used && (idleMs === null || idleMs >= TURNED_AWAY_WITHIN_MS)) return;
    this.#closed.tried++;
    if (!connection.served) this.#closed.lost++;
  }

  get counts(): SocketCounts {
    const { tried, lost } = this.#closed;
    return { tried: tried + [...this.#watched].filter(({ served }) => served).length, lost };
  }
}
