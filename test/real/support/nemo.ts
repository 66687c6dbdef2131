import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromPypi } from './install.js';
import { startServer } from './server.js';

export const NEMO_VERSION = '0.24.1';

const CONFIGS = fileURLToPath(new URL('nemo', import.meta.url));

/** A NeMo Guardrails server with the configurations in nemo/, before the chat API at `modelUrl`. */
export async function startNemo(modelUrl: string, version: typeof NEMO_VERSION | '0.20.0' = NEMO_VERSION) {
  // 0.20.0 imports dataclasses-json without asking for it.
  const needs = version === NEMO_VERSION ? { extras: 'server' } : { extras: 'openai', also: ['dataclasses-json'] };
  const bin = await fromPypi('nemoguardrails', version, needs);
  return startServer({
    command: (port) => [join(bin, 'python'), join(CONFIGS, 'serve.py'), `${port}`],
    ready: '/v1/rails/configs',
    env: {
      COLANGPATH: CONFIGS,
      MAIN_MODEL_BASE_URL: `${modelUrl}/v1`,
      OPENAI_BASE_URL: `${modelUrl}/v1`,
      OPENAI_API_KEY: 'unused',
      NEMO_GUARDRAILS_DISABLE_CHAT_UI: 'true',
    },
  });
}
