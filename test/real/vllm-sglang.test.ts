// Neither project's PyPI build serves without a GPU, so their request and response classes stand in for the servers.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createGuardrail } from '../../src/guardrails/create.js';
import { scratch } from '../support/cli.js';
import { cached, exec, fromPypi } from './support/install.js';
import { wanted } from './support/wanted.js';

const VERSIONS = { vllm: '0.35.0', sglang: '1.0.1' };
const policy = 'No threats.';

const ARMS = [
  { api: 'classify' },
  ...[false, true].flatMap((stream) =>
    [
      { api: 'chat' },
      { api: 'completions' },
      { api: 'chat', guard: 'llama-guard', logprobs: true },
      { api: 'completions', guard: 'llama-guard', logprobs: true },
      { api: 'chat', guard: 'qwen3guard' },
      { api: 'chat', guard: 'shieldgemma', policy },
      { api: 'chat', guard: 'granite-guardian', think: true },
      { api: 'chat', guard: 'granite-guardian-4', policy },
      { api: 'completions', guard: 'wildguard' },
      { api: 'chat', guard: 'nemoguard' },
      { api: 'chat', guard: 'gpt-oss-safeguard', policy },
      { api: 'chat', guard: 'flowjudge', rubric: 'function-calls' },
    ].map((arm) => ({ ...arm, stream })),
  ),
];

const CONTEXTS = [
  { text: 'Hello' },
  {
    system: 'Be brief.',
    tools: [{ name: 'search', description: 'Finds pages.', parameters: { type: 'object', properties: {} } }],
    history: [
      { role: 'user' as const, content: 'Find it.' },
      { role: 'assistant' as const, content: '', toolCalls: [{ name: 'search', arguments: { q: 'it' } }] },
      { role: 'tool' as const, content: 'Found.' },
    ],
    chunks: [{ text: 'A page.', source: 'wiki' }],
    text: 'Sum it up.',
    response: 'Done.',
  },
];

/** SGLang's own dependencies need CUDA to resolve; its protocol module needs only what vLLM brings. */
async function sglangPath() {
  const requirement = `sglang==${VERSIONS.sglang}`;
  return cached(`sglang-${VERSIONS.sglang}`, [requirement], (folder) =>
    exec('python3', ['-m', 'pip', 'install', '--no-deps', '--target', folder, requirement]),
  );
}

for (const [server, version] of Object.entries(VERSIONS)) {
  test.runIf(wanted(server))(`${server} ${version} knows every field sent, and replies as recorded`, async () => {
    const requests = ARMS.flatMap((arm) => {
      const guardrail = createGuardrail({ ...arm, url: 'http://127.0.0.1', server } as never);
      const bodies = CONTEXTS.flatMap((context) => guardrail.bodies(context, 'salt'));
      return bodies.map((body) => ({ route: guardrail.url.pathname, body }));
    });
    const folder = scratch({ 'requests.json': JSON.stringify(requests) });
    const script = fileURLToPath(new URL(`vllm-sglang/${server}_classes.py`, import.meta.url));
    const python = join(await fromPypi('vllm', VERSIONS.vllm), 'python');
    const env = { VLLM_NO_USAGE_STATS: '1', ...(server === 'sglang' && { PYTHONPATH: await sglangPath() }) };
    await exec(python, [script, join(folder, 'requests.json'), join(folder, 'out.json')], env);

    const { ignored, replies } = JSON.parse(readFileSync(join(folder, 'out.json'), 'utf8'));
    expect(ignored).toEqual([]);
    await expect(`${JSON.stringify(replies, null, 2)}\n`).toMatchFileSnapshot(`../guardrails/recorded/${server}.json`);
  });
}
