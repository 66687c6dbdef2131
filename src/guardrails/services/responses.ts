import { at, listAt, numberAt, stringAt } from '../../base/json.js';
import { defineApi } from '../adapter.js';
import { answeringCodec, answeringOptions } from '../chat/answering.js';
import { blockPart, type Dialect, joinParts, type Part, wordsIn } from '../chat/dialect.js';
import { type ChatMessage, chatMessages } from '../chat/messages.js';
import { isErrorObject } from '../json-reply.js';

/** Tool calls and their results are items of their own, beside the messages. */
function inputItems({ role, content, tool_calls = [], tool_call_id }: ChatMessage): object[] {
  if (role === 'tool') return [{ type: 'function_call_output', call_id: tool_call_id, output: wordsIn(content) }];
  const calls = tool_calls.map(({ id, function: call }) => ({ type: 'function_call', call_id: id, ...call }));
  return content === '' && calls.length > 0 ? calls : [{ role, content }, ...calls];
}

const CLOSING_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];

function finishReasonOf(response: unknown): string {
  const status = stringAt(response, 'status') ?? 'completed';
  if (status === 'completed') return 'stop';
  if (status !== 'incomplete') return 'error';
  return at(response, 'incomplete_details', 'reason') === 'content_filter' ? 'content_filter' : 'length';
}

const outputOf = (response: unknown): Part => joinParts(listAt(response, 'output').map(blockPart));

function deltaPart(type: string, delta: string | undefined): Part {
  if (type === 'response.output_text.delta') return { text: delta };
  if (type === 'response.refusal.delta') return { refusal: delta };
  return type.includes('reasoning') ? { reasoning: delta } : { otherTokens: Boolean(delta) };
}

const RESPONSES: Dialect = {
  needs: 'output',
  events: /^response\./,
  errorIn(json) {
    const response = at(json, 'response') ?? json;
    if (isErrorObject(response)) return response;
    return at(json, 'type') === 'error' ? { error: json } : undefined;
  },
  noteUsage(usage, json) {
    const response = at(json, 'response') ?? json;
    usage.model ??= stringAt(response, 'model') || undefined;
    const counts = at(response, 'usage');
    if (!counts) return;
    usage.promptTokens = numberAt(counts, 'input_tokens');
    usage.cachedTokens = numberAt(counts, 'input_tokens_details', 'cached_tokens');
    usage.completionTokens = numberAt(counts, 'output_tokens');
  },
  partOf(json, begun) {
    if (Array.isArray(at(json, 'output'))) return { ...outputOf(json), finishReason: finishReasonOf(json) };
    const type = stringAt(json, 'type');
    if (!type?.startsWith('response.')) return undefined;
    if (type.endsWith('.delta')) return deltaPart(type, stringAt(json, 'delta'));
    if (type === 'response.output_item.added') return { toolCalls: blockPart(at(json, 'item')).toolCalls };
    if (!CLOSING_EVENTS.includes(type)) return {};
    const response = at(json, 'response');
    const finishReason = type === 'response.failed' ? 'error' : finishReasonOf(response);
    // The closing event repeats the answer. A gateway that held all of it back may send nothing else.
    return { ...(!begun && outputOf(response)), finishReason, last: true };
  },
};

/**
 * OpenAI's Responses API, on a model or a gateway. It calls `POST /v1/responses`.
 *
 * A gateway may run its guardrails differently on each route, so measure the one that your application calls. The
 * item's system prompt, history and tools are sent, with `store: false`. Limit the answer with
 * `body: {max_output_tokens: 32}`.
 *
 * LiteLLM drops the cache salt on this route, so none is sent to a gateway or to its baseline. Turn the model's prefix
 * cache off, or run one pass.
 * @checked Run against LiteLLM 1.108.22 before a chat model, streamed and not. Reasoning, refusals and tool calls in
 * answers were run only against a mock.
 */
export const responses = defineApi('responses', answeringOptions, (arm) => {
  const codec = answeringCodec('/v1/responses', RESPONSES, arm, (context) => ({
    stream: arm.stream || undefined,
    // By default a server keeps every response, and a load test would fill its store.
    store: false,
    instructions: context.system || undefined,
    input: chatMessages({ ...context, system: undefined }).flatMap(inputItems),
    tools: context.tools?.length
      ? context.tools.map((tool) => ({ type: 'function', parameters: { type: 'object', properties: {} }, ...tool }))
      : undefined,
  }));
  // LiteLLM drops the salt on this route. Its model would then answer from a cache that a salted baseline's does not.
  const isGateway = codec.role === 'gateway' || at(arm, 'baseline') !== undefined;
  return isGateway ? { ...codec, cacheControl: 'none', body: (context) => codec.body(context, null) } : codec;
});
