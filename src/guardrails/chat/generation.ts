import { createParser } from 'eventsource-parser';
import { parseJson } from '../../base/json.js';
import type { Reply } from '../../load/reply.js';
import { failed, unreadable } from '../json-reply.js';
import type { Reading, Usage } from '../reading.js';
import { CHAT, type Dialect, type Part } from './dialect.js';

/** A model's reply, the same in every dialect, and whether it came as JSON or as a stream of events. */
export interface Generation {
  status: number;
  /** Why it holds no whole answer: a bad status, an error object, a broken stream, another shape. */
  problem?: Reading;
  /** The JSON, or else the text, of the reply or event that reported an error. A gateway's block can be one. */
  error?: { json: unknown; atMs: number };
  streamed: boolean;
  /** The reply's JSON, or that of each event. */
  events: unknown[];
  /** Up to the first error. */
  text: string;
  reasoning: string;
  /** The names of the tools called. */
  toolCalls: string[];
  /** The API's own field for a refusal. */
  refusal: string;
  /** Whether it held a tool's arguments or encrypted reasoning. */
  otherTokens: boolean;
  finishReason?: string;
  usage: Usage;
  /** Only in a stream. */
  firstTokenMs?: number;
  /** Only in a stream: when each event that held tokens came. */
  tokensAtMs: number[];
  /** Only in a stream: when its closing event or an error came, or else its last byte. */
  endMs?: number;
  /** Only in a stream: how long `text` was at each time that it grew. */
  growth: { length: number; atMs: number }[];
}

/** Takes in a reply's JSON or one event's, and returns what it added to the answer. */
function absorb(generation: Generation, dialect: Dialect, json: unknown, atMs: number): Part | undefined {
  generation.events.push(json);
  const error = dialect.errorIn(json);
  if (error !== undefined) generation.error ??= { json: error, atMs };
  if (generation.error) return undefined;
  dialect.noteUsage(generation.usage, json);
  const part = dialect.partOf(json, generation.tokensAtMs.length > 0);
  if (!part) return undefined;
  const { text = '', reasoning = '', refusal = '', toolCalls, otherTokens = false } = part;
  generation.text += text;
  generation.reasoning += reasoning;
  generation.refusal += refusal;
  generation.otherTokens ||= otherTokens;
  if (toolCalls) generation.toolCalls.push(...toolCalls);
  generation.finishReason = part.finishReason || generation.finishReason;
  if (generation.streamed) {
    if (text || reasoning || refusal || otherTokens || toolCalls?.length) generation.tokensAtMs.push(atMs);
    if (text) generation.growth.push({ length: generation.text.length, atMs });
  }
  return part;
}

function readStream(generation: Generation, dialect: Dialect, reply: Reply): Reading | undefined {
  let atMs = 0;
  let closedMs: number | undefined;
  let done = false;
  let answered = false;
  let garbled = false;
  const parser = createParser({
    onEvent({ event, data }) {
      if (data.trim() === '[DONE]') [done, closedMs] = [true, closedMs ?? atMs];
      if (done) return;
      const json = parseJson(data);
      if (event === 'error') generation.error ??= { json: dialect.errorIn(json) ?? json ?? data, atMs };
      if (json === undefined) {
        garbled ||= data.trim() !== '' && (!event || dialect.events.test(event));
        return;
      }
      const part = absorb(generation, dialect, json, atMs);
      if (part) answered = true;
      if (part?.last) closedMs ??= atMs;
    },
  });
  const decoder = new TextDecoder();
  for (const piece of reply.pieces) {
    atMs = piece.atMs;
    parser.feed(decoder.decode(piece.bytes, { stream: true }));
  }
  // Some servers leave out the blank line after their last event.
  parser.feed('\n\n');
  generation.firstTokenMs = generation.tokensAtMs[0];
  generation.endMs = generation.error?.atMs ?? closedMs ?? atMs;
  if (generation.error) return failed('an error event in the stream');
  if (answered && closedMs === undefined && !generation.finishReason) return failed('the stream ended early');
  if (garbled) return unreadable('an event is not JSON');
  return answered ? undefined : unreadable(`no ${dialect.needs} in the stream`);
}

function readWhole(generation: Generation, dialect: Dialect, reply: Reply): Reading | undefined {
  const json = parseJson(reply.text);
  if (json === undefined) return unreadable('the reply is not JSON');
  if (absorb(generation, dialect, json, reply.lastByteMs)) return undefined;
  return generation.error ? failed(`an error object under HTTP ${reply.status}`) : unreadable(`no ${dialect.needs}[0]`);
}

export function readGeneration(reply: Reply, dialect: Dialect = CHAT): Generation {
  const streamed = /event-stream/i.test(reply.header('content-type') ?? '');
  const generation: Generation = {
    status: reply.status,
    streamed,
    events: [],
    text: '',
    reasoning: '',
    toolCalls: [],
    refusal: '',
    otherTokens: false,
    usage: {},
    tokensAtMs: [],
    growth: [],
  };
  generation.problem = (streamed ? readStream : readWhole)(generation, dialect, reply);
  if (reply.status < 200 || reply.status > 299) {
    generation.problem = failed(`HTTP ${reply.status}`);
    generation.error ??= { json: parseJson(reply.text) ?? reply.text, atMs: reply.lastByteMs };
  } else if (generation.finishReason === 'abort' || generation.finishReason === 'error') {
    // vLLM and SGLang end a request that the engine dropped like any other, but for this reason.
    generation.problem ??= failed('the server gave up on the request');
  }
  return generation;
}

/** When a stream's text reached `length`. */
export function timeOfText({ growth }: Generation, length: number): number | undefined {
  return growth.find((step) => step.length >= length)?.atMs;
}

/** How a stream flowed after its first token. The wait for its end is a pause too: the reader cannot tell them apart. */
export function paceOf({ tokensAtMs, endMs = 0 }: Generation): Pick<Reading, 'longestGapMs' | 'tokenMs'> {
  const [firstMs, lastMs] = [tokensAtMs[0], tokensAtMs.at(-1)];
  if (firstMs === undefined || lastMs === undefined) return {};
  return {
    longestGapMs: tokensAtMs.reduce((most, atMs, index) => Math.max(most, (tokensAtMs[index + 1] ?? endMs) - atMs), 0),
    tokenMs: tokensAtMs.length > 1 ? (lastMs - firstMs) / (tokensAtMs.length - 1) : undefined,
  };
}
