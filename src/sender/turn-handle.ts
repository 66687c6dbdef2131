import type { Call, Step } from '../load/call.js';
import { systemClock } from '../load/clock.js';
import type { InFlightSample } from '../load/in-flight.js';
import { Queue } from '../load/queue.js';
import type { TurnResult } from '../load/turn.js';
import { BatchReader } from './batch.js';
import { GAUGES, kibOf, type News, type Order, type Paced, sharedNow } from './messages.js';
import type { Shipment } from './supply.js';

const PROLONG_POLL_MS = 20;
/** Reading can fall behind, and must then still leave this thread free to hear of a Ctrl-C or a time limit. */
const READING_SLICE_MS = 5;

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
  readonly #unread = new Queue<BatchReader>();
  /** What is left of the time for reading. When it is used up, a trip round the event loop renews it. */
  #sliceMs = READING_SLICE_MS;
  #result: (TurnResult & Paced) | null = null;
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
    if (news.kind === 'in flight') {
      this.listener.onInFlight?.(news.sample);
      return;
    }
    if (news.kind === 'steps') this.#unread.push(new BatchReader(news.batch));
    else this.#result = news.result;
    if (this.#sliceMs > 0) this.#readSome();
  }

  #watchProlonged(): void {
    if (this.listener.prolonged?.()) this.#poll = setTimeout(() => this.#watchProlonged(), PROLONG_POLL_MS);
    else this.post({ kind: 'release', id: this.id });
  }

  readonly #readAfresh = (): void => {
    this.#sliceMs = READING_SLICE_MS;
    this.#readSome();
  };

  #readSome(): void {
    const until = systemClock.now() + this.#sliceMs;
    try {
      while (this.#unread.first && systemClock.now() < until) this.#readNext(this.#unread.first);
    } catch (error) {
      this.fail(error);
      return;
    }
    const result = this.#result;
    this.#sliceMs = until - systemClock.now();
    if (this.#sliceMs <= 0) setImmediate(this.#readAfresh);
    else if (result) Promise.all(this.#decompressing).then(() => this.#finish(result), this.fail);
  }

  #readNext(reader: BatchReader): void {
    const ended = reader.next();
    if (!ended) {
      this.#unread.drop();
      Atomics.sub(this.gauges, GAUGES.unreadKiB, kibOf(reader.batch));
      return;
    }
    const { call, place, ticket } = ended;
    const { firsts } = this.shipment.supply;
    if (place >= 0) call.step = (ticket >= 0 && this.#steps.get(ticket)) || (firsts[place]?.ask() ?? null);
    if (call.needsDecompressing) this.#decompressFirst(call, ticket);
    else this.#goOn(call, ticket);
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
