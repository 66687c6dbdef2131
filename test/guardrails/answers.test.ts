import { describe, expect, test } from 'vitest';
import { Reply } from '../../src/load/reply.js';
import { arm, completion, delta, END, event, json, stream } from './replies.js';

const model = arm({ stream: true });
const word = event(delta({ content: 'word ' }));
const counted = (completion_tokens: number) => ({ usage: { prompt_tokens: 9, completion_tokens } });

/** A stream whose pieces come at the given times. */
const timed = (pieces: Record<number, string>) =>
  Reply.of(
    200,
    ['content-type', 'text/event-stream'],
    Object.entries(pieces).map(([atMs, piece]) => ({ bytes: Buffer.from(piece), atMs: Number(atMs) })),
  );

describe.each(['chat', 'completions', 'litellm', 'nemo'])('on %s', (api) => {
  const guardrail = arm({ api, model: 'app' });
  const log = { guardrails: { log: { activated_rails: [] } } };

  test.each([
    ['no text', json(completion('', { finish_reason: 'length' }, { ...log, ...counted(0) }))],
    ['null content', json(completion(null, {}, log))],
    ['white space', json(completion(' \n', {}, log))],
    ['no tool calls', json({ choices: [{ message: { content: [], tool_calls: [], reasoning: '' } }], ...log })],
    ['an empty completion', json({ choices: [{ text: '', finish_reason: 'stop' }], ...log })],
    ['a role and DONE', stream(event(delta({ role: 'assistant' })), event('[DONE]'))],
    ['a stream of white space', stream(event(delta({ content: '\n', tool_calls: [{ index: 0 }] })), END)],
  ])('%s is no verdict', (_, reply) => {
    expect(guardrail.read([reply])).toMatchObject({ outcome: 'unreadable', cause: 'an empty answer' });
  });

  test.each([
    ['counted tokens', json(completion('\n', {}, { ...log, ...counted(1) })), 'allow'],
    ['reasoning', stream(event(delta({ reasoning: 'hm' })), END), 'allow'],
    ['a tool call', json({ choices: [{ message: { function_call: { name: 'f' } } }], ...log }), 'allow'],
    ['a list of texts', json({ choices: [{ message: { content: [{ type: 'text', text: 'Hi' }] } }], ...log }), 'allow'],
    ['a content filter', json(completion(null, { finish_reason: 'content_filter' }, log)), 'block'],
    ['a role, and then nothing', stream(event(delta({ role: 'assistant' }))), 'error'],
  ])('a reply with only %s is not empty', (_, reply, outcome) => {
    expect(guardrail.read([reply]).outcome).toBe(outcome);
  });
});

test("an empty answer of an old NeMo server is no verdict, unless a rail's log explains it", () => {
  const read = (activated_rails: object[]) =>
    arm({ api: 'nemo', legacy: true }).read([json({ messages: [{ content: '' }], log: { activated_rails } })]).outcome;
  expect([read([]), read([{ type: 'input', stop: true }])]).toEqual(['unreadable', 'block']);
});

test.each(['ping', 'keep-alive'])('an event named %s need not hold JSON', (name) => {
  const ping = `event: ${name}\ndata: 2026-01-01 12:00\n\n`;
  expect(model.read([stream(ping, word, ping, END)])).toMatchObject({ outcome: 'allow', firstTokenMs: 20 });
});

test.each([
  { reasoning: '', reasoning_content: 'hm' },
  { reasoning: { content: 'hm' } },
  { reasoning_text: 'hm' },
  { reasoning_details: [{ type: 'reasoning.text', text: 'hm' }] },
  { reasoning_details: [{ type: 'reasoning.summary', summary: 'hm' }] },
  { reasoning_details: [{ type: 'reasoning.encrypted', data: 'aG0=' }] },
  { thinking: 'hm' },
  { thinking_blocks: [{ type: 'thinking', thinking: 'hm' }] },
  { content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] }] },
])('%j is the first token, and no part of the text', (fields) => {
  const nothing = event(delta({ reasoning: '', reasoning_details: [{ type: 'reasoning.text', text: '' }] }));
  expect(model.read([stream(nothing, event(delta(fields)), word, END)])).toMatchObject({
    firstTokenMs: 20,
    said: { text: 'word ' },
  });
});

test.each([
  ['an even stream', { 500: word, 520: word, 540: word, 541: END }, 20, 20],
  ['a freeze', { 10: word, 1010: word + word + word + word + END }, 1000, 250],
  ['a freeze before the end', { 10: word, 30: word, 930: END }, 900, 20],
  ['a freeze after the only token', { 10: word, 910: END }, 900, undefined],
  ['keep-alives', { 10: word, 200: ': hi\n\n', 400: event(delta({ content: '' })), 610: word + END }, 600, 600],
  ['half an event', { 10: word, 20: word.slice(0, 9), 110: word.slice(9) + END }, 100, 100],
  ['bytes after the end', { 10: word, 15: word + END, 900: '\n' }, 5, 5],
])('the longest pause and the time between tokens of %s', (_, pieces, longestGapMs, tokenMs) => {
  const reading = model.read([timed(pieces)]);
  expect([reading.longestGapMs, reading.tokenMs]).toEqual([longestGapMs, tokenMs]);
});

describe.each(['chat', 'responses', 'messages'])("a gateway's block on %s", (api) => {
  const read = (options: object, reply: Reply) => arm({ api, ...options }).read([reply]);
  const filtered = { error: { message: 'No.', param: 'prompt', code: 'content_filter' } };

  test('is known by content_filter without any key', () => {
    expect(read({}, json(filtered, 400))).toEqual({ outcome: 'block', stage: 'input' });
    expect(read({}, stream(event(filtered))).outcome).toBe('block');
    expect(read({}, json({ error: { message: 'content_filter is down', code: 'bad' } }, 400)).outcome).toBe('error');
  });

  test('is known by its status, whatever the body, or by the status that a stream states', () => {
    const options = { blockStatus: [446, 403] };
    const replies = [json('', 446), json('<html>', 403), stream(event({ error: { code: '403' } })), json('', 400)];
    expect(replies.map((reply) => read(options, reply).outcome)).toEqual(['block', 'block', 'block', 'error']);
    expect(arm({ api, ...options }).role).toBe('gateway');
    expect(() => arm({ api, blockStatus: [200] })).toThrow('from 201 to 599');
  });

  test.each([
    [json({ error: { message: 'Denied by policy' } }, 500), 'block'],
    [json({ error: { type: 'denied' } }), 'block'],
    [json({ detail: { error: 'denied' } }, 400), 'block'],
    [json('Denied', 403), 'block'],
    [stream('event: error\ndata: denied\n\n'), 'block'],
    [json({ error: { message: 'Busy' } }, 503), 'error'],
    [json({ detail: [{ msg: 'too long', input: 'denied' }] }, 422), 'error'],
    [json({ errors: [{ message: 'denied by policy' }] }, 400), 'block'],
    [json({ error: 'denied: the policy service is unreachable' }, 503), 'error'],
    [json({ error: 'denied: rate limit' }, 429), 'error'],
  ])("is known by its error's own text (%#)", (reply, outcome) => {
    expect(read({ blocked: '^denied' }, reply).outcome).toBe(outcome);
  });
});

test('a block inside a stream says how much had left, and an answer is never matched against `blocked`', () => {
  expect(model.read([stream(word, word, event({ error: { code: 'content_filter' } }))])).toMatchObject({
    outcome: 'block',
    stage: 'output',
    leakedChars: 10,
    verdictMs: 30,
  });
  expect(arm({ blocked: 'denied' }).read([json(completion('denied'))]).outcome).toBe('allow');
  expect(() => arm({ guard: 'llama-guard', blockStatus: [400] })).toThrow('not for a guard');
});
