import type { Step } from '../load/call.js';
import type { PreparedRequest } from '../load/request.js';
import type { Delivery, StepPlan } from './messages.js';

/** Node's time to post a list of memory to hand over grows with the square of its length. */
const TEMPLATES_AT_ONCE = 256;

/** One arm's requests for one workload. Its lists only grow. */
export interface Supply {
  /** Every request of every step. The sender takes over their memory, so they cannot be filled here afterwards. */
  readonly requests: readonly PreparedRequest[];
  /** How each call can begin: first with each item, and then with each text of the unscored calls. */
  readonly firsts: readonly { ask(): Step }[];
  readonly itemCount: number;
  /** Whether every call has a salt of its own. */
  readonly cold: boolean;
}

/** Keeps track of how much of a supply the sender's thread has, and of what it calls each request. */
export class Shipment {
  readonly #places = new Map<Step['requests'][number], number>();
  #firsts = 0;

  constructor(
    readonly id: number,
    readonly supply: Supply,
  ) {}

  planOf({ requests, to, pauseMs, next }: Step): StepPlan {
    return { requests: requests.map((request) => this.#places.get(request) as number), to, pauseMs, last: !next };
  }

  /** What the thread does not have yet. */
  *deliveries(): Generator<Delivery> {
    const { requests, firsts } = this.supply;
    while (this.#places.size < requests.length) {
      const some = requests.slice(this.#places.size, this.#places.size + TEMPLATES_AT_ONCE);
      for (const request of some) this.#places.set(request, this.#places.size);
      yield { templates: some.map(({ template }) => template), firsts: [] };
    }
    const fresh = firsts.slice(this.#firsts);
    this.#firsts = firsts.length;
    if (fresh.length > 0) yield { templates: [], firsts: fresh.map((first) => this.planOf(first.ask())) };
  }
}

/** The memory that can be handed over without a copy: short requests share theirs with other buffers. */
export const ownMemoryOf = ({ templates }: Delivery): ArrayBuffer[] =>
  templates.flatMap(({ bytes }) => (bytes.length === bytes.buffer.byteLength ? [bytes.buffer as ArrayBuffer] : []));
