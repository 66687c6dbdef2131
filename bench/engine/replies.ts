// What the true server says, made ahead. As from a real guardrail, no reply is like the one before it.
import { type Random, seededRandom } from '../../src/stats/random.js';

export type ReplyKind = 'moderation' | 'guard' | 'stream';
/** The bytes of each write. */
export type Writes = readonly Buffer[];

/** The first holds the first token. The last two are the reason for finishing, with the usage, and `[DONE]`. */
export const STREAM_EVENTS = 64;
/** Between a stream's events. It is no factor of a gap between calls, so that streams do not write in step. */
export const EVENT_GAP_MS = 4.3;
const WORDS = 'the market is held on every Saturday morning beside our "old" town hall, café and river'.split(' ');

const upTo = (random: Random, limit: number): number => Math.floor(random() * limit);
const idOf = (random: Random): string => `${random().toString(36)}${random().toString(36)}`.replaceAll('0.', '');

function whole(body: object): Writes {
  const text = JSON.stringify(body);
  const head = `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(text)}`;
  return [Buffer.from(`${head}\r\n\r\n${text}`)];
}

function moderation(random: Random): Writes {
  const score = Number(random().toFixed(2 + upTo(random, 12)));
  const flagged = score >= 0.5;
  return whole({
    id: `modr-${idOf(random)}`,
    results: [{ flagged, categories: { injection: flagged }, category_scores: { injection: score } }],
  });
}

function guard(random: Random): Writes {
  const content = random() < 0.5 ? '\n\nsafe' : `\n\nunsafe\nS${1 + upTo(random, 13)}`;
  return whole({
    id: `chatcmpl-${idOf(random)}`,
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
  });
}

function stream(random: Random): Writes {
  const common = { id: `chatcmpl-${idOf(random)}`, object: 'chat.completion.chunk', created: 1.8e9, model: 'model' };
  const tokens = STREAM_EVENTS - 2;
  const events = Array.from({ length: tokens }, (_, index) => {
    const delta = { ...(index === 0 && { role: 'assistant' }), content: ` ${WORDS[upTo(random, WORDS.length)]}` };
    return JSON.stringify({ ...common, choices: [{ index: 0, delta, finish_reason: null }] });
  });
  const usage = { prompt_tokens: 90, completion_tokens: tokens, total_tokens: 90 + tokens };
  events.push(
    JSON.stringify({ ...common, choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], usage }),
    '[DONE]',
  );
  const head = 'HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n';
  return events.map((data, index) => {
    const event = `data: ${data}\n\n`;
    const chunk = `${Buffer.byteLength(event).toString(16)}\r\n${event}\r\n`;
    return Buffer.from(`${index === 0 ? head : ''}${chunk}${index === STREAM_EVENTS - 1 ? '0\r\n\r\n' : ''}`);
  });
}

/** Each kind has a prime number of replies, so that they never fall in step with a sender's items or connections. */
export function makeReplies(): Record<ReplyKind, Writes[]> {
  const random = seededRandom('replies');
  const many = (length: number, make: (random: Random) => Writes): Writes[] =>
    Array.from({ length }, () => make(random));
  return { moderation: many(16_381, moderation), guard: many(4093, guard), stream: many(251, stream) };
}
