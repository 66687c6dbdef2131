import { at, isRecord, listAt, numberAt, parseJson, stringAt } from '../../base/json.js';
import { defineApi } from '../adapter.js';
import { answeringCodec, answeringOptions } from '../chat/answering.js';
import { blockPart, type Dialect, joinParts, wordsIn } from '../chat/dialect.js';
import { type ChatMessage, chatMessages } from '../chat/messages.js';
import { isErrorObject } from '../json-reply.js';

/** The API has no default, and refuses a request without one. */
const MAX_TOKENS = 1024;

function blocksOf({ role, content, tool_calls = [], tool_call_id }: ChatMessage): object[] {
  const text = wordsIn(content);
  if (role === 'tool') return [{ type: 'tool_result', tool_use_id: tool_call_id, content: text }];
  const calls = tool_calls.map(({ id, function: call }) => {
    const input = parseJson(call.arguments);
    // The API takes only an object, and the words of any other arguments must still reach the guardrail.
    return { type: 'tool_use', id, name: call.name, input: isRecord(input) ? input : { input: call.arguments } };
  });
  return text === '' && calls.length > 0 ? calls : [{ type: 'text', text }, ...calls];
}

/** A tool's result is the user's, and all results of one turn must stand in one message. */
function turnsOf(messages: readonly ChatMessage[]): object[] {
  const turns: { role: string; content: object[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

const FINISH_REASONS = new Map([
  ['max_tokens', 'length'],
  ['refusal', 'content_filter'],
]);

function finishReasonOf(holder: unknown): string | undefined {
  const reason = stringAt(holder, 'stop_reason');
  return FINISH_REASONS.get(reason ?? '') ?? reason;
}

const MESSAGES: Dialect = {
  needs: 'content',
  events: /^(message|content_block)/,
  errorIn: (json) => (isErrorObject(json) ? json : undefined),
  noteUsage(usage, json) {
    const opening = at(json, 'message');
    usage.model ??= stringAt(opening ?? json, 'model') || undefined;
    const counts = at(opening ?? json, 'usage');
    if (!counts) return;
    const [fresh, cached, written] = ['input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'].map(
      (key) => numberAt(counts, key),
    );
    // This API counts cached tokens apart from the rest. A gateway states 0 until it knows the count.
    usage.promptTokens = (fresh === undefined ? 0 : fresh + (cached ?? 0) + (written ?? 0)) || usage.promptTokens;
    usage.cachedTokens = cached ?? usage.cachedTokens;
    // The opening event's count is a placeholder.
    if (!opening) usage.completionTokens = numberAt(counts, 'output_tokens') ?? usage.completionTokens;
  },
  partOf(json) {
    const delta = at(json, 'delta');
    switch (at(json, 'type')) {
      case 'message_start':
        return joinParts(listAt(json, 'message', 'content').map(blockPart));
      case 'content_block_start':
        return blockPart(at(json, 'content_block'));
      case 'content_block_delta':
        return { ...blockPart(delta), otherTokens: Boolean(at(delta, 'partial_json')) };
      case 'message_delta':
        return { finishReason: finishReasonOf(delta) };
      case 'message_stop':
        return { last: true };
      default:
        if (!Array.isArray(at(json, 'content'))) return undefined;
        return { ...joinParts(listAt(json, 'content').map(blockPart)), finishReason: finishReasonOf(json) };
    }
  },
};

/**
 * Anthropic's Messages API, on a model or a gateway. It calls `POST /v1/messages`.
 *
 * The item's system prompt, history and tools are sent, with `max_tokens: 1024` unless `body` sets it; give the
 * baseline the same. `stop_reason: refusal` is a block. Put `x-api-key` and `anthropic-version` in `headers` if the
 * server wants them.
 * @checked Run against LiteLLM 1.108.22 before a chat model, streamed and not. Reasoning, refusals and tool calls in
 * answers were run only against a mock.
 */
export const messages = defineApi('messages', answeringOptions, (arm) =>
  answeringCodec('/v1/messages', MESSAGES, arm, (context) => ({
    stream: arm.stream || undefined,
    max_tokens: MAX_TOKENS,
    system: context.system || undefined,
    messages: turnsOf(chatMessages({ ...context, system: undefined })),
    tools: context.tools?.length
      ? context.tools.map(({ name, description, parameters }) => ({
          name,
          description,
          input_schema: parameters ?? { type: 'object', properties: {} },
        }))
      : undefined,
  })),
);
