import type { Dialer } from './dialer.js';
import type { SocketCounts } from './first-sockets.js';
import { Pool } from './pool.js';
import { sendSigned, type WireSigner } from './signing.js';
import type { Exchange, Transport } from './transport.js';

/** An address that requests go to, by the name that a step knows it by. */
export interface Endpoint {
  readonly name: string;
  readonly dialer: Dialer;
  readonly signer: WireSigner | undefined;
}

interface Way {
  pool: Pool;
  signer: WireSigner | undefined;
}

/** The way to an arm: a pool of sockets for each of its endpoints. Every request to an arm goes through one. */
export class Pools implements Transport {
  readonly #ways: Map<string, Way>;
  readonly #first: Way;

  /** There is at least one endpoint. */
  constructor({ endpoints }: { endpoints: readonly Endpoint[] }) {
    this.#ways = new Map(endpoints.map(({ name, dialer, signer }) => [name, { pool: new Pool(dialer), signer }]));
    this.#first = this.#ways.values().next().value as Way;
  }

  /** The pool of the endpoint of that name; by default, of the first. */
  of(name?: string): Pool {
    return this.#wayTo(name).pool;
  }

  send(exchange: Exchange): void {
    const { pool, signer } = this.#wayTo(exchange.to);
    if (signer) sendSigned(exchange, signer, pool);
    else pool.send(exchange);
  }

  /** The fate of the first sockets to the endpoint that lost most of them. */
  get firstSockets(): SocketCounts {
    const counts = [...this.#ways.values()].map(({ pool }) => pool.firstSockets.counts);
    return counts.reduce((worst, one) => (one.lost > worst.lost ? one : worst));
  }

  close(): void {
    for (const { pool } of this.#ways.values()) pool.close();
  }

  #wayTo(name: string | undefined): Way {
    return name === undefined ? this.#first : (this.#ways.get(name) ?? this.#first);
  }
}
