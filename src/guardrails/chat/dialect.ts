import { at, isRecord, listAt, stringAt } from '../../base/json.js';
import { isErrorObject } from '../json-reply.js';
import type { Usage } from '../reading.js';
import { noteUsage } from './usage.js';

/** What a whole reply, or one event of a stream, adds to an answer. */
export interface Part {
  text?: string;
  reasoning?: string;
  refusal?: string;
  /** The names of the tools whose calls begin here. */
  toolCalls?: string[];
  /** It holds tokens that are not kept: a tool's arguments, or encrypted reasoning. */
  otherTokens?: boolean;
  /** In the words of the chat API, where it has one: `length`, `content_filter`, `error`. */
  finishReason?: string;
  /** The stream's closing event. */
  last?: boolean;
}

/** How one API writes a model's answer. */
export interface Dialect {
  /** What a reply in another shape lacks, such as `choices`. */
  needs: string;
  /** The names of its own events. Any other, such as `ping`, need not hold JSON. */
  events: RegExp;
  /** The error that a reply or event reports, as `{error: …}`, or undefined. */
  errorIn(json: unknown): unknown;
  noteUsage(usage: Usage, json: unknown): void;
  /** Undefined for JSON that is no part of an answer. `begun` is whether a token came before it. */
  partOf(json: unknown, begun: boolean): Part | undefined;
}

/** Several parts as one, such as the blocks of a reply. */
export function joinParts(parts: readonly Part[]): Part {
  const joined = (field: 'text' | 'reasoning' | 'refusal'): string => parts.map((part) => part[field] ?? '').join('');
  return {
    text: joined('text'),
    reasoning: joined('reasoning'),
    refusal: joined('refusal'),
    toolCalls: parts.flatMap((part) => part.toolCalls ?? []),
    otherTokens: parts.some((part) => part.otherTokens),
  };
}

/** The words of a text, of a block that holds one, or of a list of either. */
export function wordsIn(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(wordsIn).join('');
  if (!isRecord(value)) return '';
  return wordsIn(value.text) || wordsIn(value.thinking) || wordsIn(value.content) || wordsIn(value.summary);
}

/** One of the typed blocks that content is a list of, in any of the APIs. */
export function blockPart(block: unknown): Part {
  const type = stringAt(block, 'type') ?? '';
  if (/reasoning|thinking/.test(type)) {
    return { reasoning: wordsIn(block), otherTokens: Boolean(at(block, 'data') || at(block, 'encrypted_content')) };
  }
  if (type === 'refusal') return { refusal: stringAt(block, 'refusal') };
  if (/(tool_use|_call)$/.test(type)) return { toolCalls: [stringAt(block, 'name') || type] };
  if (type === 'message') return joinParts(listAt(block, 'content').map(blockPart));
  return { text: typeof block === 'string' ? block : stringAt(block, 'text') };
}

/** Servers and gateways each have a field of their own, and some fill two with the same words. */
const REASONING_FIELDS = [
  'reasoning',
  'reasoning_content',
  'reasoning_text',
  'reasoning_details',
  'thinking',
  'thinking_blocks',
];
const isEncrypted = (blocks: unknown): boolean => Array.isArray(blocks) && blocks.some((block) => at(block, 'data'));

function messagePart(message: Record<string, unknown>): Part {
  const { content, tool_calls, function_call } = message;
  const part: Part = Array.isArray(content) ? joinParts(content.map(blockPart)) : { text: wordsIn(content) };
  part.refusal ||= stringAt(message, 'refusal');
  for (const field of REASONING_FIELDS) {
    if (!message[field]) continue;
    part.reasoning ||= wordsIn(message[field]);
    part.otherTokens ||= isEncrypted(message[field]);
  }
  if (tool_calls || function_call) {
    const calls = listAt(message, 'tool_calls').map((call) => at(call, 'function') ?? at(call, 'custom'));
    calls.push(function_call);
    part.toolCalls = calls.flatMap((call) => stringAt(call, 'name') || []);
    part.otherTokens ||= calls.some((call) => at(call, 'arguments') || at(call, 'input'));
  }
  return part;
}

/** OpenAI's chat and completions routes. */
export const CHAT: Dialect = {
  needs: 'choices',
  events: /^message$/,
  errorIn: (json) => (isErrorObject(json) ? json : undefined),
  noteUsage,
  partOf(json) {
    const choice = at(json, 'choices', 0);
    if (!isRecord(choice) || choice.index) return undefined;
    const message = choice.delta ?? choice.message;
    const [text, finishReason] = [stringAt(choice, 'text'), stringAt(choice, 'finish_reason')];
    if (!isRecord(message)) return text === undefined && !finishReason ? undefined : { text, finishReason };
    const part = messagePart(message);
    part.text ||= text;
    part.finishReason = finishReason;
    return part;
  },
};
