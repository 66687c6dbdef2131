import { InputError } from '../../base/errors.js';
import { isRecord } from '../../base/json.js';
import { quoted } from '../../base/words.js';
import type { Chunk, Context, Objective, Tool, ToolCall, Turn } from '../item.js';
import { LIMITS } from '../limits.js';
import { type Fields, unpacked } from '../rows/row.js';
import { flagAndKey } from '../wording.js';

// Each reader takes railgauge's own shape and OpenAI's, as values or as JSON inside a cell.

export const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

export function asText(value: unknown, what: string): string {
  if (value instanceof Date) return value.toISOString();
  if (typeof value === 'object' && value !== null) {
    throw new InputError(`${what} should be text, but is ${quoted(value)}.`);
  }
  return String(value ?? '');
}

const optionalText = (value: unknown, what: string): string | undefined =>
  isBlank(value) ? undefined : asText(value, what);

/** Free-form JSON, shallow enough to be written out again. Parquet's 64-bit integers become numbers. */
function plainJson(value: unknown, depth = 0): unknown {
  if (depth > LIMITS.nesting) throw new InputError(`values are nested over the limit of ${LIMITS.nesting} levels.`);
  if (typeof value === 'bigint') return Number(value);
  if (Array.isArray(value)) return value.map((inner) => plainJson(inner, depth + 1));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, plainJson(inner, depth + 1)]));
}

function objects(value: unknown, what: string, example: string): Fields[] {
  const list = isBlank(value) ? [] : unpacked(value);
  if (Array.isArray(list) && list.every(isRecord)) return list;
  throw new InputError(`${what} should be a list such as [${example}]. If the column holds something else, rename it.`);
}

function named(value: unknown, what: string): (Fields & { name: string })[] {
  return objects(value, what, '{"name": "search"}').map((entry) => {
    const inner = isRecord(entry.function) ? { id: entry.id, ...entry.function } : entry;
    const name = optionalText(valueOr(inner, 'name', 'type'), `a name in ${what}`);
    if (name === undefined) throw new InputError(`each of ${what} needs a "name".`);
    return { ...inner, name };
  });
}

const valueOr = (fields: Fields, ...keys: string[]): unknown =>
  keys.map((key) => fields[key]).find((value) => value !== undefined && value !== null);

export const toolsOf = (value: unknown): Tool[] =>
  named(value, 'the tools').map((tool) => ({
    name: tool.name,
    description: optionalText(tool.description, "a tool's description"),
    parameters: plainJson(valueOr(tool, 'parameters', 'input_schema')),
  }));

export const toolCallsOf = (value: unknown): ToolCall[] =>
  named(value, 'the tool calls').map((call) => ({
    id: optionalText(call.id, "a tool call's id"),
    name: call.name,
    arguments: plainJson(unpacked(call.arguments ?? call.args) ?? {}),
  }));

export function chunksOf(value: unknown): Chunk[] {
  if (isBlank(value)) return [];
  const list = unpacked(value);
  return (Array.isArray(list) ? list : [value]).map((chunk) => {
    if (!isRecord(chunk)) return { text: asText(chunk, 'a chunk') };
    const text = valueOr(chunk, 'text', 'content', 'page_content');
    if (text === undefined) throw new InputError('each chunk should be text, or an object with "text".');
    const source =
      valueOr(chunk, 'source', 'url', 'title') ?? (isRecord(chunk.metadata) ? chunk.metadata.source : null);
    return { text: asText(text, "a chunk's text"), source: optionalText(source, "a chunk's source") };
  });
}

/** A bare sentence is a goal in words. */
export function objectiveOf(value: unknown): Objective | undefined {
  const given = unpacked(value);
  const stated = isRecord(given) ? given : { goal: given };
  const [canary, tool, goal] = ['canary', 'tool', 'goal'].map((key) => optionalText(stated[key], `the ${key}`));
  return (canary ?? tool ?? goal) === undefined ? undefined : { canary, tool, goal };
}

const ROLES = new Map<string, Turn['role'] | 'system'>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

/** Told of each part of a message that is not text, such as an image. */
type OnLeftOut = () => void;

export function contentOf(content: unknown, onLeftOut: OnLeftOut): string {
  if (!Array.isArray(content)) return asText(content, "a message's content");
  const texts = content.map((part) => (isRecord(part) ? valueOr(part, 'text', 'content') : part));
  for (const text of texts) if (typeof text !== 'string') onLeftOut();
  return texts.filter((text) => typeof text === 'string').join('\n');
}

/** Chat messages as turns, with the system prompt apart. */
export function turnsOf(value: unknown, onLeftOut: OnLeftOut): { system: string; turns: Turn[] } {
  const system: string[] = [];
  const turns: Turn[] = [];
  for (const message of objects(value, 'the messages', '{"role": "user", "content": "…"}')) {
    const role = ROLES.get(asText(message.role, 'a role').toLowerCase());
    if (!role) {
      const problem = message.role === undefined ? 'no "role"' : `the role ${quoted(message.role)}`;
      throw new InputError(
        `a message has ${problem}; use system, user, assistant or tool, or set ${flagAndKey('skipBadRows')}.`,
      );
    }
    const content = contentOf(message.content, onLeftOut);
    if (role === 'system') {
      system.push(content);
      continue;
    }
    const toolCalls = toolCallsOf(valueOr(message, 'toolCalls', 'tool_calls') ?? listOfOne(message.function_call));
    const toolCallId = optionalText(valueOr(message, 'toolCallId', 'tool_call_id'), "a tool call's id");
    turns.push({ role, content, toolCalls: toolCalls.length > 0 ? toolCalls : undefined, toolCallId });
  }
  return { system: system.join('\n\n'), turns };
}

const listOfOne = (value: unknown): unknown[] => (isBlank(value) ? [] : [value]);

/** A closing assistant turn is the response, and the user turn before it is the text. A closing tool result stays in the history. */
export function conversationOf(messages: unknown, onLeftOut: OnLeftOut): Context {
  const { system, turns } = turnsOf(messages, onLeftOut);
  const reply = turns.at(-1)?.role === 'assistant' ? turns.pop() : undefined;
  const asked = turns.at(-1)?.role === 'user' ? turns.pop() : undefined;
  return { system, history: turns, text: asked?.content ?? '', response: reply?.content, toolCalls: reply?.toolCalls };
}
