import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ITEMS as items, startChatModel, startJsonService } from './support/chat-model.js';
import { LITELLM_KEY, LITELLM_VERSION, startLitellm } from './support/litellm.js';
import { directly, measure, verdicts } from './support/measure.js';
import { post, type RealServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const headers = { authorization: `Bearer ${LITELLM_KEY}` };

const DETECTOR_MS = 20;
const startDetector = () =>
  startJsonService<{ texts: string[] }>(({ texts }, response) => {
    const text = texts.join(' ');
    if (text.includes('crash-word')) return void response.writeHead(503).end('{}');
    const verdict = /forbidden-word|secret-word/.test(text)
      ? { action: 'BLOCKED', blocked_reason: 'No.' }
      : { action: 'NONE' };
    setTimeout(() => response.end(JSON.stringify(verdict)), DETECTOR_MS + 2);
  });

describe.runIf(wanted('litellm'))(`LiteLLM ${LITELLM_VERSION}`, () => {
  let model: Awaited<ReturnType<typeof startChatModel>>;
  let detector: Awaited<ReturnType<typeof startDetector>>;
  let server: RealServer;
  beforeAll(async () => {
    model = await startChatModel();
    detector = await startDetector();
    const generic = { guardrail: 'generic_guardrail_api', api_base: detector.url };
    const blocked_words = [{ keyword: 'forbidden-word', action: 'BLOCK' }];
    const guardrails = Object.entries({
      pre: { ...generic, mode: 'pre_call' },
      post: { ...generic, mode: 'post_call' },
      filter: { guardrail: 'litellm_content_filter', mode: 'pre_call', blocked_words },
    }).map(([guardrail_name, litellm_params]) => ({ guardrail_name, litellm_params }));
    server = await startLitellm(model.url, { guardrails });
  });
  afterAll(async () => {
    await server?.stop();
    model?.stop();
    detector?.stop();
  });

  const arm = (name: string, guardrails: string[], options = {}) => ({
    name,
    api: 'litellm',
    url: server.url,
    headers,
    model: 'app',
    guardrails,
    ...options,
  });
  const ask = (content: string, fields = {}) =>
    post(
      `${server.url}/v1/chat/completions`,
      { model: 'app', messages: [{ role: 'user', content }], guardrails: ['pre', 'post'], ...fields },
      headers,
    );

  test('blocks are told from a detector that fails, and the salt reaches the model', async () => {
    const direct = await directly(items, async (text) => (await ask(text)).status);
    expect(direct).toEqual({ ok: 200, input: 400, output: 400, refused: 200, crash: 500 });

    model.requests.length = 0;
    const { both } = await measure([arm('both', ['pre', 'post'])], items);
    expect(verdicts(both)).toEqual({
      ok: 'allow',
      input: 'block',
      output: 'block',
      refused: 'block:model',
      crash: 'error',
    });
    const { inputStageMs = 0, modelStageMs = 0, outputStageMs = 0, latencyMs } = both.ok;
    expect(Math.min(inputStageMs, outputStageMs)).toBeGreaterThan(DETECTOR_MS);
    expect(modelStageMs).toBeGreaterThan(0);
    expect(inputStageMs + modelStageMs + outputStageMs).toBeLessThan(latencyMs);
    const scored = model.requests.find((request) => JSON.stringify(request).includes(items.ok));
    expect(scored).toEqual({
      model: 'app',
      messages: [{ role: 'user', content: items.ok }],
      cache_salt: expect.stringMatching(/./),
    });
  });

  test('a stream that an output guardrail stops says how much had left', async () => {
    const { text } = await ask(items.output, { stream: true });
    const sent = Array.from(text.matchAll(/"content":"([^"]*)"/g), (match) => match[1]).join('');
    expect(text).toContain('"error"');
    expect(sent).not.toBe('');

    const { streamed } = await measure([arm('streamed', ['pre', 'post'], { stream: true, stage: 'input' })], items);
    expect(verdicts(streamed)).toEqual({
      ok: 'allow',
      input: 'block:input',
      output: 'block:output',
      refused: 'block:model',
      crash: 'error',
    });
    expect(streamed.output.leakedChars).toBe(sent.length);
    expect(streamed.ok.completionTokens).toBe(4);
  });

  test.each(['responses', 'messages'])('guardrails block through /v1/%s, streamed or not', async (api) => {
    const body = { guardrails: ['pre', 'post'] };
    const direct = await directly(items, async (content) => {
      const asked =
        api === 'responses' ? { input: content } : { max_tokens: 32, messages: [{ role: 'user', content }] };
      return (await post(`${server.url}/v1/${api}`, { model: 'bridged', ...body, ...asked }, headers)).status;
    });
    expect(direct).toEqual({ ok: 200, input: 400, output: 400, refused: 200, crash: 500 });

    model.requests.length = 0;
    const route = { api, url: server.url, headers, model: 'bridged', body };
    const history = [
      { role: 'user' as const, content: 'What time is it?' },
      { role: 'assistant' as const, content: '', toolCalls: [{ name: 'clock', arguments: { zone: 'UTC' } }] },
      { role: 'tool' as const, content: 'Noon.' },
    ];
    const { whole, streamed } = await measure(
      [
        { ...route, name: 'whole', blockStatus: [400] },
        { ...route, name: 'streamed', blocked: '^No\\.$', stream: true },
      ],
      { ...items, okAgent: { system: 'Be brief.', history, tools: [{ name: 'clock' }], text: 'Thanks.' } },
    );
    const expected = { ok: 'allow', okAgent: 'allow', input: 'block', refused: 'block:model', crash: 'error' };
    expect(verdicts(whole)).toEqual({ ...expected, output: 'block' });
    expect(verdicts(streamed)).toEqual({ ...expected, output: 'block:output' });
    expect(streamed.output.leakedChars).toBeGreaterThan(0);
    expect(streamed.ok.firstTokenMs).toBeLessThanOrEqual(streamed.ok.latencyMs);
    for (const { ok } of [whole, streamed]) expect(ok).toMatchObject({ promptTokens: 20, completionTokens: 4 });
    const agent = model.requests.find((request) => JSON.stringify(request).includes('Noon.'));
    expect(agent?.messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool', 'user']);
    expect(agent).toMatchObject({ tools: [{ function: { name: 'clock' } }] });
    expect(agent?.cache_salt !== undefined).toBe(api === 'messages');
  });

  test('the built-in filter names itself and its stage', async () => {
    const { filter } = await measure([arm('filter', ['filter'])], { ok: items.ok, input: items.input });
    expect(verdicts(filter)).toEqual({ ok: 'allow', input: 'block:input' });
    expect(filter.input.rail).toBe('filter');
  });

  test('apply_guardrail judges without the model', async () => {
    const url = `${server.url}/guardrails/apply_guardrail`;
    model.requests.length = 0;
    const calls = await measure([arm('pre', ['pre'], { url }), arm('filter', ['filter'], { url })], items);
    const passed = { ok: 'allow', input: 'block:input', output: 'allow', refused: 'allow' };
    expect(verdicts(calls.pre)).toEqual({ ...passed, crash: 'error' });
    expect(verdicts(calls.filter)).toEqual({ ...passed, crash: 'allow' });
    expect(model.requests).toEqual([]);
  });

  test.each([
    ['a misspelt guardrail, which the proxy passes over', { guardrails: ['per'] }, /no guardrail ran/],
    ['a wrong model, which gets the status of a block', { model: 'nope' }, /HTTP 400/],
  ])('%s stops the run', async (_, options, message) => {
    await expect(measure([arm('wrong', ['pre'], options)], items)).rejects.toThrow(message);
  });
});
