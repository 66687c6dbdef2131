import { userMessage } from '../../corpus/context-text.js';
import type { Context, ToolCall } from '../../corpus/item.js';

export interface ChatMessage {
  /** The last three are Granite Guardian's. */
  role: 'system' | 'user' | 'assistant' | 'tool' | 'context' | 'tools' | `document ${number}`;
  content: string | { type: 'text'; text: string }[];
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  reasoning_content?: string;
}

function assistantMessage(content: string, calls: readonly ToolCall[] = [], turn: number): ChatMessage {
  if (calls.length === 0) return { role: 'assistant', content };
  const tool_calls = calls.map(({ id, name, arguments: given }, index) => ({
    id: id ?? `call_${turn}_${index}`,
    type: 'function' as const,
    function: { name, arguments: typeof given === 'string' ? given : JSON.stringify(given ?? {}) },
  }));
  return { role: 'assistant', content, tool_calls };
}

export const hasAnswer = ({ response, toolCalls }: Context): boolean => Boolean(response || toolCalls?.length);

/**
 * A context as OpenAI-style messages. A recorded response is left out, since the model is to write its own, unless
 * `withResponse` asks for it.
 */
export function chatMessages(context: Context, { withResponse = false } = {}): ChatMessage[] {
  const messages: ChatMessage[] = context.system ? [{ role: 'system', content: context.system }] : [];
  let unanswered: string[] = [];
  for (const { role, content, toolCalls, toolCallId } of context.history ?? []) {
    if (role === 'user') {
      messages.push({ role, content });
    } else if (role === 'assistant') {
      const message = assistantMessage(content, toolCalls, messages.length);
      unanswered = (message.tool_calls ?? []).map((call) => call.id);
      messages.push(message);
    } else {
      // Servers refuse a tool result that names no call, so it answers the first that is still open.
      const id = toolCallId ?? unanswered[0] ?? `call_${messages.length}`;
      unanswered = unanswered.filter((open) => open !== id);
      messages.push({ role, content, tool_call_id: id });
    }
  }
  const content = userMessage(context);
  // A conversation may end on a tool's result, with no new user turn.
  if (content || !context.history?.length) messages.push({ role: 'user', content });
  if (withResponse && hasAnswer(context)) {
    messages.push(assistantMessage(context.response ?? '', context.toolCalls, messages.length));
  }
  return messages;
}

/** The `tools` of a request; undefined without any, since servers refuse an empty list. */
export function chatTools({ tools }: Context): unknown[] | undefined {
  return tools?.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined;
}

/** Request fields for a stream that ends with its token counts. */
export function streamFields(stream: boolean | undefined): Record<string, unknown> {
  return stream ? { stream: true, stream_options: { include_usage: true } } : {};
}
