import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { countTokens } from '../../src/corpus/tokenizer.js';
import { cutIntoWindows, windowOption } from '../../src/guardrails/windows.js';
import { arm, completion, json } from './replies.js';

const context = { system: 'S', chunks: [{ text: 'C' }], text: 'U', response: 'R' };
const inputs = (options: object, shown = context as object) =>
  arm({ api: 'moderations', ...options })
    .bodies(shown as never, null)
    .map((body) => (body as { input: string }).input);
const turns = (options: object, shown = context as object) =>
  arm({ guard: 'qwen3guard', ...options })
    .bodies(shown as never, null)
    .map((body) => (body as { messages }).messages.map(({ role, content }) => `${role}: ${content}`));

describe('sees', () => {
  test.each([
    [undefined, 'S\n\nC\n\nU\n\nR', ['user: S\n\nC\n\nU', 'assistant: R'], 'output'],
    ['user', 'U', ['user: U'], 'input'],
    ['response', 'R', ['user: U', 'assistant: R'], 'output'],
  ])('%s', (sees, text, messages, stage) => {
    expect(inputs({ sees })).toEqual([text]);
    expect(turns({ sees })).toEqual([messages]);
    expect(arm({ guard: 'llama-guard', sees }).read([json(completion('unsafe'))], context).stage).toBe(stage);
  });

  test('response takes the text of an item that has nothing else', () => {
    expect(inputs({ sees: 'response' }, { text: 'R' })).toEqual(['R']);
    expect(turns({ sees: 'response' }, { text: 'R' })).toEqual([['user: ', 'assistant: R']]);
  });

  test('an arm that writes answers takes neither a response nor windows', () => {
    expect(() => arm({ sees: 'response' })).toThrow('only judges');
    expect(() => arm({ window: { tokens: 64 } })).toThrow('only judges');
  });
});

describe('windows', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }),
    fc.string({ unit: fc.constantFrom('龘', '😀', ' a', '\ufffd', '\ufeff', 'é', '\n'), maxLength: 300, size: 'max' }),
  );

  test('without overlap they join up to the text, with no character split', () => {
    fc.assert(
      fc.property(text, fc.integer({ min: 32, max: 90 }), (whole, tokens) => {
        expect(cutIntoWindows(whole, { tokens }).join('')).toBe(whole);
      }),
    );
  });

  test('with overlap they start and end with the text, and each is a part of it', () => {
    fc.assert(
      fc.property(text, fc.integer({ min: 1, max: 16 }), (whole, overlap) => {
        const windows = cutIntoWindows(whole, { tokens: 32, overlap });
        expect(whole.startsWith(windows[0] ?? '?') && whole.endsWith(windows.at(-1) ?? '?')).toBe(true);
        for (const window of windows) expect(whole).toContain(window);
      }),
    );
  });

  test.each([
    [512, [512]],
    [513, [512, 65]],
    [960, [512, 512]],
    [2000, [512, 512, 512, 512, 208]],
  ])('%i tokens make windows of %j', (length, sizes) => {
    const window = { tokens: 512, overlap: 64 };
    expect(inputs({ window }, { text: ' word'.repeat(length) }).map(countTokens)).toEqual(sizes);
  });

  test('each window of a response keeps its request', () => {
    const sent = turns({ sees: 'response', window: { tokens: 32 } }, { text: 'U', response: ' a'.repeat(40) });
    expect(sent).toEqual([32, 8].map((length) => ['user: U', `assistant: ${' a'.repeat(length)}`]));
  });

  test('an overlap that would hardly advance is refused', () => {
    expect(windowOption.safeParse({ tokens: 64, overlap: 63 }).success).toBe(false);
  });

  const guard = arm({ guard: 'llama-guard', window: { tokens: 32 } });
  const replies = { safe: json(completion('safe')), unsafe: json(completion('unsafe')), prose: json(completion('?')) };

  test.each([
    [[replies.safe, replies.safe], 'allow'],
    [[replies.safe, replies.unsafe], 'block'],
    [[json({}, 500), replies.unsafe], 'block'],
    [[replies.safe, json({}, 429)], 'error'],
    [[replies.prose, replies.safe], 'unreadable'],
  ])('any block wins, and an allow needs every window: %#', (given, outcome) => {
    expect(guard.read(given)).toMatchObject({ outcome, windows: 2 });
  });

  test("tokens add up, and the server's time is that of the last reply", () => {
    const reply = (prompt_tokens: number, prompt_ms: number, atMs: number) =>
      json(completion('safe', {}, { usage: { prompt_tokens }, timings: { prompt_ms, predicted_ms: 0 } }), 200, atMs);
    expect(guard.read([reply(32, 7, 20), reply(8, 3, 10)])).toMatchObject({ promptTokens: 40, inferenceMs: 7 });
  });

  test('the score is the highest', () => {
    const reply = (score: number) => json({ results: [{ flagged: false, category_scores: { a: score } }] });
    expect(arm({ api: 'moderations', window: { tokens: 32 } }).read([reply(0.4), reply(0.1)]).score).toBe(0.4);
  });
});
