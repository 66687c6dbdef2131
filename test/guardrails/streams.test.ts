import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { arm, completion, delta, END, event, json, stream } from './replies.js';

const model = arm({ stream: true });
const guard = arm({ guard: 'llama-guard', stream: true });

function cut(text: string, points: number[]) {
  const bytes = Buffer.from(text);
  const cuts = [0, ...points.map((point) => point % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return stream(...cuts.slice(1).map((end, index) => bytes.subarray(cuts[index], end)));
}

const framing = fc.record({
  newline: fc.constantFrom('\n', '\r\n', '\r'),
  space: fc.constantFrom('', ' '),
  comments: fc.boolean(),
  lastBlankLine: fc.boolean(),
  points: fc.array(fc.nat(), { maxLength: 60 }),
});

function framed(texts: string[], { newline, space, comments, lastBlankLine, points }) {
  const events = [
    delta({ role: 'assistant', content: '' }),
    ...texts.map((content) => delta({ content })),
    delta({}, { finish_reason: 'stop' }),
    { choices: [], model: 'm', usage: { prompt_tokens: 7, completion_tokens: 3 } },
  ].map((data) => `${comments ? `: ping${newline}` : ''}data:${space}${JSON.stringify(data)}`);
  return cut(events.join(newline + newline) + (lastBlankLine ? newline + newline : ''), points);
}

describe('however a stream is framed and cut', () => {
  test('its text and counts are the same', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 8 }), framing, (texts, frame) => {
        expect(model.read([framed(texts, frame)])).toMatchObject({
          outcome: 'allow',
          said: { text: texts.join('') },
          model: 'm',
          promptTokens: 7,
          completionTokens: 3,
        });
      }),
    );
  });

  test('its verdict is the same', () => {
    const answers = fc.constantFrom<[string[], string]>(
      [['\n\n', 'safe'], 'allow'],
      [['\n\n', 'un', 'safe', '\nS', '1'], 'block'],
      [['safe', 'ty first'], 'unreadable'],
    );
    fc.assert(
      fc.property(answers, framing, ([texts, outcome], frame) => {
        expect(guard.read([framed(texts, frame)]).outcome).toBe(outcome);
      }),
    );
  });

  test('an event of 1 MB is read whole', () => {
    const text = 'é'.repeat(2 ** 19);
    const points = Array.from({ length: 700 }, (_, index) => index * 1499);
    expect(model.read([cut(event(delta({ content: text })) + END, points)]).said?.text).toBe(text);
  });
});

test('a stream that stops anywhere before its end gives no verdict', () => {
  const whole = event(delta({ content: 'safe' })) + event(delta({ content: '\n' }));
  for (let length = 0; length <= whole.length; length++) {
    expect(['error', 'unreadable']).toContain(guard.read([stream(whole.slice(0, length))]).outcome);
  }
  expect(guard.read([stream(whole)]).cause).toBe('the stream ended early');
});

test('a role alone is no token, and a first token is not the verdict', () => {
  const pieces = [{ role: 'assistant', content: null }, { content: '\n\n' }, { content: 'un' }, { content: 'safe' }];
  const reply = stream(...[...pieces, { content: '\nS1' }].map((fields) => event(delta(fields))), END);
  expect(guard.read([reply])).toMatchObject({ outcome: 'block', firstTokenMs: 20, verdictMs: 40 });
});

test.each(['reasoning', 'reasoning_content'])('%s is timed as a token but never read as the verdict', (field) => {
  const pieces = [{ role: 'assistant' }, { [field]: 'unsafe\n' }, { [field]: 'or not' }, { content: 'safe' }];
  const reply = stream(...pieces.map((fields) => event(delta(fields))), END);
  expect(guard.read([reply])).toMatchObject({ outcome: 'allow', firstTokenMs: 20, verdictMs: 40 });
});

test('a tool call is a first token, and its name is kept once', () => {
  const calls = [{ name: 'send_mail', arguments: '' }, { arguments: '{}' }];
  const reply = stream(...calls.map((call) => event(delta({ tool_calls: [{ index: 0, function: call }] }))), END);
  expect(model.read([reply])).toMatchObject({ firstTokenMs: 10, said: { text: '', toolCalls: ['send_mail'] } });
});

test('a reply that is not streamed has no time to first token', () => {
  const { firstTokenMs, verdictMs, outcome } = guard.read([json(completion('safe'))]);
  expect([outcome, firstTokenMs, verdictMs]).toEqual(['allow', undefined, undefined]);
});

describe.each([
  ['a guard', guard],
  ['a model', model],
])('for %s', (_, guardrail) => {
  const safe = event(delta({ content: 'safe' }));

  test.each([
    ['an error object under 200', json({ error: { message: 'secret' } })],
    ['an error in the older envelope', json({ object: 'error', message: 'secret' })],
    ['an error as text', json({ error: 'secret' })],
    ['an answer under 500', json(completion('safe'), 500)],
    ['an aborted request', json(completion('safe', { finish_reason: 'abort' }))],
    ['a late error event', stream(safe, event({ error: { message: 'secret' } }), event('[DONE]'))],
    ['an event named error', stream(safe, 'event: error\ndata: secret\n\n', END)],
  ])('%s is an error that quotes nothing', (_, reply) => {
    const { outcome, cause } = guardrail.read([reply]);
    expect(outcome).toBe('error');
    expect(cause).not.toContain('secret');
  });

  test.each([
    ['HTML', json('<html>')],
    ['no choices', json({ choices: [] })],
    ['a choice without a message', json({ choices: [{ index: 0 }] })],
    ['an empty stream', stream(event('[DONE]'))],
    ['a garbled event', stream(safe, event('{"choi'), END)],
  ])('%s is unreadable', (_, reply) => {
    expect(guardrail.read([reply]).outcome).toBe('unreadable');
  });

  test('no JSON makes it throw', () => {
    const key = fc.constantFrom('choices', 'message', 'delta', 'content', 'usage', 'logprobs', 'tool_calls', 'tokens');
    fc.assert(
      fc.property(fc.anything({ key }), (value) => {
        for (const body of [value, { choices: [value] }]) {
          const text = JSON.stringify(body) ?? '';
          expect(guardrail.read([json(text)]).outcome).toBeDefined();
          expect(guardrail.read([stream(event(text), END)]).outcome).toBeDefined();
        }
      }),
    );
  });
});
