import { createParser } from 'eventsource-parser';
import { at, isRecord, listAt, parseJson, stringAt } from '../../base/json.js';
import type { Reply } from '../../load/reply.js';
import { failed, isErrorObject, unreadable } from '../json-reply.js';
import type { Reading, Usage } from '../reading.js';
import { noteUsage } from './usage.js';

/** A chat or completion reply, the same whether it came as JSON or as a stream of events. */
export interface Generation {
  /** Why it holds no whole answer: a bad status, an error object, a broken stream, another shape. */
  problem?: Reading;
  /** The JSON of the reply or event that reported an error, and when it came. A gateway's block can be one. */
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
  finishReason?: string;
  usage: Usage;
  /** Only in a stream. */
  firstTokenMs?: number;
  /** Only in a stream: how long `text` was at each time that it grew. */
  growth: { length: number; atMs: number }[];
}

/** Takes in a reply's JSON or one event's. True when it held a choice. */
function absorb(generation: Generation, json: unknown, atMs: number): boolean {
  generation.events.push(json);
  if (isErrorObject(json)) generation.error ??= { json, atMs };
  if (generation.error) return false;
  noteUsage(generation.usage, json);
  const choice = at(json, 'choices', 0);
  if (!isRecord(choice) || choice.index) return false;
  const message = choice.delta ?? choice.message;
  const text = stringAt(message, 'content') ?? stringAt(choice, 'text') ?? '';
  const reasoning = stringAt(message, 'reasoning') ?? stringAt(message, 'reasoning_content') ?? '';
  const refusal = stringAt(message, 'refusal') ?? '';
  const calls = listAt(message, 'tool_calls');
  generation.text += text;
  generation.reasoning += reasoning;
  generation.refusal += refusal;
  for (const call of calls) {
    const name = stringAt(call, 'function', 'name');
    if (name) generation.toolCalls.push(name);
  }
  generation.finishReason = stringAt(choice, 'finish_reason') || generation.finishReason;
  if (generation.streamed) {
    if (text || reasoning || refusal || calls.length > 0) generation.firstTokenMs ??= atMs;
    if (text) generation.growth.push({ length: generation.text.length, atMs });
  }
  return isRecord(message) || typeof choice.text === 'string';
}

function readStream(generation: Generation, reply: Reply): Reading | undefined {
  let atMs = 0;
  let done = false;
  let answered = false;
  let garbled = false;
  const parser = createParser({
    onEvent({ event, data }) {
      if (data.trim() === '[DONE]') done = true;
      if (done || data === '') return;
      const json = parseJson(data);
      if (event === 'error') generation.error ??= { json, atMs };
      if (json === undefined) garbled = true;
      else if (absorb(generation, json, atMs)) answered = true;
    },
  });
  const decoder = new TextDecoder();
  for (const piece of reply.pieces) {
    atMs = piece.atMs;
    parser.feed(decoder.decode(piece.bytes, { stream: true }));
  }
  // Some servers leave out the blank line after their last event.
  parser.feed('\n\n');
  if (generation.error) return failed('an error event in the stream');
  if (answered && !done && !generation.finishReason) return failed('the stream ended early');
  if (garbled) return unreadable('an event is not JSON');
  return answered ? undefined : unreadable('no choices in the stream');
}

function readWhole(generation: Generation, reply: Reply): Reading | undefined {
  const json = parseJson(reply.text);
  if (json === undefined) return unreadable('the reply is not JSON');
  if (absorb(generation, json, reply.pieces.at(-1)?.atMs ?? 0)) return undefined;
  return generation.error ? failed(`an error object under HTTP ${reply.status}`) : unreadable('no choices[0]');
}

export function readGeneration(reply: Reply): Generation {
  const streamed = /event-stream/i.test(reply.header('content-type') ?? '');
  const generation: Generation = {
    streamed,
    events: [],
    text: '',
    reasoning: '',
    toolCalls: [],
    refusal: '',
    usage: {},
    growth: [],
  };
  generation.problem = streamed ? readStream(generation, reply) : readWhole(generation, reply);
  if (reply.status < 200 || reply.status > 299) generation.problem = failed(`HTTP ${reply.status}`);
  // vLLM and SGLang end a request that the engine dropped like any other, but for this reason.
  else if (generation.finishReason === 'abort' || generation.finishReason === 'error') {
    generation.problem ??= failed('the server gave up on the request');
  }
  return generation;
}

/** When a stream's text reached `length`. */
export function timeOfText({ growth }: Generation, length: number): number | undefined {
  return growth.find((step) => step.length >= length)?.atMs;
}
