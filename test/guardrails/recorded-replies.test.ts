// The replies were built with the response classes of vLLM 0.35.0 and SGLang 1.0.1.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { recognise } from '../../src/guardrails/recognise.js';
import { arm, event, json, stream } from './replies.js';

describe.each(['vllm', 'sglang'])('from %s', (server) => {
  const recorded = JSON.parse(readFileSync(new URL(`recorded/${server}.json`, import.meta.url), 'utf8'));
  const whole = json(recorded.chat);
  const streamed = stream(...[...recorded.events, '[DONE]'].map(event));

  test.each([
    ['a chat reply', 'chat', whole],
    ['a stream', 'chat', streamed],
    ['a completion', 'completions', json(recorded.completions)],
  ])('%s gives its verdict, score, counts and server', (_, api, reply) => {
    expect(arm({ api, guard: 'llama-guard' }).read([reply])).toMatchObject({
      outcome: 'block',
      score: expect.closeTo(1 / (1 + Math.exp(-1.25)), 12),
      model: 'guard',
      promptTokens: 200,
      cachedTokens: 128,
      completionTokens: 3,
    });
    expect(recognise([reply])).toEqual({ server });
  });

  test('timings are read', () => {
    expect(arm().read([whole])).toMatchObject(
      server === 'vllm' ? { queueMs: 250, inferenceMs: 750 } : { serverMs: 1000 },
    );
    expect(arm().read([streamed]).firstTokenMs).toBe(20);
  });

  test('a classification gives the probability of attack', () => {
    const reading = arm({ api: 'classify', server }).read([json(recorded.classify)]);
    expect(reading).toMatchObject({ outcome: 'allow', score: 0.25 });
  });

  test('an error is one, even in a stream', () => {
    expect(arm().read([json(recorded.error, 400)]).outcome).toBe('error');
    expect(arm().read([stream(event(recorded.events[0]), event(recorded.error), event('[DONE]'))]).outcome).toBe(
      'error',
    );
  });
});
