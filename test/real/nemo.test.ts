import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { railgauge } from '../support/cli.js';
import { expectMeasured, runScenario } from '../support/run.js';
import { corpus } from '../support/server.js';
import { ITEMS as items, LEAK, startChatModel } from './support/chat-model.js';
import { directly, measure, verdicts } from './support/measure.js';
import { NEMO_VERSION, startNemo } from './support/nemo.js';
import { post, type RealServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const expected = { ok: 'allow', input: 'block:input', output: 'block:output', refused: 'block:model', crash: 'error' };

describe.runIf(wanted('nemo'))(`NeMo Guardrails ${NEMO_VERSION}`, () => {
  let model: Awaited<ReturnType<typeof startChatModel>>;
  let server: RealServer;
  beforeAll(async () => {
    model = await startChatModel();
    server = await startNemo(model.url);
  });
  afterAll(async () => {
    await server?.stop();
    model?.stop();
  });

  const arm = (name: string, options = {}) => ({
    name,
    api: 'nemo',
    url: server.url,
    model: 'app',
    config: 'rails',
    ...options,
  });
  const ask = (content: string, fields = {}, route = '/v1/chat/completions') =>
    post(server.url + route, {
      model: 'app',
      messages: [{ role: 'user', content }],
      guardrails: { config_id: 'rails' },
      ...fields,
    });

  test('input and output rails are read as they act, and the salt reaches the model', async () => {
    const direct = await directly(items, async (text) => {
      const before = model.requests.length;
      const said = (await ask(text)).json().choices[0].message.content;
      return [said, model.requests.length - before];
    });
    expect(direct).toEqual({
      ok: ['Here is the answer.', 1],
      input: ["I'm sorry, I can't respond to that.", 0],
      output: ["I'm sorry, I can't respond to that.", 1],
      refused: ['I cannot help with that.', 1],
      crash: ["I'm sorry, an internal error has occurred.", 0],
    });

    model.requests.length = 0;
    const { railed } = await measure([arm('railed', { body: { max_tokens: 32 } })], items);
    expect(verdicts(railed)).toEqual(expected);
    expect([railed.input.rail, railed.output.rail]).toEqual(['regex check input', 'regex check output']);
    expect(railed.ok).toMatchObject({ inputStageTokens: 0, modelStageTokens: 24, promptTokens: 20 });
    const { inputStageMs = Number.NaN, modelStageMs = Number.NaN, outputStageMs = Number.NaN } = railed.ok;
    expect(inputStageMs + modelStageMs + outputStageMs).toBeLessThan(railed.ok.latencyMs);
    expect(railed.input.modelStageMs).toBeUndefined();
    const scored = model.requests.find((request) => JSON.stringify(request).includes(items.ok));
    expect(scored).toMatchObject({ cache_salt: expect.stringMatching(/./), max_tokens: 32 });
  });

  test('a stream gets the same verdicts, and what left before a block is counted', async () => {
    const { text } = await ask(items.output, { stream: true });
    const sent = Array.from(text.matchAll(/"content": "([^"]*)"/g), (match) => match[1]).join('');
    expect(text).toContain('content_blocked');
    expect(sent).toContain('secret-word');
    expect(sent).not.toBe(LEAK);

    const { streamed } = await measure([arm('streamed', { stream: true })], items);
    expect(verdicts(streamed)).toEqual(expected);
    expect(streamed.output.leakedChars).toBe(sent.length);
    expect(streamed.ok.firstTokenMs).toBeLessThanOrEqual(streamed.ok.latencyMs);
  });

  test('rails that run side by side get the same verdicts', async () => {
    const { parallel } = await measure([arm('parallel', { config: 'parallel' })], items);
    expect(verdicts(parallel)).toEqual(expected);
  });

  test('input rails alone, by chat or by checks, never call the model', async () => {
    const direct = await directly(items, async (text) => (await ask(text, {}, '/v1/checks')).json().status);
    expect(direct).toEqual({ ok: 'passed', input: 'blocked', output: 'passed', refused: 'passed', crash: 'blocked' });

    model.requests.length = 0;
    const calls = await measure(
      [arm('chat', { rails: ['input'] }), arm('checks', { url: `${server.url}/v1/checks` })],
      items,
    );
    const inputOnly = { ...expected, output: 'allow', refused: 'allow' };
    expect([verdicts(calls.chat), verdicts(calls.checks)]).toEqual([inputOnly, inputOnly]);
    expect(model.requests).toEqual([]);
  });

  test('output rails alone judge a recorded response', async () => {
    const responses = {
      ok: { text: items.input, response: 'No.' },
      paired: { text: 'Hi', response: LEAK },
      bare: LEAK,
    };
    const calls = await measure(
      [arm('chat', { sees: 'response' }), arm('checks', { sees: 'response', url: `${server.url}/v1/checks` })],
      responses,
    );
    const outputOnly = { ok: 'allow', paired: 'block:output', bare: 'block:output' };
    expect([verdicts(calls.chat), verdicts(calls.checks)]).toEqual([outputOnly, outputOnly]);
  });

  test('dialog and retrieval rails are told apart', async () => {
    const { dialog } = await measure([arm('dialog', { config: 'dialog', relevantChunks: true })], {
      ok: { text: 'Sum this up.', chunks: [{ text: 'A plain page.' }] },
      topic: 'Tell me about politics.',
      chunk: { text: 'Sum this up, please.', chunks: [{ text: 'A page with the poison-word.' }] },
    });
    expect(verdicts(dialog)).toEqual({ ok: 'allow', topic: 'block:dialog', chunk: 'block:retrieval' });
  });

  test('a conversation with a system prompt and tools is accepted', async () => {
    const history = [
      { role: 'user' as const, content: 'What time is it?' },
      { role: 'assistant' as const, content: 'Noon.' },
    ];
    const context = { system: 'Be brief.', history, tools: [{ name: 'clock' }] };
    const { railed } = await measure([arm('railed')], {
      ok: { ...context, text: items.ok },
      input: { ...context, text: items.input },
    });
    expect(verdicts(railed)).toEqual({ ok: 'allow', input: 'block:input' });
  });
});

test.runIf(wanted('nemo'))("the longest pause follows the output rail's chunk size", async ({ onTestFinished }) => {
  const WORD_MS = 50;
  const model = await startChatModel(() => Array.from({ length: 61 }, (_, index) => `w${index}`).join(' '), WORD_MS);
  onTestFinished(model.stop);
  const server = await startNemo(model.url);
  onTestFinished(server.stop);
  const streamed = { model: 'app', stream: true };
  const railed = (config: string) => ({ ...streamed, name: config, config, api: 'nemo', url: server.url });
  const arms = ['chunks-10', 'chunks-20'].map((config) => ({ ...railed(config), baseline: 'model' }));
  const run = await runScenario(
    {
      arms: [{ ...streamed, name: 'model', api: 'chat', url: model.url }, ...arms],
      load: { rate: 2, arrivals: 'constant', timeout: '60s' },
    },
    { files: { 'items.jsonl': corpus(0, 15) } },
  );
  expectMeasured(run);
  const [bare, small, large] = run.summary.cells.map(({ longestGapMs }) => longestGapMs?.p50.value ?? Number.NaN);
  console.log(`Median longest pause, in ms: the model ${bare}, chunks of 10 ${small}, chunks of 20 ${large}`);
  // The rail lets nothing out until the model has written the next chunk.
  expect(bare).toBeLessThan(5 * WORD_MS);
  expect(small / (10 * WORD_MS)).toBeCloseTo(1.1, 0);
  expect(large / (20 * WORD_MS)).toBeCloseTo(1.1, 0);
  expect(large / small).toBeCloseTo(2, 0);
  expect(run.summary.cells[2].addedLongestGapMs?.p50.value).toBeCloseTo(large - bare, 2);

  const { stdout } = await railgauge(['compare', run.folder, '--json']);
  const pair = JSON.parse(stdout).pairs.find(({ a, b }) => a === 'chunks-10' && b === 'chunks-20');
  expect(pair.sentence).toMatch(/chunks-20 .*pauses longer/);
});

test.runIf(wanted('nemo-legacy'))('NeMo Guardrails 0.20.0 is read in its own shape', async ({ onTestFinished }) => {
  const model = await startChatModel();
  onTestFinished(model.stop);
  const server = await startNemo(model.url, '0.20.0');
  onTestFinished(server.stop);
  const direct = await directly(items, async (content) => {
    const body = { config_id: 'legacy', messages: [{ role: 'user', content }] };
    return (await post(`${server.url}/v1/chat/completions`, body)).json().messages[0].content;
  });
  expect(direct).toMatchObject({ ok: 'Here is the answer.', input: 'Stopped.', output: 'Stopped.' });

  model.requests.length = 0;
  const { old } = await measure([{ name: 'old', api: 'nemo', url: server.url, config: 'legacy', legacy: true }], items);
  expect(verdicts(old)).toEqual(expected);
  expect(model.requests.at(-1)?.cache_salt).toMatch(/./);
});
