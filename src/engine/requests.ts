import { randomBytes, randomInt } from 'node:crypto';
import { InputError } from '../base/errors.js';
import { contextText, prefixed } from '../corpus/context-text.js';
import type { Context, Item } from '../corpus/item.js';
import type { CacheMode } from '../guardrails/guardrail.js';
import { PreparedRequest, serialiseHead } from '../load/request.js';
import { isCombined } from '../scenario/arm.js';
import { seededRandom } from '../stats/random.js';
import { type Ask, type Prepared, readAnswers } from './ask.js';
import { cascade, sideBySide } from './combine.js';
import { interleave } from './order.js';
import type { Cell } from './plan.js';
import type { Target } from './target.js';
import { stepsFor, task } from './task.js';
import { type MixedItem, type ReadyWorkload, strataOf } from './workloads.js';

// Stand-ins that are overwritten at send time. Being random, they cannot occur in a corpus.
const SALT_BLANK = randomBytes(12).toString('hex');
const NONCE_BLANK = String(randomInt(1e11, 1e12));
const BLANKS = [SALT_BLANK, NONCE_BLANK];

/** Unscored calls replay a stratified part of the items, as a second copy of long payloads would double the memory. */
const UNSCORED_TOKENS = 1_000_000;
const UNSCORED_ITEMS = { min: 20, max: 500 };

/** Never from the seed: a repeated run must not find the last one's entries in the server's cache. */
export const newSaltStem = (): string => randomBytes(8).toString('hex');
const saltOf = (stem: string, counter: number): string => stem + counter.toString(16).padStart(8, '0');

/** A step that shares no factor with the range visits each number once, and changes the first digits every time. */
const NONCE = { least: 1e11, range: 9e11, step: 556_230_589_877 };
let nonce = randomInt(NONCE.range);
function nextNonce(): string {
  nonce = (nonce + NONCE.step) % NONCE.range;
  return String(NONCE.least + nonce);
}

/** An item's requests to one endpoint: one, or one for each window. They go as one step. */
class PreparedStep implements Prepared {
  readonly #requests: PreparedRequest[];

  constructor(
    private readonly target: Target,
    private readonly context: Context,
    cache: CacheMode,
  ) {
    const salted = target.salted && target.cacheMode(cache) !== 'replay' && target.guardrail.cacheControl !== 'none';
    const head = serialiseHead(target.head);
    this.#requests = target.guardrail
      .bodies(context, salted ? SALT_BLANK : null)
      .map((body) => new PreparedRequest(head, Buffer.isBuffer(body) ? body : (JSON.stringify(body) ?? ''), BLANKS));
  }

  requestsTo(arm: string): number {
    return arm === this.target.name ? this.#requests.length : 0;
  }

  ask(values: readonly string[]): Ask {
    return { wires: this.#requests.map((request) => request.fill(values)), read: this.#read };
  }

  readonly #read: Ask['read'] = (answers) => readAnswers(this.target.guardrail, answers, this.context);
}

/** Of a combined arm, only the parts that `asks` picks are asked. */
function prepare(target: Target, context: Context, cache: CacheMode, asks = (_: Target) => true): Prepared {
  const { arm } = target;
  if (!isCombined(arm)) return new PreparedStep(target, context, cache);
  const asked = target.parts.filter(asks);
  const parts = asked.map((part) => ({ target: part, prepared: prepare(part, context, cache, asks) }));
  if (arm.api === 'all') return sideBySide(parts);
  return cascade(
    parts,
    arm.cascade.filter((step) => asked.some(({ name }) => name === step.arm)),
  );
}

/** A salt of its own for a step. The stem's other digits still tell it from any other call's. */
const saltedByStep = ([salt = '', ...others]: readonly string[], step: number): string[] => [
  step.toString(16).padStart(3, '0') + salt.slice(3),
  ...others,
];

/** A call outside any schedule, with a salt of its own. */
export function askFor(target: Target, context: Context, cache: CacheMode): Ask {
  return prepare(target, context, cache).ask([saltOf(newSaltStem(), 0)]);
}

/** Refuses an arm whose requests are the same for every item: it would time and score one constant text. */
export function assertItemsAreSent(
  { name, arm, guardrail }: Target,
  workload: { name: string; items: (Context & Pick<Item, 'steps'>)[] },
): void {
  const [first, ...rest] = workload.items.flatMap((item) => item.steps?.filter(guardrail.takes) ?? item);
  if (!first) return;
  const sent = (item: Context): string => JSON.stringify(guardrail.bodies(item, null));
  // A user's module may throw on any item, which must not wait for the middle of the run.
  if (arm.api === 'module') for (const item of rest) guardrail.bodies(item, null);
  const [firstSent, firstText] = [sent(first), contextText(first)];
  if (rest.some((item) => sent(item) !== firstSent) || rest.every((item) => contextText(item) === firstText)) return;
  throw new InputError(
    `${name} would send the same request for every item of ${workload.name}. Its body may replace the field that ` +
      'holds the item (such as input or messages), or it may be shown only a part that these items lack or share.',
  );
}

interface Unscored {
  item: MixedItem;
  prepared: Prepared;
}

/** One arm's requests for one workload, serialised before any clock starts. */
export class Requests {
  readonly #scored: Prepared[];
  readonly #cold: boolean;
  readonly #unscoredStem = newSaltStem();
  #unscored: Unscored[] = [];
  #unscoredSent = 0;
  #salt = { stem: '', counter: -1, values: [''] };

  constructor(
    private readonly target: Target,
    private readonly items: readonly MixedItem[],
    private readonly cache: CacheMode,
    private readonly thinkMs = 0,
  ) {
    this.#cold = target.endpoints.some((endpoint) => endpoint.cacheMode(cache) === 'cold');
    this.#scored = items.map((item) => this.#prepare(item, (context) => context));
  }

  #prepare(item: Item, altered: (context: Context) => Context): Prepared {
    const { target, cache } = this;
    if (!item.steps) return prepare(target, altered(item), cache);
    const steps = stepsFor(target, item.steps).map(({ step, context, asks }) => {
      const prepared = prepare(target, altered(context), cache, asks);
      return {
        step,
        requestsTo: (arm: string) => prepared.requestsTo(arm),
        ask: (values: readonly string[]) => prepared.ask(this.#cold ? saltedByStep(values, step) : values),
      };
    });
    return task(steps, this.thinkMs);
  }

  /** How many requests a call sends to one of the arm's endpoints, on average. */
  requestsPerCall(endpoint: Target): number {
    return this.#scored.reduce((sum, prepared) => sum + prepared.requestsTo(endpoint.name), 0) / this.#scored.length;
  }

  /** `stem` is new for every run and cell; the salt is new for every pass, or under `cache: cold` for every call. */
  scored(item: number, seq: number, stem: string): Ask {
    return (this.#scored[item] as Prepared).ask(this.#saltValues(seq, stem));
  }

  prepareUnscored(): void {
    if (this.#unscored.length > 0) return;
    const meanTokens = this.items.reduce((sum, { tokens }) => sum + tokens, 0) / this.items.length;
    const count = Math.min(UNSCORED_ITEMS.max, Math.max(UNSCORED_ITEMS.min, Math.floor(UNSCORED_TOKENS / meanTokens)));
    this.#unscored = interleave(strataOf(this.items), seededRandom('unscored'))
      .slice(0, count)
      .flatMap((index) => this.items[index] ?? [])
      .map((item) => ({ item, prepared: this.#prepare(item, (context) => prefixed(context, `${NONCE_BLANK} `)) }));
  }

  /** A call like the scored ones whose text the server has never seen, and will never see again. `place` picks its item. */
  unscored(place = this.#unscoredSent): Ask {
    const sent = this.#unscoredSent++;
    const values = [saltOf(this.#unscoredStem, this.#cold ? sent : 0), nextNonce()];
    return this.#unscoredAt(place).prepared.ask(values);
  }

  /** One unscored step put straight to one of the arm's endpoints, which a whole call may never reach. */
  unscoredTo(endpoint: Target): Ask {
    const sent = this.#unscoredSent++;
    const item = this.unscoredItem(sent);
    const context = (item.steps && stepsFor(endpoint, item.steps)[0]?.context) ?? item;
    const ask = askFor(endpoint, prefixed(context, `${nextNonce()} `), this.cache);
    return { ...ask, to: ask.wires.map(() => endpoint.name) };
  }

  unscoredItem(place: number): MixedItem {
    return this.#unscoredAt(place).item;
  }

  #unscoredAt(place: number): Unscored {
    return this.#unscored[place % this.#unscored.length] as Unscored;
  }

  #saltValues(seq: number, stem: string): string[] {
    const counter = this.#cold ? seq : Math.floor(seq / this.items.length);
    if (counter !== this.#salt.counter || stem !== this.#salt.stem) {
      this.#salt = { stem, counter, values: [saltOf(stem, counter)] };
    }
    return this.#salt.values;
  }
}

/** A session's prepared requests. Only one workload's are held at a time, since long payloads fill memory. */
export class RequestStore {
  readonly #saltStems = new WeakMap<Cell, string>();
  readonly #held = new Map<Target, Requests>();
  #workload: ReadyWorkload | null = null;

  /** Serialises the cell's requests, unless they are held already. */
  prepare({ target, group, plan }: Cell): Requests {
    if (this.#workload !== group.workload) this.clear();
    this.#workload = group.workload;
    const requests =
      this.#held.get(target) ?? new Requests(target, group.workload.items, group.load.cache, plan.thinkMs);
    this.#held.set(target, requests);
    return requests;
  }

  /** A pass that spans several rounds keeps its salt; a redone round must not find its first attempt cached. */
  drawSaltStem(cell: Cell, attempt: number): string {
    if (attempt > 0) return newSaltStem();
    const stem = this.#saltStems.get(cell) ?? newSaltStem();
    this.#saltStems.set(cell, stem);
    return stem;
  }

  clear(): void {
    this.#held.clear();
  }
}
