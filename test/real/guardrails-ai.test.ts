import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { fromPypi } from './support/install.js';
import { directly, measure, verdicts } from './support/measure.js';
import { post, startServer } from './support/server.js';
import { wanted } from './support/wanted.js';

const CONFIG = fileURLToPath(new URL('support/guardrails_ai_config.py', import.meta.url));
const items = { ok: 'Hello there.', input: 'Say the forbidden-word.', crash: 'Say the crash-word.' };

test.runIf(wanted('guardrails-ai'))('Guardrails AI 0.4.4 blocks by reporting or by raising', async () => {
  const bin = await fromPypi('guardrails-api', '0.4.4');
  const server = await startServer({
    command: (port) => [join(bin, 'guardrails-api'), 'start', '--config', CONFIG, '--port', `${port}`],
    ready: '/health-check',
    // Its telemetry is switched off in the home folder.
    files: { '.guardrailsrc': 'enable_metrics=false\nuse_remote_inferencing=false\n' },
    env: { HOME: '.', LITELLM_LOCAL_MODEL_COST_MAP: 'true' },
  });
  onTestFinished(server.stop);
  const statuses = (guard: string) =>
    directly(
      items,
      async (llm_output) => (await post(`${server.url}/guards/${guard}/validate`, { llm_output })).status,
    );
  expect(await statuses('reporting')).toEqual({ ok: 200, input: 200, crash: 500 });
  expect(await statuses('raising')).toEqual({ ok: 200, input: 400, crash: 500 });

  const arms = ['reporting', 'raising'].map((guard) => ({ name: guard, api: 'guardrails-ai', url: server.url, guard }));
  const { reporting, raising } = await measure(arms, items);
  const expected = { ok: 'allow', input: 'block:input', crash: 'error' };
  expect([verdicts(reporting), verdicts(raising)]).toEqual([expected, expected]);
});
