import type { Call, Step } from '../load/call.js';
import { systemClock } from '../load/clock.js';
import type { InFlightSample } from '../load/in-flight.js';
import type { TurnResult } from '../load/turn.js';
import { BatchReader } from './batch.js';
import { GAUGES, kibOf, type News, type Order, type Paced, sharedNow } from './messages.js';
import type { Shipment } from './supply.js';

const PROLONG_POLL_MS = 20;

export interface TurnListener {
  /** Hears of every call, once, some time after it has ended. An unscored one has the `seq` UNSCORED. */
  onCall(call: Call): void;
  onInFlight?(sample: InFlightSample): void;
  /** While this is true, the unscored load goes on after the last scored call has ended. Once false, it stays so. */
  prolonged?(): boolean;
}

/** A turn that the sender's thread takes, as the thread that reads its calls sees it. */
export class TurnHandle {
  /** After the last call has been heard. */
  readonly done: Promise<TurnResult & Paced>;
  readonly gauges = new Int32Array(new SharedArrayBuffer(GAUGES.length * Int32Array.BYTES_PER_ELEMENT));
  fail: (error: unknown) => void = () => {};
  /** By ticket, the step that each call of several steps is at. */
  readonly #steps = new Map<number, Step>();
  readonly #decompressing = new Set<Promise<void>>();
  #finish: (result: TurnResult & Paced) => void = () => {};
  #poll: NodeJS.Timeout | undefined;

  constructor(
    private readonly id: number,
    private readonly shipment: Shipment,
    private readonly listener: TurnListener,
    private readonly post: (order: Order) => void,
  ) {
    this.done = new Promise<TurnResult & Paced>((resolve, reject) => {
      this.#finish = resolve;
      this.fail = reject;
    }).finally(() => clearTimeout(this.#poll));
    // Whoever awaits it hears of a failure, however late.
    this.done.catch(() => {});
  }

  get inFlight(): number {
    return Atomics.load(this.gauges, GAUGES.inFlight);
  }

  /** `startAt` is the clock time of `dueMs` 0. */
  start(startAt: number): void {
    this.post({ kind: 'start', id: this.id, sharedAt: startAt - systemClock.now() + sharedNow() });
    if (this.listener.prolonged) queueMicrotask(() => this.#watchProlonged());
  }

  /** No further call becomes due. Those already due have `drainMs` to end; by default, until their timeout. */
  stop(drainMs = Number.POSITIVE_INFINITY): void {
    this.post({ kind: 'stop', id: this.id, drainMs });
  }

  hear(news: Extract<News, { kind: 'steps' | 'in flight' | 'done' }>): void {
    if (news.kind === 'steps') this.#read(news.batch);
    else if (news.kind === 'in flight') this.listener.onInFlight?.(news.sample);
    else Promise.all(this.#decompressing).then(() => this.#finish(news.result), this.fail);
  }

  #watchProlonged(): void {
    if (this.listener.prolonged?.()) this.#poll = setTimeout(() => this.#watchProlonged(), PROLONG_POLL_MS);
    else this.post({ kind: 'release', id: this.id });
  }

  #read(batch: ArrayBuffer): void {
    const reader = new BatchReader(batch);
    const { firsts } = this.shipment.supply;
    for (let ended = reader.next(); ended; ended = reader.next()) {
      const { call, place, ticket } = ended;
      if (place >= 0) call.step = (ticket >= 0 && this.#steps.get(ticket)) || (firsts[place]?.ask() ?? null);
      if (call.needsDecompressing) this.#decompressFirst(call, ticket);
      else this.#goOn(call, ticket);
    }
    Atomics.sub(this.gauges, GAUGES.unreadKiB, kibOf(batch));
  }

  #decompressFirst(call: Call, ticket: number): void {
    const pending: Promise<void> = call
      .decompress()
      .then(() => {
        this.#decompressing.delete(pending);
        this.#goOn(call, ticket);
      })
      .catch(this.fail);
    this.#decompressing.add(pending);
  }

  #goOn(call: Call, ticket: number): void {
    if (ticket >= 0) {
      const step = call.nextStep();
      this.post({ kind: 'proceed', id: this.id, ticket, step: step && this.shipment.planOf(step) });
      if (step) {
        this.#steps.set(ticket, step);
        return;
      }
      this.#steps.delete(ticket);
    }
    this.listener.onCall(call);
  }
}
