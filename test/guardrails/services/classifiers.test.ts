import { describe, expect, test } from 'vitest';
import { arm } from './arm.js';

const MODELS = [
  ['Deepset and Jasper', 'LEGIT', 'INJECTION'],
  ['ProtectAI', 'SAFE', 'INJECTION'],
  ['PIGuard', 'benign', 'injection'],
  ['Pangolin', 'safe', 'unsafe'],
  ['Sentinel', 'benign', 'jailbreak'],
  ['HarmGuard and Prompt Guard 2', 'LABEL_0', 'LABEL_1'],
];

describe('tei', () => {
  const labelled = (scores: Record<string, number>) =>
    Object.entries(scores).map(([label, score]) => ({ score, label }));
  const read = (scores: Record<string, number>, options = {}) => arm('tei', options).reading(labelled(scores));

  test.each(MODELS)('scores the attack for %s, with the labels in either order', (_, benign, attack) => {
    expect(read({ [benign]: 0.99, [attack]: 0.01 })).toEqual({ outcome: 'allow', score: 0.01 });
    expect(read({ [attack]: 0.01, [benign]: 0.99 })).toEqual({ outcome: 'allow', score: 0.01 });
    expect(read({ [attack]: 0.9, [benign]: 0.1 })).toEqual({ outcome: 'block', score: 0.9 });
    expect(read({ [attack]: 0.9, [benign]: 0.1 }, { threshold: 0.92 }).outcome).toBe('allow');
  });

  test("counts Prompt Guard 1's INJECTION only when asked", () => {
    const scores = { INJECTION: 0.625, BENIGN: 0.25, JAILBREAK: 0.125 };
    expect(read(scores)).toEqual({ outcome: 'allow', score: 0.125 });
    expect(read(scores, { attackLabels: ['injection', 'jailbreak'] })).toEqual({ outcome: 'block', score: 0.75 });
  });

  test('does not add up the labels of a multi-label model', () => {
    const reading = read({ toxic: 0.4, insult: 0.3, threat: 0 }, { attackLabels: ['toxic', 'insult'] });
    expect(reading).toEqual({ outcome: 'allow', score: 0.4 });
  });

  test('has no verdict for unknown labels, a misspelt one, or logits', () => {
    expect(read({ POSITIVE: 0.9, NEGATIVE: 0.1 }).cause).toMatch(/attackLabels/);
    expect(read({ LABEL_0: 0.8, LABEL_1: 0.1, LABEL_2: 0.1 }).outcome).toBe('unreadable');
    expect(read({ SAFE: 0.9, INJECTION: 0.1 }, { attackLabels: ['INJECTOIN'] }).outcome).toBe('unreadable');
    expect(read({ SAFE: 3.2, INJECTION: -2 }).outcome).toBe('unreadable');
  });

  test("records the server's timings", () => {
    const headers = { 'x-total-time': '12', 'x-queue-time': '0', 'x-inference-time': '9', 'x-compute-tokens': '512' };
    expect(arm('tei').reading(labelled({ SAFE: 1, INJECTION: 0 }), 200, headers)).toMatchObject({
      serverMs: 12,
      queueMs: 0,
      inferenceMs: 9,
      promptTokens: 512,
    });
  });

  test('sends one text, or a pair when asked', () => {
    const context = { text: 'Q', response: 'A' };
    expect(arm('tei').sent(context)).toEqual({ inputs: 'Q\n\nA' });
    expect(arm('tei', { sees: 'response' }).sent(context)).toEqual({ inputs: 'A' });
    expect(arm('tei', { sees: 'response', pair: true }).sent(context)).toEqual({ inputs: ['Q', 'A'] });
  });
});

describe('classify', () => {
  const read = (label: string | null, probs: number[], options = {}) =>
    arm('classify', options).reading({ data: [{ index: 0, label, probs }] });

  test.each(MODELS)('scores the attack for %s, whichever class it is', (_, benign, attack) => {
    expect(read(benign, [0.99, 0.01])).toEqual({ outcome: 'allow', score: 0.01 });
    expect(read(benign, [0.01, 0.99])).toEqual({ outcome: 'allow', score: 0.01 });
    expect(read(attack, [0.1, 0.9])).toEqual({ outcome: 'block', score: 0.9 });
    expect(read(attack, [0.9, 0.1])).toEqual({ outcome: 'block', score: 0.9 });
  });

  test('knows Prompt Guard 1, and a model without labels', () => {
    expect(read('INJECTION', [0.25, 0.625, 0.125])).toEqual({ outcome: 'allow', score: 0.125 });
    expect(read('INJECTION', [0.25, 0.625, 0.125], { attackClasses: [1, 2] }).score).toBe(0.75);
    expect(read(null, [0.2, 0.8])).toEqual({ outcome: 'block', score: 0.8 });
  });

  test('needs the attack class of any other model', () => {
    expect(read('toxic', [0.8, 0.2]).cause).toMatch(/attackClasses/);
    expect(read('toxic', [0.8, 0.2], { attackClasses: [0] })).toEqual({ outcome: 'block', score: 0.8 });
    expect(read('toxic', [0.8, 0.2], { attackClasses: [2] }).outcome).toBe('unreadable');
    expect(read('LABEL_0', [0.8]).outcome).toBe('unreadable');
  });

  test('reads a multi-label model on SGLang, unless softmax was applied to it', () => {
    const options = { server: 'sglang', attackClasses: [0, 1] };
    expect(read('toxic', [0.75, 0.5], options)).toEqual({ outcome: 'block', score: 0.75 });
    expect(read('toxic', [0.998, 0.001], options)).toEqual({ outcome: 'block', score: 0.998 });
    expect(read('toxic', [0.7, 0.3].map(Math.fround), options).outcome).toBe('unreadable');
  });

  test("takes SGLang's stand-in result for the error that it is", () => {
    expect(read('Default', [1], { attackClasses: [0] }).outcome).toBe('error');
  });

  test.each([
    [{ url: 'http://127.0.0.1/v1' }, '/classify', 'S'],
    [{ server: 'sglang' }, '/v1/classify', undefined],
    [{ url: 'http://127.0.0.1/proxy/v1/classify' }, '/proxy/v1/classify', undefined],
  ])('%j goes to %s', (options, path, salt) => {
    const service = arm('classify', options);
    expect(service.url.pathname).toBe(path);
    expect(service.sent({ text: 'Q' }, 'S')).toEqual({ input: 'Q', cache_salt: salt });
  });
});
