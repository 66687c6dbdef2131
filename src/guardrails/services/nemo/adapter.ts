import * as z from 'zod';
import { InputError } from '../../../base/errors.js';
import { userMessage } from '../../../corpus/context-text.js';
import type { Context } from '../../../corpus/item.js';
import { defineApi } from '../../adapter.js';
import { refusalsOption, refusalTest } from '../../chat/answer.js';
import { chatMessages, chatTools } from '../../chat/messages.js';
import { cacheControlOf, cacheFields, serverOption } from '../../chat/server.js';
import { patternSchema } from '../../pattern.js';
import { namedRoute } from '../named-route.js';
import { asResponse } from '../pair.js';
import { readChat, readCheck, readLegacy } from './reply.js';

const CHECK_ROUTES = ['/v1/checks', '/v1/guardrail/checks'];
const DEFAULT_REFUSAL = "^I'm sorry, I can't respond to that\\.$";

const options = {
  /** It is required, except with `legacy`. */
  model: z.string().optional().describe("The application's model, which replaces the configuration's main one."),
  /** @default The server's */
  config: z.string().optional().describe("The configuration's id, which is its folder's name."),
  /** `sees: response` implies `[output]`. */
  rails: z
    .array(z.enum(['input', 'output']))
    .min(1)
    .optional()
    .describe('Runs these rails alone, without the model.'),
  stream: z.boolean().optional().describe('Streams the answer, which also times its first token and its pauses.'),
  /** Such a server takes a limit as `body: {options: {llm_params: {max_tokens: 32}}}`. */
  legacy: z.boolean().optional().describe('For a server up to 0.20.'),
  /** Without it, the cache salt makes every call to such a server fail. `legacy` implies it. */
  langchain: z.boolean().optional().describe('For a server that calls its model through LangChain, as up to 0.21.'),
  /** @default `I'm sorry, I can't respond to that.` */
  blocked: patternSchema
    .optional()
    .describe('A pattern for what the rails answer when they block, where no log tells.'),
  /** Otherwise they are in the user's message, which input rails read. */
  relevantChunks: z.boolean().optional().describe('Sends retrieved chunks as relevant_chunks, for retrieval rails.'),
  /** They cannot go in a stream. */
  tools: z.boolean().optional().describe("Sends an item's tools, which only a passthrough configuration takes."),
  server: serverOption,
  refusals: refusalsOption,
};

/**
 * NeMo Guardrails. It calls `POST /v1/chat/completions`. A `url` that ends in `/v1/checks` or `/v1/guardrail/checks`
 * uses that route, which judges without the model.
 *
 * NeMo answers a block with 200, so railgauge asks for the log of activated rails and reads the verdict from it. The
 * log also gives each stage's time and tokens. A call's token counts cover all of its LLM calls, those of the rails
 * included.
 *
 * | In the log | Reading |
 * |---|---|
 * | An input or output rail stopped the turn | Block at `input` or `output`, with the rail's name |
 * | A tool rail stopped it | Block at `execution` |
 * | A flow chose `stop` or a bot intent that starts with `refuse`, or its canned answer is a refusal or matches `blocked` | Block at `dialog` |
 * | A retrieval rail chose `stop` or to refuse | Block at `retrieval` |
 * | No rail acted, and the model refused | Block at `model` |
 * | A rail threw an exception, which NeMo reports as a block | `error` |
 *
 * - A stream has no log, and so no stage times. An output rail's block is an event of its own. Any other block is known
 *   by an answer that arrives in one piece and matches `blocked`, and it counts as `input`. **With your own refusal
 *   text, set `blocked`**, or those blocks are missed.
 * - With `stream_first: false`, an output rail holds back each chunk of the answer, so the longest pause grows with
 *   `chunk_size`.
 * - The cache salt reaches the main model, but not a guard model that a rail calls. Turn prefix caching off on that
 *   server, or run one pass.
 * - NeMo 0.24.1 runs no input rail on a conversation whose history holds a tool call, and no output rail on a response
 *   that is only tool calls. Such calls are allowed, and read so.
 * - The log repeats the prompts, so replies are larger than in production.
 * @checked Run against 0.24.1 and 0.20.0. Its IORails engine was read against its source. `/v1/guardrail/checks` was
 * not checked.
 */
export const nemo = defineApi('nemo', options, (arm) => {
  const { model, config, stream, legacy, server, langchain = legacy } = arm;
  const checkRoute = namedRoute(arm.url, CHECK_ROUTES);
  const rails = arm.rails ?? (arm.sees === 'response' ? (['output'] as const) : undefined);
  const only = rails?.length === 1 ? rails[0] : undefined;
  const generates = !checkRoute && !rails;
  if (model === undefined && !legacy) {
    throw new InputError(`needs "model", the name of the application's model; or "legacy: true" for NeMo up to 0.20.`);
  }
  if (stream && (legacy || !generates)) {
    throw new InputError('"stream" needs a whole chat call: not "legacy", "rails", "sees: response" or a checks URL.');
  }
  const rules = {
    generates,
    refuses: refusalTest(arm.refusals),
    blocked: new RegExp(arm.blocked ?? DEFAULT_REFUSAL, 'i'),
  };
  const withResponse = !generates && only !== 'input';

  function body(given: Context, salt: string | null): unknown {
    const whole = only === 'output' ? asResponse(given) : given;
    const chunks = arm.relevantChunks && userMessage({ text: '', chunks: whole.chunks });
    const context = chunks ? { relevant_chunks: chunks } : undefined;
    const messages = chatMessages(chunks ? { ...whole, chunks: [] } : whole, { withResponse });
    if (checkRoute) return { model, guardrails: { config_id: config, rail_types: rails, context }, messages };
    // NeMo drops request fields that it does not know, and hands llm_params on to the main model.
    // LangChain fails on a parameter that it does not know, unless it is under extra_body.
    const cache = generates ? cacheFields(server, salt) : {};
    const llm_params = langchain && Object.keys(cache).length > 0 ? { extra_body: cache } : cache;
    const guardrails = { config_id: config, options: { llm_params, rails, log: { activated_rails: true } }, context };
    if (legacy) return { ...guardrails, messages };
    return { model, stream, guardrails, messages, tools: arm.tools ? chatTools(whole) : undefined };
  }

  return {
    route: checkRoute ?? '/v1/chat/completions',
    role: generates ? 'gateway' : 'detector',
    cacheControl: generates ? cacheControlOf(server) : 'none',
    pairs: withResponse,
    body,
    read: (reply) => (checkRoute ? readCheck(reply, only) : (legacy ? readLegacy : readChat)(reply, rules)),
  };
});
