import { InputError } from '../base/errors.js';
import { contextText, prefixed } from '../corpus/context-text.js';
import type { Context, Item } from '../corpus/item.js';
import type { CacheMode } from '../guardrails/guardrail.js';
import { PreparedRequest, serialiseHead } from '../load/request.js';
import { isCombined } from '../scenario/arm.js';
import { BLANKS, NONCE_BLANK, newSaltStem, nextNonce, SALT_BLANK, saltOf } from '../sender/blanks.js';
import type { Sender } from '../sender/sender.js';
import type { Supply } from '../sender/supply.js';
import { seededRandom } from '../stats/random.js';
import { type Ask, type Prepared, readAnswers } from './ask.js';
import { cascade, sideBySide } from './combine.js';
import { interleave } from './order.js';
import type { Cell } from './plan.js';
import type { Target } from './target.js';
import { stepsFor, task } from './task.js';
import { type MixedItem, type ReadyWorkload, strataOf } from './workloads.js';

/** Unscored calls replay a stratified part of the items, as a second copy of long payloads would double the memory. */
const UNSCORED_TOKENS = 1_000_000;
const UNSCORED_ITEMS = { min: 20, max: 500 };

interface Preparing {
  cache: CacheMode;
  /** Put before the salt, to tell a task's steps apart. */
  saltPrefix?: string;
  /** Of a combined arm, only the parts that this picks are asked. */
  asks?(part: Target): boolean;
  /** Every request that is made is added to it. */
  made?: PreparedRequest[];
}

/** An item's requests to one endpoint: one, or one for each window. They go as one step. */
function prepareStep(target: Target, context: Context, { cache, saltPrefix = '', made }: Preparing): Prepared {
  const salted = target.salted && target.cacheMode(cache) !== 'replay' && target.guardrail.cacheControl !== 'none';
  const head = serialiseHead(target.head);
  const requests = target.guardrail
    .bodies(context, salted ? saltPrefix + SALT_BLANK : null)
    .map((body) => PreparedRequest.of(head, Buffer.isBuffer(body) ? body : (JSON.stringify(body) ?? ''), BLANKS));
  for (const request of requests) made?.push(request);
  const ask: Ask = { requests, read: (answers) => readAnswers(target.guardrail, answers, context) };
  return { requestsTo: (arm) => (arm === target.name ? requests.length : 0), ask: () => ask };
}

function prepare(target: Target, context: Context, preparing: Preparing): Prepared {
  const { arm } = target;
  if (!isCombined(arm)) return prepareStep(target, context, preparing);
  const asked = target.parts.filter((part) => preparing.asks?.(part) ?? true);
  const parts = asked.map((part) => ({ target: part, prepared: prepare(part, context, preparing) }));
  if (arm.api === 'all') return sideBySide(parts);
  return cascade(
    parts,
    arm.cascade.filter((step) => asked.some(({ name }) => name === step.arm)),
  );
}

const withOwnSalt = (prepared: Prepared): Ask => ({ ...prepared.ask(), values: [saltOf(newSaltStem(), 0)] });

/** A call outside any schedule, with a salt of its own. */
export const askFor = (target: Target, context: Context, cache: CacheMode): Ask =>
  withOwnSalt(prepare(target, context, { cache }));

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

/** One arm's requests for one workload, serialised before any clock starts. */
export class Requests implements Supply {
  readonly requests: PreparedRequest[] = [];
  readonly firsts: Prepared[];
  readonly itemCount: number;
  readonly cold: boolean;
  #unscoredItems: MixedItem[] | undefined;
  #askedAside = 0;

  constructor(
    private readonly target: Target,
    private readonly items: readonly MixedItem[],
    private readonly cache: CacheMode,
    private readonly thinkMs = 0,
  ) {
    this.cold = target.endpoints.some((endpoint) => endpoint.cacheMode(cache) === 'cold');
    this.itemCount = items.length;
    this.firsts = items.map((item) => this.#prepare(item, (context) => context, this.requests));
  }

  #prepare(item: Item, altered: (context: Context) => Context, made?: PreparedRequest[]): Prepared {
    const { target, cache } = this;
    if (!item.steps) return prepare(target, altered(item), { cache, made });
    const steps = stepsFor(target, item.steps).map(({ step, context, asks }) => {
      const saltPrefix = this.cold ? step.toString(16).padStart(3, '0') : '';
      return { step, ...prepare(target, altered(context), { cache, made, asks, saltPrefix }) };
    });
    return task(steps, this.thinkMs);
  }

  /** How many requests a call sends to one of the arm's endpoints, on average. */
  requestsPerCall(endpoint: Target): number {
    const scored = this.firsts.slice(0, this.itemCount);
    return scored.reduce((sum, prepared) => sum + prepared.requestsTo(endpoint.name), 0) / this.itemCount;
  }

  /** Adds calls like the scored ones, with a blank for a number that makes each text one that is never seen again. */
  prepareUnscored(): void {
    if (this.firsts.length > this.itemCount) return;
    for (const item of this.#unscored)
      this.firsts.push(this.#prepare(item, (context) => prefixed(context, `${NONCE_BLANK} `), this.requests));
  }

  /** An unscored call outside any schedule. */
  unscored(): Ask {
    const item = this.unscoredItem(this.#askedAside++);
    return withOwnSalt(this.#prepare(item, (context) => prefixed(context, `${nextNonce()} `)));
  }

  /** One unscored step put straight to one of the arm's endpoints, which a whole call may never reach. */
  unscoredTo(endpoint: Target): Ask {
    const item = this.unscoredItem(this.#askedAside++);
    const context = (item.steps && stepsFor(endpoint, item.steps)[0]?.context) ?? item;
    const ask = askFor(endpoint, prefixed(context, `${nextNonce()} `), this.cache);
    return { ...ask, to: ask.requests.map(() => endpoint.name) };
  }

  unscoredItem(place: number): MixedItem {
    return this.#unscored[place % this.#unscored.length] as MixedItem;
  }

  get #unscored(): MixedItem[] {
    if (this.#unscoredItems) return this.#unscoredItems;
    const meanTokens = this.items.reduce((sum, { tokens }) => sum + tokens, 0) / this.items.length;
    const count = Math.min(UNSCORED_ITEMS.max, Math.max(UNSCORED_ITEMS.min, Math.floor(UNSCORED_TOKENS / meanTokens)));
    this.#unscoredItems = interleave(strataOf(this.items), seededRandom('unscored'))
      .slice(0, count)
      .flatMap((index) => this.items[index] ?? []);
    return this.#unscoredItems;
  }
}

/** A session's prepared requests. Only one workload's are held at a time, since long payloads fill memory. */
export class RequestStore {
  readonly #saltStems = new WeakMap<Cell, string>();
  readonly #held = new Map<Target, Requests>();
  #workload: ReadyWorkload | null = null;

  constructor(private readonly sender: Pick<Sender, 'drop'>) {}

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
    for (const requests of this.#held.values()) this.sender.drop(requests);
    this.#held.clear();
  }
}
