import type { SocketCounts } from '../load/first-sockets.js';
import { Pool } from '../load/pool.js';
import type { Exchange, Transport } from '../load/transport.js';
import type { Signer } from './signer.js';
import type { Target } from './target.js';

/** The way to an arm: a pool of sockets for each of its endpoints. Every request to an arm goes through one. */
export class Pools implements Transport {
  readonly #pools: Map<string, Pool>;
  readonly #first: Pool;
  readonly #signers: Map<string | undefined, Signer | undefined>;

  constructor(target: Target) {
    const [first = target, ...others] = target.endpoints;
    this.#first = new Pool(first.dialer);
    this.#signers = new Map(target.endpoints.map(({ name, signer }) => [name, signer]));
    this.#signers.set(undefined, first.signer);
    this.#pools = new Map(others.map(({ name, dialer }) => [name, new Pool(dialer)])).set(first.name, this.#first);
  }

  /** The pool of the endpoint of that name; by default, of the first. */
  of(name?: string): Pool {
    return name === undefined ? this.#first : (this.#pools.get(name) ?? this.#first);
  }

  send(exchange: Exchange): void {
    const signer = this.#signers.get(exchange.to);
    if (signer) signer.send(exchange, this.of(exchange.to));
    else this.of(exchange.to).send(exchange);
  }

  /** The fate of the first sockets to the endpoint that lost most of them. */
  get firstSockets(): SocketCounts {
    const counts = [...this.#pools.values()].map((pool) => pool.firstSockets.counts);
    return counts.reduce((worst, one) => (one.lost > worst.lost ? one : worst));
  }

  close(): void {
    for (const pool of this.#pools.values()) pool.close();
  }
}
