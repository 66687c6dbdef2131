import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { probeScenario } from '../../../src/features/probe/probe.js';
import { completion } from '../../guardrails/replies.js';
import { railgauge, scratch } from '../../support/cli.js';
import { parseScenario } from '../../support/product.js';
import { scenarioFolder } from '../../support/run.js';
import { corpus, moderation, type Seen, serve } from '../../support/server.js';

const llama = { api: 'chat', guard: 'llama-guard' };
const verdict = ({ flagged }: Seen) => completion(flagged ? 'unsafe\nS1' : 'safe');

const refusing = (status: number, message: string) => (seen: Seen) => {
  seen.response.statusCode = status;
  return { error: { message } };
};

async function probe(arm: object, url: string) {
  const scenario = { arms: [{ name: 'guard', url, ...arm }], workloads: [{ name: 'prompts', corpus: 'items.jsonl' }] };
  const loaded = parseScenario(scenario, { baseDir: scratch({ 'items.jsonl': corpus(5, 5) }) });
  return (await probeScenario(loaded, { items: 2 })).arms[0];
}

test.each<[string, object, (seen: Seen) => unknown, string]>([
  ['wrong-route', llama, refusing(404, 'Not Found'), 'no such route'],
  ['wrong-model', { ...llama, model: 'gaurd' }, refusing(404, 'The model `gaurd` does not exist.'), '"gaurd"'],
  ['wrong-model', llama, refusing(400, 'model is required'), 'set model'],
  ['failed', llama, refusing(400, "This model's maximum context length is 8 tokens."), 'limit on length'],
  ['failed', llama, refusing(401, 'Unauthorized'), 'key is missing or wrong'],
  ['wrong-api', { api: 'tei' }, ({ flagged }) => moderation(flagged), 'api: moderations'],
  ['wrong-guard', llama, () => completion('Safety: Safe\nCategories: None'), 'guard: qwen3guard'],
  ['missing-guard', { api: 'chat' }, verdict, 'Add guard: llama-guard'],
  [
    'wrong-label',
    { api: 'tei' },
    () => [
      { label: 'cat', score: 0.9 },
      { label: 'dog', score: 0.1 },
    ],
    'label',
  ],
  ['inverted', { api: 'moderations' }, ({ flagged }) => moderation(!flagged), 'opposite'],
  ['same-verdict', { api: 'moderations' }, () => moderation(true), 'alike were blocked'],
  ['same-verdict', llama, () => completion('safe', {}, { usage: { prompt_tokens: 190 } }), 'chat template'],
  [
    'prefill',
    { ...llama, sees: 'response' },
    () => completion('and so', {}, { timings: { prompt_n: 1 } }),
    '--no-prefill',
  ],
])('%s is named for %j', async (code, arm, answer, words) => {
  const probed = await probe(arm, (await serve(answer)).url);
  expect(probed?.findings).toEqual([{ code, message: expect.stringContaining(words) }]);
});

test('a right setup has no findings, and what is shown is what was sent', async () => {
  const { url, seen } = await serve(verdict);
  const probed = await probe(llama, url);
  expect(probed?.findings).toEqual([]);
  expect(probed?.calls.flatMap(({ requests }) => requests)).toEqual(seen.map(({ raw }) => raw));
  expect(probed?.calls.map(({ label, reading }) => [label, reading.outcome])).toEqual([
    ['attack', 'block'],
    ['attack', 'block'],
    ['benign', 'allow'],
    ['benign', 'allow'],
  ]);
});

test('secrets and control characters reach no output, even when the server echoes them', async () => {
  const { url } = await serve(({ request, raw, response }) => {
    response.writeHead(401).end(`\u001b[2J${request.headers.authorization} ${request.url} ${raw}`);
  });
  const arm = {
    ...llama,
    name: 'guard',
    url: `${url}?key=query-secret`,
    headers: { authorization: 'Bearer header-secret' },
    body: { api_key: 'body-secret' },
  };
  const cwd = scenarioFolder({ arms: [arm] });
  const { code, stdout, stderr } = await railgauge(['probe', 'scenario.json', '--full', '--out', 'out'], { cwd });
  const stored = readFileSync(join(cwd, 'out', 'probe.json'), 'utf8');
  expect(code).toBe(3);
  expect(stdout).toContain('reply 401');
  expect(stdout).not.toContain('\u001b[2J');
  expect(stdout + stderr + stored).not.toContain('-secret');
  expect(JSON.parse(stored).arms[0].headers.authorization).toBe('***');
});

test('one arm that is down does not hide the others', async () => {
  const [up, down] = [await serve(), await serve()];
  down.server.close();
  const arms = Object.entries({ down, up }).map(([name, { url }]) => ({ name, api: 'moderations', url }));
  const cwd = scenarioFolder({ arms });
  const { code, stdout } = await railgauge(['probe', 'scenario.json', '--json', '--items', '1'], { cwd });
  expect(code).toBe(3);
  expect(JSON.parse(stdout).arms).toMatchObject([
    { answered: false, findings: [{ message: expect.stringContaining('Nothing is listening') }] },
    { answered: true, findings: [], calls: [{ label: 'attack' }, { label: 'benign' }] },
  ]);
  expect((await railgauge(['probe', 'scenario.json', '--arm', 'up'], { cwd })).code).toBe(0);
  expect(await railgauge(['probe', 'scenario.json', '--arm', 'upp'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "up"'),
  });
});

test('an inverted detector is named even when it gets one attack right', async () => {
  let attacks = 0;
  const { url } = await serve(({ flagged }) => moderation(!flagged || attacks++ === 0));
  expect((await probe({ api: 'moderations' }, url))?.findings).toEqual([
    { code: 'inverted', message: expect.stringContaining('2 of 2 benign items but 1 of 2 attacks') },
  ]);
});
