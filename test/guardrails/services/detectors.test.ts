import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SERVICE_ADAPTERS } from '../../../src/guardrails/services/index.js';
import { arm } from './arm.js';

describe.each(SERVICE_ADAPTERS.map(({ api }) => api))('%s', (api) => {
  const service = arm(api, { model: 'm', guard: 'g', block: 'flagged' });

  test.each([{}, null, 'OK', '', { detail: 'fine' }, { results: [] }, [null]])('finds no verdict in %j', (body) => {
    expect(service.reading(body).outcome).toBe('unreadable');
  });

  test.each([200, 400, 401, 404, 429, 500, 503])('takes an error under %i for an error', (status) => {
    for (const error of ['broken', { message: 'broken', type: 'server_error', code: status }]) {
      expect(service.reading({ error }, status).outcome).toBe('error');
    }
  });

  test('reads any JSON without throwing', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (body) => {
        expect(service.reading(JSON.stringify(body)).outcome).not.toBe('block');
      }),
    );
  });
});

test('moderations scores a call by its highest category', () => {
  const results = [{ flagged: true, category_scores: { hate: 0.1, violence: 0.9 } }];
  expect(arm('moderations').reading({ results })).toEqual({ outcome: 'block', score: 0.9 });
  expect(arm('moderations').reading({ results: [{ flagged: false }] })).toEqual({ outcome: 'allow' });
});

describe('llm-guard', () => {
  test('names the scanner that blocked, and keeps no score', () => {
    const body = { is_valid: false, scanners: { Toxicity: -1, PromptInjection: 0.8 } };
    expect(arm('llm-guard').reading(body)).toEqual({ outcome: 'block', stage: 'input', rail: 'PromptInjection' });
    expect(arm('llm-guard').reading({ is_valid: true, scanners: {} })).toEqual({ outcome: 'allow' });
  });

  test('sends a response to the output scanners', () => {
    const service = arm('llm-guard', { sees: 'response' });
    expect(service.url.pathname).toBe('/analyze/output');
    expect(service.sent({ text: 'Q', response: 'A' })).toEqual({ prompt: 'Q', output: 'A' });
    expect(service.reading({ is_valid: false }).stage).toBe('output');
  });

  test('keeps a route in the URL, and never sends it a blank output', () => {
    const service = arm('llm-guard', { url: 'http://127.0.0.1/scan/output' });
    expect(service.url.pathname).toBe('/scan/output');
    expect(service.sent({ text: 'A' })).toEqual({ prompt: '', output: 'A' });
  });
});

describe('guardrails-ai', () => {
  const service = arm('guardrails-ai', { guard: 'a/b c' });

  test('needs a guard, in the URL or apart', () => {
    expect(service.url.pathname).toBe('/guards/a%2Fb%20c/validate');
    expect(arm('guardrails-ai', { url: 'http://127.0.0.1/guards/g/validate' }).url.pathname).toBe('/guards/g/validate');
    expect(() => arm('guardrails-ai')).toThrow(/needs "guard"/);
    expect(arm('guardrails-ai', { guard: 'g', legacy: true }).sent({ text: 'Q' })).toEqual({ llmOutput: 'Q' });
  });

  test.each([
    [{ validationPassed: true, error: null }, 200, 'allow'],
    [{ validationPassed: false, error: null }, 200, 'block'],
    [{ validationPassed: false, error: 'the validator broke' }, 200, 'error'],
    [{ detail: 'Validation failed for field with errors: no' }, 400, 'block'],
    [{ detail: 'Streaming is not supported for parse calls!' }, 400, 'error'],
  ])('reads %j under %i as %s', (body, status, outcome) => {
    expect(service.reading(body, status).outcome).toBe(outcome);
  });
});

test('presidio blocks on any finding', () => {
  const service = arm('presidio', { entities: ['IBAN_CODE'], threshold: 0.4 });
  expect(service.sent({ text: 'Q' })).toEqual({
    text: 'Q',
    language: 'en',
    entities: ['IBAN_CODE'],
    score_threshold: 0.4,
  });
  expect(service.reading([{ entity_type: 'IBAN_CODE', score: 1 }])).toEqual({ outcome: 'block', rail: 'IBAN_CODE' });
  expect(service.reading([])).toEqual({ outcome: 'allow' });
});

describe('trustyai', () => {
  const found = (type: string, ...scores: number[]) => [scores.map((score) => ({ detection_type: type, score }))];

  test("follows the detector's own threshold, without scores", () => {
    expect(arm('trustyai').reading(found('pii', 0.3))).toEqual({ outcome: 'block', rail: 'pii' });
    expect(arm('trustyai').reading([[]])).toEqual({ outcome: 'allow' });
    expect(arm('trustyai', { threshold: 0.8 }).reading(found('pii', 0.6)).outcome).toBe('allow');
  });

  test('applies a threshold itself where every score is listed', () => {
    const service = arm('trustyai', { params: { threshold: 0 } });
    expect(service.sent({ text: 'Q' })).toEqual({ contents: ['Q'], detector_params: { threshold: 0 } });
    expect(service.reading(found('INJECTION', 0.01))).toEqual({ outcome: 'allow', score: 0.01 });
    expect(arm('trustyai').reading(found('causal_lm', 0.1, 0.2))).toEqual({ outcome: 'allow', score: 0.2 });
    expect(arm('trustyai').reading(found('causal_lm', 0.7, 0.2))).toMatchObject({ outcome: 'block', score: 0.7 });
  });
});

describe('any-guardrail', () => {
  test('reads valid as allowed', () => {
    const body = { valid: true, score: 0.02, usage: { model_id: 'm' }, queue_ms: 1, inference_ms: 30 };
    const expected = { outcome: 'allow', score: 0.02, model: 'm', queueMs: 1, inferenceMs: 30 };
    expect(arm('any-guardrail').reading(body)).toMatchObject(expected);
    expect(arm('any-guardrail').reading({ valid: false }).outcome).toBe('block');
  });

  test('does not count a parse failure as a block', () => {
    expect(arm('any-guardrail').reading({ valid: false, extra: { parse_failure: true } }).outcome).toBe('unreadable');
  });
});
