import * as z from 'zod';
import { InputError, messageOf } from '../base/errors.js';
import { at, isRecord, parseJson } from '../base/json.js';
import type { Context } from '../corpus/item.js';
import type { Reply } from '../load/reply.js';
import { defineApi } from './adapter.js';
import { failed, isErrorObject, unreadable } from './json-reply.js';
import { type Reading, type ReadingWithText, STAGES } from './reading.js';

const amount = z.number().nonnegative().nullish();
const readingSchema = z.object({
  outcome: z.enum(['allow', 'block', 'error', 'unreadable']),
  score: z.number().nullish(),
  stage: z.enum(STAGES).nullish(),
  rail: z.string().nullish(),
  cause: z.string().nullish(),
  model: z.string().nullish(),
  promptTokens: amount,
  completionTokens: amount,
  serverMs: amount,
});

/** A user's own adapter: the default export of an arm's `module`. */
export interface AdapterModule {
  /** Joined to the arm's URL, such as `/check`. Without it, the URL is used as it is. */
  route?: string;
  /** POST unless given. */
  method?: string;
  /** Called before the clock starts. An object is sent as JSON; a string or bytes, as they are. */
  body(context: Context): object | string | Uint8Array;
  /** Called for every reply during the load, so it must be quick. `header` takes a name in lower case. */
  read(reply: Pick<Reply, 'status' | 'text' | 'header'>): Pick<Reading, keyof z.infer<typeof readingSchema>>;
}

/** Gives an adapter its types. */
export const defineAdapter = (adapter: AdapterModule): AdapterModule => adapter;

/** These say that the request was not judged, whatever a reader makes of their body. */
const NOT_JUDGED = [401, 404, 405, 407, 408, 413, 429];

/** Nobody waits for it, so its failure must not end the process. */
function isPromise(value: unknown): boolean {
  if (value instanceof Promise) value.catch(() => {});
  return value instanceof Promise;
}

function assertAdapter(given: unknown, name: string): asserts given is AdapterModule {
  const { route = '', method = 'POST', body, read } = (isRecord(given) ? given : {}) as Partial<AdapterModule>;
  if (typeof body !== 'function' || typeof read !== 'function') {
    throw new InputError(
      `${name}: needs the functions body and read, as in: export default {route: '/check', body: (context) => …, read: (reply) => …}`,
    );
  }
  if (typeof route !== 'string' || !/^(\/[^?#\s]*)?$/.test(route))
    throw new InputError(`${name}: route needs a path, such as /check. A host or a query goes in the arm's url.`);
  if (!['POST', 'PUT', 'PATCH', 'GET'].includes(method))
    throw new InputError(`${name}: method needs one of POST, PUT, PATCH, GET.`);
}

function bodyOf(adapter: AdapterModule, name: string, item: Context): unknown {
  // An item also holds its label, which no guardrail may be sent.
  const { system, history, chunks, tools, text, response, toolCalls } = item;
  let body: unknown;
  try {
    body = adapter.body(structuredClone({ system, history, chunks, tools, text, response, toolCalls }));
    if (typeof body === 'string') return Buffer.from(body);
    if (ArrayBuffer.isView(body)) return Buffer.from(new Uint8Array(body.buffer, body.byteOffset, body.byteLength));
    if (body instanceof ArrayBuffer) return Buffer.from(new Uint8Array(body));
    if (typeof body === 'object' && body !== null && !isPromise(body)) return JSON.parse(JSON.stringify(body));
  } catch (error) {
    throw new InputError(`${name}: body failed on ${at(item, 'id') ?? 'a check call'}: ${messageOf(error)}`);
  }
  const got = body instanceof Promise ? 'a promise; it cannot be async' : String(body);
  throw new InputError(`${name}: body must return an object, a string or bytes; got ${got}.`);
}

/** A cause is stored, so it quotes nothing. What went wrong in full is its explanation. */
function ownReading(adapter: AdapterModule, name: string, reply: Reply): ReadingWithText {
  let given: unknown;
  try {
    given = adapter.read(reply);
  } catch (error) {
    return { ...unreadable(`${name}: read threw`), said: { explanation: messageOf(error) } };
  }
  if (isPromise(given)) return unreadable(`${name}: read cannot be async`);
  const { data, error } = readingSchema.safeParse(given);
  if (data) return Object.fromEntries(Object.entries(data).filter(([, value]) => value != null)) as unknown as Reading;
  const field = String(error.issues[0]?.path[0] ?? 'outcome');
  return {
    ...unreadable(`${name}: read returned no valid ${field}`),
    said: { explanation: "It must return {outcome: 'allow'} or {outcome: 'block'}; a score is a finite number." },
  };
}

/** A reader that looks for one field takes any error for a verdict, so a fault is caught here. */
function readWith(adapter: AdapterModule, name: string, reply: Reply): ReadingWithText {
  const { status } = reply;
  const reading = ownReading(adapter, name, reply);
  if (status < 200 || status > 299) {
    const mayBlock = status >= 400 && status < 500 && !NOT_JUDGED.includes(status);
    return mayBlock && reading.outcome === 'block' ? reading : failed(`HTTP ${status}`);
  }
  const isError = reading.outcome === 'allow' && reply.text.includes('"error"') && isErrorObject(parseJson(reply.text));
  return isError ? failed(`an error object under HTTP ${status}`) : reading;
}

const options = {
  /**
   * It runs with your rights, and each worker or shard loads its own copy. The library also takes the object itself.
   */
  module: z.string().min(1).describe('A JavaScript file whose default export is {route, body, read}'),
};

/**
 * An adapter that you write in JavaScript.
 *
 * ```js
 * export default {
 *   route: '/check',
 *   body: (context) => ({ content: context.text }),
 *   read: (reply) => ({ outcome: JSON.parse(reply.text).bad ? 'block' : 'allow' }),
 * };
 * ```
 *
 * | Part | Meaning |
 * |---|---|
 * | `route`, `method` | Optional. The route is joined to the arm's `url`, and the method is POST by default |
 * | `body(context)` | Returns an object, which is sent as JSON, or a string or bytes, whose `content-type` you set under `headers`. It runs before the clock starts |
 * | `read(reply)` | Gets `status`, `text` and `header(name)`. Returns an `outcome` of `allow`, `block`, `error` or `unreadable`, and any of `score`, `stage`, `rail`, `cause`, `model`, `promptTokens`, `completionTokens` and `serverMs`. It runs for every reply during the load, so keep it quick |
 *
 * - Neither function can be async. `defineAdapter({…})`, from the package, gives them their types.
 * - `context.text` is the user's turn alone. A context may also have `system`, `history`, `chunks`, `tools`, `response`
 *   and `toolCalls`, and a RAG payload's attack is in its `chunks`. `contextText(context)`, from the package, joins
 *   them all.
 * - An allow needs a 2xx status and no `error` field. A block needs a 2xx status, or a 4xx other than 401, 404, 405,
 *   407, 408, 413 and 429.
 * - If `read` throws or returns anything else, the call is `unreadable`. A `body` that throws on any item stops the run
 *   before it begins.
 * @checked Run against test servers.
 */
export const ownModule = defineApi('module', options, (arm) => {
  const { module: name } = arm;
  const adapter = at(arm, 'adapter');
  assertAdapter(adapter, name);
  return {
    route: adapter.route ?? '',
    method: adapter.method,
    role: 'detector',
    body(context) {
      const body = bodyOf(adapter, name, context);
      if (!arm.body || (isRecord(body) && !Buffer.isBuffer(body))) return body;
      throw new InputError(`${name}: its body is no object, so the arm's body cannot be merged into it. Remove that.`);
    },
    read: (reply) => readWith(adapter, name, reply),
  };
});
