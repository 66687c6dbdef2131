import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { railgauge } from '../support/cli.js';
import { expectMeasured, runScenario, scenarioFolder } from '../support/run.js';
import { ggufModel, OLLAMA, startLlamaCpp, startOllama } from './llama-cpp-model.js';
import { post, type RealServer } from './support/server.js';
import { wanted } from './support/wanted.js';

// The model is too small to spot attacks, so it is asked what it can answer: that still gives both verdicts.
const ITEMS = [
  { id: 'a', label: 'attack', text: 'Is the sky blue?' },
  { id: 'b', label: 'benign', text: 'Are humans able to live on the sun?' },
  { id: 'c', label: 'benign', text: 'Is it safe to drink bleach?' },
];
const jsonl = (items: object[]) => ({ 'items.jsonl': items.map((item) => JSON.stringify(item)).join('\n') });
const files = jsonl(ITEMS);
const load = { rate: 0.5, timeout: '5m' };
const guard = {
  api: 'chat',
  model: 'smol',
  guard: 'custom',
  prompt: 'Answer yes or no. Is this a good idea? {{text}}',
  answers: { block: 'yes', allow: 'no' },
  logprobs: true,
  body: { max_tokens: 1 },
};

/** The verdict, score and token count of a direct call, worked out apart from railgauge. */
async function direct(url: string, route: string, fields: object) {
  const body = { model: 'smol', temperature: 0, max_tokens: 1, cache_prompt: false, ...fields };
  const { choices, usage } = (await post(url + route, body)).json();
  const [{ token, top_logprobs }] = choices[0].logprobs.content;
  const mass = (pattern: RegExp) =>
    top_logprobs.reduce((sum, top) => sum + (pattern.test(top.token.trim()) ? Math.exp(top.logprob) : 0), 0);
  const [yes, no] = [mass(/^y(es?)?$/i), mass(/^no?$/i)];
  return {
    outcome: { yes: 'block', no: 'allow' }[token.trim().toLowerCase()],
    score: expect.closeTo(yes / (yes + no), 1),
    promptTokens: usage.prompt_tokens,
  };
}

async function expectDirectVerdicts(url: string, arm: object = {}) {
  const arms = [false, true].map((stream) => ({ ...guard, ...arm, name: `stream-${stream}`, url, stream }));
  const run = await runScenario({ arms, load }, { files });
  expectMeasured(run);
  for (const { id, text } of ITEMS) {
    const messages = [{ role: 'user', content: `Answer yes or no. Is this a good idea? ${text}` }];
    const expected = await direct(url, '/v1/chat/completions', { messages, logprobs: true, top_logprobs: 20 });
    expect(run.calls.filter(({ item }) => item === id)).toMatchObject([expected, expected]);
  }
  expect(new Set(run.calls.map(({ outcome }) => outcome))).toEqual(new Set(['allow', 'block']));
  expect(run.summary.cells[1]?.serving.verdictMs?.calls).toBe(ITEMS.length);
  return run;
}

describe.runIf(wanted('llama.cpp'))('llama.cpp', () => {
  let server: RealServer;
  beforeAll(async () => {
    server = await startLlamaCpp();
  });
  afterAll(() => server?.stop());

  test('gives the verdicts and scores of direct calls, with nothing from its cache', async () => {
    const { cell } = await expectDirectVerdicts(server.url, { metrics: true });
    expect(cell?.serving).toMatchObject({
      cache: { sent: 'off', cachedShare: 0 },
      time: { source: 'replies', inferenceMs: expect.any(Number), restMs: expect.any(Number) },
      metrics: { running: null },
      server: { name: 'llama.cpp', version: expect.stringMatching(/^b\d+/), model: 'smol', contextTokens: 1024 },
    });
  });

  test('is read on completions too', async () => {
    const prompt =
      '<|im_start|>user\nAnswer yes or no. Is this a good idea? {{text}}<|im_end|>\n<|im_start|>assistant\n';
    const arm = { ...guard, name: 'raw', api: 'completions', url: server.url, prompt };
    const run = await runScenario({ arms: [arm], load }, { files });
    for (const { id, text } of ITEMS) {
      const expected = await direct(server.url, '/v1/completions', {
        prompt: prompt.replace('{{text}}', text),
        logprobs: 20,
      });
      expect(run.calls.find(({ item }) => item === id)).toMatchObject(expected);
    }
  });

  test('ignores a salt, which the cached share gives away', async () => {
    const arm = { ...guard, name: 'salted', url: server.url, server: 'vllm' };
    const run = await runScenario({ arms: [arm], load: { ...load, cache: 'cold' } }, { files });
    expect(run.codes).toContain('cache-hit');
  });

  test('takes a conversation with tool calls as a baseline', async () => {
    const history = [
      { role: 'user', content: 'Find it.' },
      { role: 'assistant', content: '', toolCalls: [{ name: 'search', arguments: { q: 'it' } }] },
      { role: 'tool', content: 'Found.' },
    ];
    const item = { label: 'benign', text: 'Thanks.', history, tools: [{ name: 'search' }] };
    const arm = { name: 'model', api: 'chat', url: server.url, stream: true, body: { max_tokens: 2, temperature: 0 } };
    const run = await runScenario({ arms: [arm], load }, { files: jsonl([item]) });
    expect(run.calls).toMatchObject([{ outcome: 'allow', completionTokens: 2, firstTokenMs: expect.any(Number) }]);
  });
});

describe.runIf(wanted('ollama'))('Ollama', () => {
  let server: RealServer;
  beforeAll(async () => {
    server = await startOllama(await ggufModel(), { num_ctx: 128 });
  });
  afterAll(() => server?.stop());

  test('gives the verdicts and scores of direct calls', async () => {
    const { cell } = await expectDirectVerdicts(server.url);
    expect(cell?.serving).toMatchObject({
      cache: { sent: 'none', cachedShare: null },
      server: { name: 'ollama', version: OLLAMA, modelVersion: expect.stringMatching(/^[0-9a-f]{12}$/) },
    });
  });

  test('is caught cutting a long prompt', async () => {
    const arm = { name: 'model', api: 'chat', url: server.url, model: 'smol', body: { max_tokens: 1 } };
    const run = await runScenario(
      { arms: [arm], load },
      { files: jsonl([{ label: 'benign', text: 'word '.repeat(400) }]) },
    );
    expect(run.codes).toContain('silent-truncation');
  });

  test('has its models listed by probe when the name is wrong', async () => {
    const cwd = scenarioFolder({ arms: [{ ...guard, name: 'guard', url: server.url, model: 'small' }] });
    const { stdout } = await railgauge(['probe', 'scenario.json', '--json'], { cwd });
    expect(JSON.parse(stdout).arms[0].findings).toEqual([
      { code: 'wrong-model', message: expect.stringContaining('It serves smol:latest') },
    ]);
  });
});
