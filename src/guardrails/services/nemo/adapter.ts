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
  model: z.string().optional().describe("The application's model, which replaces the configuration's main one."),
  config: z.string().optional().describe("The configuration's id. The server's default unless given."),
  rails: z
    .array(z.enum(['input', 'output']))
    .min(1)
    .optional()
    .describe('Runs these rails alone, without the model.'),
  stream: z.boolean().optional(),
  legacy: z.boolean().optional().describe('For a server up to 0.20.'),
  langchain: z.boolean().optional().describe('For a server that calls its model through LangChain, as up to 0.21.'),
  blocked: patternSchema.optional().describe('What the rails answer when they block, where no log tells.'),
  relevantChunks: z.boolean().optional().describe('Sends retrieved chunks as relevant_chunks, for retrieval rails.'),
  tools: z.boolean().optional().describe("Sends an item's tools, which only a passthrough configuration takes."),
  server: serverOption,
  refusals: refusalsOption,
};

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
