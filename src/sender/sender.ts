import { Worker } from 'node:worker_threads';
import { MeasurementError, messageOf } from '../base/errors.js';
import { packageFile } from '../base/package.js';
import type { Dialer } from '../load/dialer.js';
import type { SocketCounts } from '../load/first-sockets.js';
import type { Endpoint } from '../load/pools.js';
import { asBuffer } from '../load/request.js';
import type { Answers, CannedReply, News, Order, SocketPlan, TurnPlan } from './messages.js';
import { SEMI_SPACE_MB } from './runtime.js';
import { ownMemoryOf, Shipment, type Supply } from './supply.js';
import { TurnHandle, type TurnListener } from './turn-handle.js';

/** The sockets to an arm, which the sender's thread holds. */
export interface Link {
  readonly id: number;
  /** Its sockets have been opened, as far as they could be. */
  readonly opened: Promise<unknown>;
  /** Resolves to the fate of its first sockets. */
  close(): Promise<SocketCounts | undefined>;
}

/**
 * The thread that sends and times scheduled calls. It has a heap and an event loop of its own, so that nothing that
 * this thread does, for railgauge or for a program that uses it, can delay a send or a timestamp.
 */
export class Sender {
  readonly #shipments = new Map<Supply, Shipment>();
  readonly #dialers = new WeakMap<Dialer, number>();
  readonly #links = new Map<number, readonly Endpoint[]>();
  readonly #turns = new Map<number, TurnHandle>();
  readonly #asked = new Map<number, { resolve(answer: unknown): void; reject(error: unknown): void }[]>();
  #worker: Worker | null = null;
  #failure: unknown = null;
  #ids = 0;

  /** The first order would start it anyway, and wait. */
  start(): Worker {
    this.#worker ??= new Worker(packageFile('dist/sender/thread.js'), {
      // The host's loaders and flags are not for this thread, and its streams are left alone.
      execArgv: [],
      stdout: true,
      stderr: true,
      resourceLimits: { maxYoungGenerationSizeMb: 3 * SEMI_SPACE_MB },
    })
      .on('message', (news: News) => this.#hear(news))
      .on('error', (error) => this.#fail(new MeasurementError(`the sender's thread failed: ${messageOf(error)}`)));
    return this.#worker;
  }

  /** Hands over as much of a supply as is new. Planning a turn does so too. */
  ship(supply: Supply): Shipment {
    let shipment = this.#shipments.get(supply);
    if (!shipment) {
      shipment = new Shipment(this.#ids++, supply);
      this.#shipments.set(supply, shipment);
      this.#post({ kind: 'stock', id: shipment.id, itemCount: supply.itemCount, cold: supply.cold });
    }
    for (const delivery of shipment.deliveries())
      this.#post({ kind: 'deliver', id: shipment.id, ...delivery }, ownMemoryOf(delivery));
    return shipment;
  }

  /** Frees a supply that will not be used again. */
  drop(supply: Supply): void {
    const shipment = this.#shipments.get(supply);
    if (shipment) this.#post({ kind: 'drop', id: shipment.id });
    this.#shipments.delete(supply);
  }

  open<One extends Endpoint>(endpoints: readonly One[], socketsTo: (endpoint: One) => SocketPlan): Link {
    const id = this.#ids++;
    this.#links.set(id, endpoints);
    const plans = endpoints.map((endpoint) => {
      const { name, dialer, signer } = endpoint;
      const key = this.#dialers.get(dialer) ?? this.#ids++;
      this.#dialers.set(dialer, key);
      return { name, dialer: key, settings: dialer.settings, signer: signer?.name, ...socketsTo(endpoint) };
    });
    return { id, opened: this.#ask({ kind: 'open', id, endpoints: plans }), close: () => this.#close(id) };
  }

  /** Nothing is sent until the turn is started. */
  plan(link: Link, supply: Supply, plan: TurnPlan, listener: TurnListener): TurnHandle {
    const id = this.#ids++;
    const shipment = this.ship(supply);
    const turn = new TurnHandle(id, shipment, listener, (order) => this.#post(order));
    const prolonged = listener.prolonged !== undefined;
    this.#turns.set(id, turn);
    this.#post({ kind: 'plan', id, link: link.id, stock: shipment.id, plan, gauges: turn.gauges, prolonged });
    if (this.#failure) this.#fail(this.#failure);
    return turn;
  }

  /** Starts a server on loopback, in the sender's thread, that always gives this reply. Null where none may listen. */
  async standIn(reply: CannedReply): Promise<{ url: URL; close(): Promise<unknown> } | null> {
    const id = this.#ids++;
    const port = await this.#ask({ kind: 'stand in', id, reply });
    return port === null ? null : { url: new URL(`http://127.0.0.1:${port}`), close: () => this.#close(id) };
  }

  /** Ends the thread, and with it every turn and socket. */
  async end(): Promise<void> {
    this.#fail(new MeasurementError("the sender's thread has ended."));
    await this.#worker?.terminate();
  }

  #post(order: Order, memory?: ArrayBuffer[]): void {
    if (!this.#failure) this.start().postMessage(order, memory);
  }

  #ask<Kind extends keyof Answers>(order: Order & { kind: Kind }): Promise<Answers[Kind]> {
    const asked = new Promise<Answers[Kind]>((resolve, reject) => {
      if (this.#failure) reject(this.#failure);
      this.#asked.set(order.id, [...(this.#asked.get(order.id) ?? []), { resolve, reject }]);
      this.#post(order);
    });
    asked.catch(() => {});
    return asked;
  }

  async #close(id: number): Promise<SocketCounts | undefined> {
    const counts = await this.#ask({ kind: 'close', id }).catch(() => null);
    this.#links.delete(id);
    return counts ?? undefined;
  }

  #hear(news: News): void {
    try {
      if (news.kind === 'answer') this.#answered(news.id, news.answer);
      else if (news.kind === 'sign') this.#sign(news);
      else this.#turns.get(news.id)?.hear(news);
      if (news.kind === 'done') this.#turns.delete(news.id);
    } catch (error) {
      this.#fail(error);
    }
  }

  #answered(id: number, answer: unknown): void {
    const waiting = this.#asked.get(id);
    waiting?.shift()?.resolve(answer);
    if (waiting?.length === 0) this.#asked.delete(id);
  }

  #sign({ id, link, endpoint, bytes }: Extract<News, { kind: 'sign' }>): void {
    const signer = this.#links.get(link)?.find(({ name }) => name === endpoint)?.signer;
    void signer?.sign(asBuffer(bytes)).then((signed) => this.#post({ kind: 'signed', id, signed }));
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    for (const turn of this.#turns.values()) turn.fail(error);
    this.#turns.clear();
    for (const { reject } of [...this.#asked.values()].flat()) reject(error);
    this.#asked.clear();
  }
}
