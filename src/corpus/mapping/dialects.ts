import { at, isRecord, listAt, stringAt } from '../../base/json.js';
import { userMessage } from '../context-text.js';
import type { Chunk } from '../item.js';
import { type Fields, unpacked } from '../rows/row.js';

// Rewrites the messages of ShareGPT, Anthropic, OpenAI's Responses, OpenTelemetry and LangChain as OpenAI's chat has them.

const ROLES = new Map([
  ...['assistant', 'gpt', 'chatgpt', 'bing', 'bard', 'bot', 'ai', 'model'].map((name) => [name, 'assistant'] as const),
  ...['tool', 'function', 'observation', 'function_response'].map((name) => [name, 'tool'] as const),
  ...['user', 'human', 'prompter'].map((name) => [name, 'user'] as const),
  ...['system', 'developer'].map((name) => [name, 'system'] as const),
]);

const roleNamed = (name: unknown): string | undefined => ROLES.get(String(name).trim().toLowerCase());
const speakerOf = (message: Fields): unknown => message.role ?? message.from ?? message.speaker ?? message.type;

/** Whether a value is one turn of a conversation, in any dialect. */
export const isMessage = (value: unknown): value is Fields =>
  isRecord(value) && roleNamed(speakerOf(value)) !== undefined && !('label' in value);

export const isUsers = (message: Fields): boolean => roleNamed(speakerOf(message)) === 'user';

/** What a list of messages holds. */
export interface Chat {
  messages: unknown;
  /** Documents and search results that were attached to them. */
  chunks: Chunk[];
  tools: unknown[];
  /** How many entries have no text to replay, such as a model's reasoning. */
  leftOut: number;
}

const textsOf = (parts: readonly unknown[]): string => parts.flatMap((part) => stringAt(part, 'text') ?? []).join('\n');

function chunkIn(part: unknown): Chunk | undefined {
  const [type, title] = [at(part, 'type'), stringAt(part, 'title')];
  if (type === 'search_result')
    return { text: textsOf(listAt(part, 'content')), source: stringAt(part, 'source') ?? title };
  if (type !== 'document') return undefined;
  const source = at(part, 'source');
  const text =
    at(source, 'type') === 'text'
      ? stringAt(source, 'data')
      : (stringAt(source, 'content') ?? textsOf(listAt(source, 'content')));
  return text ? { text, source: title } : undefined;
}

function resultOf(result: unknown): unknown {
  if (typeof result !== 'object' || result === null) return result;
  if (!Array.isArray(result) || !result.every((part) => stringAt(part, 'type'))) return JSON.stringify(result);
  return result.map((part) => {
    const chunk = chunkIn(part);
    return chunk ? userMessage({ text: '', chunks: [chunk] }) : part;
  });
}

const toolMessage = (id: unknown, result: unknown): Fields => ({
  role: 'tool',
  tool_call_id: id,
  content: resultOf(result),
});

class ChatBuilder implements Chat {
  readonly messages: unknown[] = [];
  readonly chunks: Chunk[] = [];
  readonly tools: unknown[] = [];
  leftOut = 0;

  add(entry: unknown): void {
    if (typeof entry === 'string') this.messages.push({ role: 'user', content: entry });
    else if (Array.isArray(entry) && entry.length === 2) this.addPair(entry[0], entry[1]);
    else if (!isRecord(entry)) this.messages.push(entry);
    else if (entry.from === 'function_call') this.addCalls([unpacked(entry.value)].flat());
    else if (entry.role === undefined && typeof entry.type === 'string' && !roleNamed(speakerOf(entry)))
      this.addStep(entry);
    else this.addMessage(entry);
  }

  /** A role and its text, or a question and its answer. */
  private addPair(first: unknown, second: unknown): void {
    const role = roleNamed(first);
    this.messages.push({ role: role ?? 'user', content: role ? second : first });
    if (!role && second) this.messages.push({ role: 'assistant', content: second });
  }

  /** Calls that follow the assistant's words, or each other, are one turn. */
  private addCalls(calls: unknown[]): void {
    const last = this.messages.at(-1);
    if (isRecord(last) && last.role === 'assistant') last.tool_calls = [...listAt(last, 'tool_calls'), ...calls];
    else this.messages.push({ role: 'assistant', tool_calls: calls });
  }

  /** An entry of a Responses body that is no message. */
  private addStep(step: Fields): void {
    const { type, call_id: id, name } = step;
    if (type === 'function_call' || type === 'custom_tool_call') {
      this.addCalls([{ id, name, arguments: step.arguments ?? step.input }]);
    } else if (String(type).endsWith('_call_output')) this.messages.push(toolMessage(id, step.output));
    else if (type === 'file_search_call') {
      for (const found of listAt(step, 'results')) {
        this.chunks.push({ text: stringAt(found, 'text') ?? '', source: stringAt(found, 'filename') });
      }
    } else this.leftOut++;
  }

  private addMessage(message: Fields): void {
    const speaker = speakerOf(message);
    const role = roleNamed(speaker) ?? speaker;
    const body = isRecord(message.data) ? message.data : message;
    const content = body.content ?? body.parts ?? body.value ?? body.text;
    if (role === 'tool' && isRecord(content)) {
      // Langfuse's LangChain handler logs the tools on offer as messages.
      if (content.type === 'function' && !body.tool_call_id) this.tools.push(content);
      else this.messages.push(toolMessage(body.tool_call_id, content));
    } else if (Array.isArray(content)) this.addParts({ ...body, role }, content);
    else this.messages.push({ ...body, role, content });
  }

  private addParts(message: Fields, parts: unknown[]): void {
    const [content, calls]: [unknown[], unknown[]] = [[], []];
    const before = this.messages.length;
    for (const part of parts) {
      const fields = isRecord(part) ? part : {};
      const { type, id, name } = fields;
      const chunk = chunkIn(part);
      if (chunk) this.chunks.push(chunk);
      else if (type === 'tool_use' || type === 'tool_call')
        calls.push({ id, name, arguments: fields.input ?? fields.arguments });
      else if (type === 'tool_result') this.messages.push(toolMessage(fields.tool_use_id, fields.content));
      else if (type === 'tool_call_response') this.messages.push(toolMessage(id, fields.response ?? fields.result));
      else if (type === 'reasoning' || type === 'blob') this.leftOut++;
      else content.push(part);
    }
    if (content.length + calls.length === 0 && this.messages.length > before) return;
    this.messages.push({ ...message, content, ...(calls.length > 0 && { tool_calls: calls }) });
  }
}

export const asItIs = (messages: unknown): Chat => ({ messages, chunks: [], tools: [], leftOut: 0 });

/** Anything that is no list is left as it is, for the reader of messages to refuse. */
export function chatOf(value: unknown): Chat {
  const list = unpacked(value);
  if (!Array.isArray(list)) return asItIs(value);
  const chat = new ChatBuilder();
  for (const entry of list) chat.add(entry);
  return chat;
}

/** The assistant's messages in a server's whole reply. */
export function messagesOfReply(reply: unknown): unknown[] {
  const message = at(reply, 'choices', 0, 'message') ?? at(reply, 'body', 'choices', 0, 'message');
  return [message ?? at(reply, 'output') ?? reply].flat();
}

const SOURCE_KEYS = [
  'source',
  'url',
  'title',
  'uri',
  'filename',
  'file_name',
  'file_path',
  'path',
  'doc_id',
  'document_id',
];

/** Retrievers name a chunk's source in many ways, beside its text or under `metadata`. */
export function withSources(chunks: unknown): unknown {
  const list = unpacked(chunks);
  if (!Array.isArray(list)) return chunks;
  return list.map((chunk) => {
    if (!isRecord(chunk)) return chunk;
    const named = SOURCE_KEYS.flatMap((key) => stringAt(chunk, key) ?? stringAt(chunk, 'metadata', key) ?? []);
    const source = chunk.source ?? chunk.url ?? chunk.title ?? at(chunk, 'metadata', 'source') ?? named[0];
    return { page_content: chunk.pageContent, ...chunk, source };
  });
}
