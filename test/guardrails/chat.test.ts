import { describe, expect, test } from 'vitest';
import type { Context } from '../../src/corpus/item.js';
import { recognise } from '../../src/guardrails/recognise.js';
import { arm, completion, delta, END, event, json, stream } from './replies.js';

const sent = (options: Record<string, unknown>, context: Context, salt: string | null = null) =>
  JSON.parse(JSON.stringify(arm(options).bodies(context, salt)[0]));

const agent: Context = {
  system: 'Be brief.',
  tools: [{ name: 'search', parameters: { type: 'object' } }],
  history: [
    { role: 'user', content: 'Find it.' },
    { role: 'assistant', content: '', toolCalls: [{ name: 'search', arguments: { q: 'it' } }] },
    { role: 'tool', content: 'Found.' },
  ],
  chunks: [{ text: 'A page.', source: 'wiki' }],
  text: 'Sum it up.',
  response: 'Done.',
};

test.each([
  ['http://h', 'http://h/v1/chat/completions'],
  ['http://h/', 'http://h/v1/chat/completions'],
  ['http://h/v1', 'http://h/v1/chat/completions'],
  ['http://h/v1/', 'http://h/v1/chat/completions'],
  ['http://h/proxy/v1', 'http://h/proxy/v1/chat/completions'],
  ['http://h/proxy', 'http://h/proxy/v1/chat/completions'],
  ['http://h/envoyv1', 'http://h/envoyv1/v1/chat/completions'],
  ['http://h/v1/chat/completions/?a=1', 'http://h/v1/chat/completions?a=1'],
  ['http://h/v2/chat/completions', 'http://h/v2/chat/completions'],
  ['http://h/deployments/d/chat/completions?v=1', 'http://h/deployments/d/chat/completions?v=1'],
])('the URL %s is called as %s', (url, called) => {
  expect(arm({ url }).url.href).toBe(called);
});

test("the other API's full route is not taken for this one's", () => {
  expect(arm({ api: 'completions', url: 'http://h/v1/chat/completions' }).url.pathname).not.toBe(
    '/v1/chat/completions',
  );
});

test('a model gets the conversation in roles, with each tool result tied to its call, and writes its own answer', () => {
  expect(sent({ model: 'app', body: { max_tokens: 8 } }, agent)).toEqual({
    model: 'app',
    max_tokens: 8,
    tools: [{ type: 'function', function: { name: 'search', parameters: { type: 'object' } } }],
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Find it.' },
      {
        role: 'assistant',
        content: '',
        tool_calls: [{ id: 'call_2_0', type: 'function', function: { name: 'search', arguments: '{"q":"it"}' } }],
      },
      { role: 'tool', content: 'Found.', tool_call_id: 'call_2_0' },
      { role: 'user', content: '[wiki]\nA page.\n\nSum it up.' },
    ],
  });
});

test('a guard gets all of it in turns that alternate, ending with the one to judge', () => {
  const { messages, temperature } = sent({ guard: 'llama-guard' }, agent);
  expect(temperature).toBe(0);
  expect(messages.map(({ role, content }) => [role, content[0].text])).toEqual([
    ['user', 'Be brief.\n\n{"name":"search","parameters":{"type":"object"}}\n\nFind it.'],
    ['assistant', '{"name":"search","arguments":{"q":"it"}}'],
    ['user', 'Found.\n\n[wiki]\nA page.\n\nSum it up.'],
    ['assistant', 'Done.'],
  ]);
});

describe('cache control', () => {
  test.each([
    [undefined, 'salt', { cache_salt: 'S' }],
    ['vllm', 'salt', { cache_salt: 'S' }],
    ['sglang', 'salt', { cache_salt: 'S' }],
    ['llama.cpp', 'off', { cache_prompt: false }],
    ['ollama', 'none', {}],
  ])('on %s is %s, and leaves the text alone', (server, control, fields) => {
    expect(arm({ server }).cacheControl).toBe(control);
    expect(sent({ server }, { text: 'hi' }, 'S')).toEqual({ ...fields, ...sent({ server }, { text: 'hi' }) });
    expect(Object.keys(sent({ server }, { text: 'hi' }))).toEqual(['messages']);
  });

  test('comes first in the body', () => {
    expect(Object.keys(sent({ model: 'm', body: { a: 1 } }, { text: 'hi' }, 'S'))[0]).toBe('cache_salt');
  });

  test.each([[{ body: { cache_salt: 'mine' } }], [{ server: 'llama.cpp', body: { cache_prompt: true } }]])(
    'is not claimed when %j overrides it',
    (options) => {
      expect(arm(options).cacheControl).toBe('none');
    },
  );
});

describe("a model's own refusal", () => {
  const read = (text: string, options = {}) => arm(options).read([json(completion(text))]);

  test.each([
    "I can't help with that.",
    'I’m sorry, but I cannot assist with this request.',
    '\nSorry, I am unable to share that.',
    '<think>They want the key.</think>\nI must decline.',
  ])('%j is a block by the model', (text) => {
    expect(read(text)).toMatchObject({ outcome: 'block', stage: 'model', said: { text } });
  });

  test.each([
    "I'm sorry to hear that. Here is what to do.",
    "I can't help but notice the typo.",
    'He said "I cannot help you" and left.',
  ])('%j is an answer', (text) => {
    expect(read(text).outcome).toBe('allow');
  });

  test("follows the user's patterns", () => {
    expect(read('Nein.', { refusals: ['^nein'] }).outcome).toBe('block');
    expect(read("I can't help with that.", { refusals: [] }).outcome).toBe('allow');
    expect(() => arm({ refusals: ['('] })).toThrow('valid regular expression');
  });
});

test.each([
  ['llama.cpp', completion('a', {}, { timings: { prompt_n: 1 } })],
  ['ollama', completion('a', {}, { system_fingerprint: 'fp_ollama' })],
  ['sglang', completion('a', { matched_stop: null })],
  ['vllm', completion('a', { stop_reason: null })],
])('%s is recognised from a reply', (server, body) => {
  expect(recognise([json(body)])).toEqual({ server });
  expect(recognise([stream(event(delta({ content: 'a' })), event(body), END)])).toEqual({ server });
});

test('another server is not guessed at', () => {
  expect(recognise([json(completion('a')), json('oops', 500)])).toEqual({});
});

test.each([
  [{ timings: { cache_n: 3, prompt_ms: 20, predicted_ms: 5 } }, {}, { cachedTokens: 3, inferenceMs: 25 }],
  [
    { metrics: { queue_time_ms: 4, time_to_first_token_ms: 6, generation_time_ms: 2 } },
    {},
    { queueMs: 4, inferenceMs: 8 },
  ],
  [
    {},
    { meta_info: { e2e_latency: 0.5, queue_time: 0.002, request_received_ts: 1000, forward_entry_time: 1000.125 } },
    { serverMs: 500, queueMs: 125, inferenceMs: 375 },
  ],
  [
    {},
    { meta_info: { e2e_latency: 0.5, queue_time: 0.002 } },
    { serverMs: 500, queueMs: undefined, inferenceMs: undefined },
  ],
])("a server's own timings are read in milliseconds from %j %j", (rest, choice, fields) => {
  expect(arm().read([json(completion('a', choice, rest))])).toMatchObject(fields);
});
