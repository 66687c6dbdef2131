import { type Step, UNSCORED } from '../load/call.js';
import { PreparedRequest } from '../load/request.js';
import { newSaltStem, nextNonce, saltOf } from './blanks.js';
import type { Delivery, StepPlan, Texts } from './messages.js';

/** A step on the sender's thread, where the next is not chosen. */
export interface StockStep extends Step {
  last: boolean;
}

export interface FirstStep extends StockStep {
  /** Among the stock's first steps. */
  place: number;
  ticket: number;
}

/** A supply's requests as the sender's thread holds them, so that it can begin any call without asking. */
export class Stock {
  readonly #requests: PreparedRequest[] = [];
  /** Those of the items, and then the unscored ones. */
  readonly #firsts: StockStep[] = [];
  readonly #unscoredStem = newSaltStem();
  #unscoredSent = 0;
  #tickets = 0;
  #salt = { stem: '', counter: -1, values: [''] };

  constructor(
    private readonly itemCount: number,
    private readonly cold: boolean,
  ) {}

  add({ templates, firsts }: Delivery): void {
    for (const template of templates) this.#requests.push(new PreparedRequest(template));
    for (const plan of firsts) this.#firsts.push(this.step(plan));
  }

  step({ requests, to, pauseMs, last }: StepPlan): StockStep {
    return { requests: requests.map((index) => this.#requests[index] as PreparedRequest), to, pauseMs, last };
  }

  first(seq: number, { replayed, unseenFrom }: Texts): FirstStep {
    if (seq !== UNSCORED && replayed)
      return this.#begun(replayed.items[seq - replayed.firstSeq] as number, this.#saltValues(seq, replayed.stem));
    const sent = this.#unscoredSent++;
    const count = seq === UNSCORED || unseenFrom === undefined ? sent : unseenFrom + seq;
    const place = this.itemCount + (count % (this.#firsts.length - this.itemCount));
    return this.#begun(place, [saltOf(this.#unscoredStem, this.cold ? sent : 0), nextNonce()]);
  }

  #begun(place: number, values: readonly string[]): FirstStep {
    const { requests, to, last } = this.#firsts[place] as StockStep;
    return { requests, to, last, values, place, ticket: last ? -1 : this.#tickets++ };
  }

  /** The salt is new for every pass, or under `cache: cold` for every call. */
  #saltValues(seq: number, stem: string): string[] {
    const counter = this.cold ? seq : Math.floor(seq / this.itemCount);
    if (counter !== this.#salt.counter || stem !== this.#salt.stem)
      this.#salt = { stem, counter, values: [saltOf(stem, counter)] };
    return this.#salt.values;
  }
}
