import type { MessagePort } from 'node:worker_threads';
import type { Call } from '../load/call.js';
import { BatchWriter } from './batch.js';
import { GAUGES, kibOf, type News } from './messages.js';

/**
 * Batches are small, so that reading one never holds a core for long, and yet no closer than `apartMs`, as each costs
 * both threads a wake-up. One waits, up to `withinMs`, for a moment with no send due in the next `clearMs`.
 */
const POSTING = { apartMs: 0.3, clearMs: 0.3, withinMs: 2, mostBytes: 128 * 1024 };
/** Past this much that is posted and unread, the sender waits for the reader. The wait shows as its own lateness. */
const MAX_UNREAD_KIB = 128 * 1024;
const NEVER = Number.POSITIVE_INFINITY;

/** Hands a turn's ended steps to the thread that reads them. */
export class Outbox {
  readonly #batch = new BatchWriter();
  #postedAt = 0;
  #isUrgent = false;

  constructor(
    private readonly port: MessagePort,
    private readonly turn: number,
    private readonly gauges: Int32Array,
  ) {}

  add(call: Call, place: number, ticket: number): void {
    this.#batch.add(call, place, ticket);
    if (ticket >= 0) this.#isUrgent = true;
  }

  /** Returns when to ask again. */
  postIfDue(now: number, nextSendAt: number): number {
    const { size } = this.#batch;
    if (size === 0) return NEVER;
    const dueAt = this.#postedAt + (nextSendAt - now > POSTING.clearMs ? POSTING.apartMs : POSTING.withinMs);
    if (now < dueAt && !this.#isUrgent && size < POSTING.mostBytes) return dueAt;
    this.#postedAt = now;
    this.post();
    return NEVER;
  }

  post(): void {
    const { gauges } = this;
    const batch = this.#batch.take();
    this.#isUrgent = false;
    Atomics.add(gauges, GAUGES.unreadKiB, kibOf(batch));
    this.port.postMessage({ kind: 'steps', id: this.turn, batch } satisfies News, [batch]);
    for (let unread = Atomics.load(gauges, GAUGES.unreadKiB); unread > MAX_UNREAD_KIB; ) {
      Atomics.wait(gauges, GAUGES.unreadKiB, unread, 1);
      unread = Atomics.load(gauges, GAUGES.unreadKiB);
    }
  }
}
