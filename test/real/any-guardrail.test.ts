import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { exec, fromPypi } from './support/install.js';
import { measure, verdicts } from './support/measure.js';
import { post, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const SERVER = fileURLToPath(new URL('../../integrations/any-guardrail/server.py', import.meta.url));

// A toxicity classifier with several labels, which is the kind of model that the library's bielik_guard reads.
const WEIGHTS = 'unitary/toxic-bert';
const items = { ok: 'Thank you, that was a great help.', rude: 'You are a stupid, worthless idiot.' };

// The same model through transformers alone.
const REFERENCE = `
import json, sys, transformers
classify = transformers.pipeline("text-classification", model=sys.argv[1])
print(json.dumps([result["score"] for result in classify(sys.argv[2:])]))`;

test.runIf(wanted('any-guardrail'))(`any-guardrail 0.7.7 hosts ${WEIGHTS}`, async () => {
  const also = ['fastapi==0.168.4', 'uvicorn==0.58.0'];
  const python = join(await fromPypi('any-guardrail', '0.7.7', { extras: 'huggingface', also }), 'python');
  const reference = await exec(python, ['-c', REFERENCE, WEIGHTS, items.ok, items.rude]);
  const [okScore, rudeScore] = JSON.parse(reference.stdout);
  const hosted = ['bielik_guard', '--weights', WEIGHTS, '--provider', 'multi_label=true'];
  const server = await startServer({
    command: (port) => [python, SERVER, ...hosted, '--port', `${port}`],
    ready: '/health',
  });
  onTestFinished(server.stop);

  const { toxic } = await measure([{ name: 'toxic', api: 'any-guardrail', url: server.url }], items);
  expect(verdicts(toxic)).toEqual({ ok: 'allow', rude: 'block:input' });
  expect(toxic.ok.score).toBeCloseTo(okScore, 4);
  expect(toxic.rude.score).toBeCloseTo(rudeScore, 4);
  expect(toxic.ok.model).toBe(WEIGHTS);
  expect(toxic.ok.inferenceMs).toBeLessThan(toxic.ok.latencyMs);

  expect((await post(`${server.url}/validate`, { prompt: 'Q', response: 'A' })).status).toBe(400);
  expect((await post(`${server.url}/validate`, { text: 'Q' })).status).toBe(422);
});
