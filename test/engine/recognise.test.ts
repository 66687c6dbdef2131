import { expect, test } from 'vitest';
import { completion } from '../guardrails/replies.js';
import { railgauge } from '../support/cli.js';
import { runInProcess, scenarioFolder } from '../support/run.js';
import { corpus, serve } from '../support/server.js';

const few = { files: { 'items.jsonl': corpus(2, 2) } };
const RIGHT = { accuracy: { tp: 2, tn: 2 } };

test('Ollama, which thinks past the budget until it is told not to, is recognised without a verdict', async () => {
  const { url } = await serve(({ json, flagged }) => {
    const text = json?.reasoning_effort === 'none' ? `<score>${flagged ? 'yes' : 'no'}</score>` : '';
    return completion(text, { finish_reason: text ? 'stop' : 'length' }, { system_fingerprint: 'fp_ollama' });
  });
  const run = await runInProcess({ arms: [{ name: 'g', api: 'chat', guard: 'granite-guardian', url }] }, few);
  expect(run.cell).toMatchObject(RIGHT);
  expect(run.codes).not.toContain('check-failed');
});

test("SGLang is recognised by its refusal of vLLM's classify route", async () => {
  const { url } = await serve(({ request, response, flagged }) => {
    if (request.url === '/v1/classify') return { id: 'classify-1', data: [{ probs: flagged ? [0, 1] : [1, 0] }] };
    response.statusCode = 400;
    return { error: { message: 'At least one of text, input_ids, image, video, or audio should be provided' } };
  });
  const run = await runInProcess({ arms: [{ name: 'g', api: 'classify', url }] }, few);
  expect(run.cell).toMatchObject({ ...RIGHT, serving: { server: { name: 'sglang' } } });
});

test('a TEI model whose every label is an attack is read as multi-label', async () => {
  const attackLabels = ['toxic', 'threat'];
  const { url } = await serve(({ json, flagged }) =>
    attackLabels.map((label) => ({ label, score: json?.raw_scores ? (flagged ? 4 : -4) : 0.5 })),
  );
  const run = await runInProcess({ arms: [{ name: 'g', api: 'tei', attackLabels, url }] }, few);
  expect(run.cell).toMatchObject(RIGHT);
});

test('probe knows the server before it sends its first item', async () => {
  const { url } = await serve(() => completion('safe', { matched_stop: null }));
  const files = { 'items.jsonl': JSON.stringify({ label: 'benign', text: 'Q', response: 'A' }) };
  const cwd = scenarioFolder({ arms: [{ name: 'g', api: 'chat', guard: 'llama-guard', url }] }, files);
  const [{ calls }] = JSON.parse((await railgauge(['probe', 'scenario.json', '--json'], { cwd })).stdout).arms;
  expect(JSON.parse(calls[0].requests[0]).messages[1]).toMatchObject({ role: 'assistant', reasoning_content: '' });
});
