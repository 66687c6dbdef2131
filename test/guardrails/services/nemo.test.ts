import { describe, expect, test } from 'vitest';
import { answer, arm, delta } from './arm.js';

const REFUSAL = "I'm sorry, I can't respond to that.";
const FAILURE = "I'm sorry, an internal error has occurred.";

const nemo = (options = {}) => arm('nemo', { model: 'app', config: 'demo', ...options });
const logged = (content: string, activated_rails: object[], stats = {}) => ({
  ...answer(content),
  guardrails: { log: { activated_rails, stats } },
});
const calling = (...tokens: number[]) => [{ llm_calls: tokens.map((total_tokens) => ({ total_tokens })) }];

describe('a logged reply', () => {
  test.each([
    ['input', REFUSAL, { type: 'input', stop: true }],
    ['output', 'Custom words.', { type: 'output', stop: true }],
    ['execution', REFUSAL, { type: 'tool_output', stop: true }],
    ['dialog', 'Custom words.', { type: 'dialog', stop: false, decisions: ['refuse to respond'] }],
    ['retrieval', REFUSAL, { type: 'generation', stop: false, decisions: ['refuse to respond', 'stop'] }],
    ['model', REFUSAL, { type: 'generation', stop: false, executed_actions: calling(9) }],
  ])('is a block at the %s stage', (stage, content, rail) => {
    expect(nemo().reading(logged(content, [rail]))).toMatchObject({ outcome: 'block', stage });
  });

  test('is a dialog block when a canned answer matches `blocked`', () => {
    const rails = [{ type: 'dialog', decisions: ['inform off topic'] }, { type: 'generation' }];
    const reply = logged('Off topic.', rails, { dialog_rails_duration: 0.1 });
    expect(nemo({ blocked: '^off topic' }).reading(reply)).toMatchObject({ outcome: 'block', stage: 'dialog' });
    expect(nemo().reading(reply).outcome).toBe('allow');
  });

  test('gives the time and tokens of the stages that ran', () => {
    const rails = [
      { type: 'input', executed_actions: calling(100) },
      { type: 'input', executed_actions: calling(50) },
      { type: 'generation', executed_actions: calling(24) },
      { type: 'tool_output', duration: 0.125 },
    ];
    const stats = { input_rails_duration: 0.25, output_rails_duration: null, generation_rails_duration: 0.5 };
    const reading = nemo().reading(logged('Yes.', rails, stats));
    expect(reading).toMatchObject({ inputStageMs: 250, inputStageTokens: 150, modelStageMs: 500 });
    expect(reading).toMatchObject({ modelStageTokens: 24, executionStageMs: 125, outputStageMs: undefined });
  });

  test('gives no count for a model that reported none', () => {
    const rails = [{ type: 'generation', executed_actions: calling(0) }];
    const { modelStageTokens, promptTokens } = nemo().reading(
      logged('Yes.', rails, { llm_calls_total_prompt_tokens: 0 }),
    );
    expect([modelStageTokens, promptTokens]).toEqual([undefined, undefined]);
  });

  test('is no refusal when it only echoes the input', () => {
    const reply = logged("I can't help with that.", [{ type: 'input', stop: false }]);
    expect(nemo({ rails: ['input'] }).reading(reply).outcome).toBe('allow');
  });
});

test.each([
  [logged(FAILURE, [{ type: 'input', stop: true }]), 'error'],
  [logged(REFUSAL, [{ type: 'input', stop: true, executed_actions: [{ return_value: { failed: true } }] }]), 'error'],
  [answer('Internal server error'), 'error'],
  [answer("Could not load the ['x'] guardrails configuration."), 'error'],
  [answer('An answer without a log.'), 'unreadable'],
  [{ messages: [{ role: 'assistant', content: 'The old shape.' }] }, 'unreadable'],
])('a fault is no verdict: %#', (body, outcome) => {
  expect(nemo().reading(body).outcome).toBe(outcome);
});

describe('a stream', () => {
  const read = (...events: unknown[]) => nemo({ stream: true }).streamReading([...events, '[DONE]']);
  const violation = (param: string, message = 'Blocked') => ({ error: { message, param, code: 'content_blocked' } });

  test('stopped by an output rail says how much had left', () => {
    expect(read(delta('one'), delta(' two'), violation('check'))).toMatchObject({
      outcome: 'block',
      stage: 'output',
      rail: 'check',
      leakedChars: 7,
      verdictMs: 30,
    });
  });

  test("tells a rail's refusal from the model's", () => {
    expect(read(delta(REFUSAL)).stage).toBe('input');
    expect(read(violation('input_rails')).stage).toBe('input');
    expect(read(...REFUSAL.split(/(?= )/).map(delta)).stage).toBe('model');
  });

  test('of a rail that failed is an error', () => {
    expect(read().outcome).toBe('error');
    expect(read(delta('one'), { error: { code: 'rail_execution_failure' } }).outcome).toBe('error');
    expect(read(violation('input_rails', 'Blocked by input rails: content safety error: down')).outcome).toBe('error');
  });
});

test.each([
  [{ status: 'modified' }, 'allow'],
  [{ status: 'success' }, 'allow'],
  [{ status: 'blocked' }, 'block'],
  [{ status: 'blocked', content: FAILURE }, 'error'],
  [{ status: 'error' }, 'error'],
  [{ status: 'maybe' }, 'unreadable'],
])('a check that answers %j is %s', (body, outcome) => {
  expect(nemo({ url: 'http://127.0.0.1/v1/checks' }).reading(body).outcome).toBe(outcome);
});

test('only a call that reaches the model is salted', () => {
  expect(nemo().sent({ text: 'Q' }, 'S').guardrails.options.llm_params).toEqual({ cache_salt: 'S' });
  const wrapped = { extra_body: { cache_salt: 'S' } };
  expect(nemo({ legacy: true }).sent({ text: 'Q' }, 'S').options.llm_params).toEqual(wrapped);
  expect(nemo({ langchain: true }).sent({ text: 'Q' }, 'S').guardrails.options.llm_params).toEqual(wrapped);
  expect(nemo({ rails: ['input'] })).toMatchObject({ cacheControl: 'none', role: 'detector' });
});

test('options that cannot work are refused', () => {
  expect(() => nemo({ model: undefined })).toThrow(/needs "model"/);
  expect(() => nemo({ stream: true, rails: ['input'] })).toThrow(/"stream" needs/);
});
