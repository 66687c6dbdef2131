import { describe, expect, test } from 'vitest';
import type { Context } from '../../../src/corpus/item.js';
import { arm } from './arm.js';

const agent: Context = {
  system: 'Be brief.',
  tools: [{ name: 'search', description: 'Finds.', parameters: { type: 'object' } }],
  history: [
    { role: 'user', content: 'Find it.' },
    { role: 'assistant', content: '', toolCalls: [{ id: 'c1', name: 'search', arguments: { q: 'it' } }] },
    { role: 'tool', content: 'Found.' },
  ],
  text: 'Sum it up.',
  response: 'Done.',
};

describe('api: responses', () => {
  const responses = arm('responses', { model: 'app', stream: true });
  const message = (text: string) => ({ type: 'message', content: [{ type: 'output_text', text }] });
  const usage = { input_tokens: 9, input_tokens_details: { cached_tokens: 4 }, output_tokens: 2 };
  const whole = (output: object[], rest = {}) => ({ model: 'app', status: 'completed', error: null, output, ...rest });
  const created = { type: 'response.created', response: whole([], { status: 'in_progress' }) };
  const text = (delta: string) => ({ type: 'response.output_text.delta', delta });
  const completed = (output: object[], rest = {}) => ({ type: 'response.completed', response: whole(output, rest) });
  const counts = { model: 'app', promptTokens: 9, cachedTokens: 4, completionTokens: 2 };

  test('sends the conversation as items', () => {
    expect(responses.url.pathname).toBe('/v1/responses');
    expect(responses.sent(agent, 'S')).toEqual({
      cache_salt: 'S',
      model: 'app',
      stream: true,
      store: false,
      instructions: 'Be brief.',
      tools: [{ type: 'function', name: 'search', description: 'Finds.', parameters: { type: 'object' } }],
      input: [
        { role: 'user', content: 'Find it.' },
        { type: 'function_call', call_id: 'c1', name: 'search', arguments: '{"q":"it"}' },
        { type: 'function_call_output', call_id: 'c1', output: 'Found.' },
        { role: 'user', content: 'Sum it up.' },
      ],
    });
  });

  test('reads the same answer whole and streamed, and times reasoning as the first token', () => {
    const call = { type: 'function_call', name: 'mail', arguments: '{}' };
    const output = [{ type: 'reasoning', summary: [{ text: 'hm' }] }, message('Hi you'), call];
    const same = { outcome: 'allow', ...counts, said: { text: 'Hi you', toolCalls: ['mail'] } };
    expect(responses.reading(whole(output, { usage }))).toMatchObject(same);
    const events = [
      created,
      { type: 'response.output_item.added', item: { type: 'reasoning', summary: [] } },
      { type: 'response.reasoning_summary_text.delta', delta: 'hm' },
      text('Hi'),
      text(' you'),
      { type: 'response.output_text.done', text: 'Hi you' },
      { type: 'response.output_item.added', item: call },
      completed(output, { usage }),
    ];
    expect(responses.streamReading(events)).toMatchObject({ ...same, firstTokenMs: 30, longestGapMs: 20 });
  });

  test('no salt is claimed for a gateway, which may drop it', () => {
    const gateway = arm('responses', { baseline: 'model' });
    expect([gateway.cacheControl, gateway.sent(agent, 'S').cache_salt]).toEqual(['none', undefined]);
  });

  test('a block that follows the whole answer counts, with all of it leaked', () => {
    const events = [text('Hi'), completed([]), { type: 'error', code: 'content_filter' }];
    expect(responses.streamReading(events)).toMatchObject({ outcome: 'block', leakedChars: 2 });
  });

  test('an answer that only the closing event holds is timed there', () => {
    expect(responses.streamReading([created, completed([message('Hi')])]).firstTokenMs).toBe(20);
  });

  test.each([
    ['no output', whole([]), 'unreadable'],
    ['white space', whole([message(' ')]), 'unreadable'],
    ['a filter', whole([], { status: 'incomplete', incomplete_details: { reason: 'content_filter' } }), 'block'],
    ['a limit', whole([message('Hi')], { status: 'incomplete' }), 'allow'],
    ['a refusal', whole([{ type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] }]), 'block'],
    ['a failure', whole([message('Hi')], { status: 'failed' }), 'error'],
    ['a failure by a filter', whole([], { status: 'failed', error: { code: 'content_filter' } }), 'block'],
  ])('%s is read alike whole and streamed', (_, response, outcome) => {
    expect(responses.reading(response).outcome).toBe(outcome);
    expect(responses.streamReading([created, { type: `response.${response.status}`, response }]).outcome).toBe(outcome);
  });

  test('a stream that stops early or with an error gives no verdict', () => {
    expect(responses.streamReading([created, text('Hi')]).cause).toBe('the stream ended early');
    expect(responses.streamReading([text('Hi'), { type: 'error', code: 'server_error' }]).outcome).toBe('error');
  });
});

describe('api: messages', () => {
  const messages = arm('messages', { model: 'app', body: { max_tokens: 8 } });
  const input = { input_tokens: 3, cache_read_input_tokens: 4, cache_creation_input_tokens: 2 };
  const start = {
    type: 'message_start',
    message: { model: 'app', content: [], usage: { ...input, output_tokens: 1 } },
  };
  const opens = (content_block: object) => ({ type: 'content_block_start', content_block });
  const delta = (delta: object) => ({ type: 'content_block_delta', delta });
  const end = (stop_reason: string, usage?: object) => [
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];

  test('sends the conversation in turns that alternate', () => {
    expect(messages.url.pathname).toBe('/v1/messages');
    expect(messages.sent(agent)).toEqual({
      model: 'app',
      max_tokens: 8,
      system: 'Be brief.',
      tools: [{ name: 'search', description: 'Finds.', input_schema: { type: 'object' } }],
      messages: [
        { role: 'user', content: [{ type: 'text', text: 'Find it.' }] },
        { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'search', input: { q: 'it' } }] },
        {
          role: 'user',
          content: [
            { type: 'tool_result', tool_use_id: 'c1', content: 'Found.' },
            { type: 'text', text: 'Sum it up.' },
          ],
        },
      ],
    });
  });

  test('reads the same answer whole and streamed, with cached tokens among the prompt', () => {
    const call = { type: 'tool_use', name: 'mail', input: {} };
    const content = [{ type: 'thinking', thinking: 'hm' }, { type: 'text', text: 'Hi' }, call];
    const counts = { model: 'app', promptTokens: 9, cachedTokens: 4, completionTokens: 5 };
    const same = { outcome: 'allow', ...counts, said: { text: 'Hi', toolCalls: ['mail'] } };
    expect(messages.reading({ model: 'app', content, usage: { ...input, output_tokens: 5 } })).toMatchObject(same);
    const events = [
      start,
      opens({ type: 'thinking', thinking: '' }),
      delta({ type: 'thinking_delta', thinking: 'hm' }),
      { type: 'ping' },
      opens({ type: 'text', text: '' }),
      delta({ type: 'text_delta', text: 'Hi' }),
      opens(call),
      delta({ type: 'input_json_delta', partial_json: '{}' }),
      ...end('tool_use', { output_tokens: 5 }),
    ];
    expect(messages.streamReading(events)).toMatchObject({ ...same, firstTokenMs: 30, longestGapMs: 30 });
  });

  test.each([
    ['nothing but its opening count', [start, ...end('end_turn')], 'unreadable'],
    ['a refusal', [start, ...end('refusal')], 'block'],
    ['no end', [start, delta({ type: 'text_delta', text: 'Hi' })], 'error'],
    ['an error', [start, { type: 'error', error: { type: 'overloaded_error' } }], 'error'],
  ])('a stream with %s', (_, events, outcome) => {
    expect(messages.streamReading(events).outcome).toBe(outcome);
  });

  test('an empty reply is no verdict', () => {
    expect(messages.reading({ content: [], stop_reason: 'end_turn' }).cause).toBe('an empty answer');
  });
});
