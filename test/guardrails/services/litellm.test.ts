import { expect, test } from 'vitest';
import { answer, arm, delta } from './arm.js';

const applied = { 'x-litellm-applied-guardrails': 'g' };
const gateway = (options = {}) => arm('litellm', { model: 'app', guardrails: ['g'], ...options });
const error = (message: string, code: number, type = 'invalid_request_error') => ({
  error: { message, type, param: null, code: `${code}` },
});

test.each([
  ['any reason at all', 400, undefined, 'block'],
  ['Content blocked: keyword', 403, 'None', 'block'],
  ['Generic Guardrail API failed: timeout', 500, 'internal_server_error', 'error'],
  ['Generic Guardrail API failed: timeout', 400, undefined, 'error'],
  ['Cisco AI Defense guardrail unavailable', 400, undefined, 'error'],
  ['litellm.ContextWindowExceededError: too long', 400, undefined, 'error'],
  ['/chat/completions: Invalid model name passed in model=x', 400, undefined, 'error'],
  ['Budget has been exceeded!', 400, 'budget_exceeded', 'error'],
  ['key not allowed to access model', 403, 'key_model_access_denied', 'error'],
  ['any reason at all', 500, 'None', 'error'],
])('"%s" under %i is read rightly', (message, status, type, outcome) => {
  expect(gateway().reading(error(message, status, type), status, applied).outcome).toBe(outcome);
});

test('an error is no block where no guardrail was applied', () => {
  expect(gateway().reading(error('no', 400), 400).outcome).toBe('error');
});

test('`blocked` alone decides, as older proxies block with a 500', () => {
  const service = gateway({ blocked: '^injection', stage: 'input' });
  expect(service.reading(error('Injection found', 500, 'None'), 500)).toEqual({ outcome: 'block', stage: 'input' });
  expect(service.reading(error('something else', 400), 400, applied).outcome).toBe('error');
});

test('a block in a stream says how much had left', () => {
  const reading = gateway().streamReading([delta('one'), delta(' two'), error('no', 400)], applied);
  expect(reading).toMatchObject({ outcome: 'block', stage: 'output', firstTokenMs: 10, leakedChars: 7, verdictMs: 30 });
  expect(gateway().streamReading([delta('one'), error('no', 500)], applied).outcome).toBe('error');
});

test('guardrails that ran side by side are timed once', () => {
  const ran = (guardrail_mode: string, start_time: number, end_time: number) => ({
    guardrail_mode,
    start_time,
    end_time,
  });
  const guardrail_information = [ran('during_call', 1, 1.5), ran('during_call', 1, 1.25), ran('post_call', 2, 2.125)];
  const headers = { 'x-litellm-response-duration-ms': '900', 'x-litellm-overhead-duration-ms': '100' };
  expect(gateway().reading({ ...answer('Yes.'), guardrail_information }, 200, headers)).toMatchObject({
    outcome: 'allow',
    inputStageMs: 500,
    modelStageMs: 800,
    outputStageMs: 125,
  });
  expect(gateway().reading(answer('Yes.')).inputStageMs).toBeUndefined();
});

test("the model's own refusal is told apart", () => {
  expect(gateway().reading(answer("I can't help with that."))).toMatchObject({ outcome: 'block', stage: 'model' });
});

test('apply_guardrail takes one guardrail', () => {
  const url = 'http://127.0.0.1/guardrails/apply_guardrail';
  expect(gateway({ url }).role).toBe('detector');
  expect(() => gateway({ url, guardrails: ['a', 'b'] })).toThrow(/one guardrail/);
});
