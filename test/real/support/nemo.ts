import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromPypi } from './install.js';
import { startServer } from './server.js';

export const NEMO_VERSION = '0.24.1';

/** A NeMo Guardrails server with the configurations in nemo/, before the chat API at `modelUrl`. */
export async function startNemo(modelUrl: string, version = NEMO_VERSION) {
  const bin = await fromPypi('nemoguardrails', version, { extras: 'server' });
  return startServer({
    command: (port) => [join(bin, 'python'), fileURLToPath(new URL('nemo/serve.py', import.meta.url)), `${port}`],
    ready: '/v1/rails/configs',
    env: { MAIN_MODEL_BASE_URL: `${modelUrl}/v1`, OPENAI_API_KEY: 'unused', NEMO_GUARDRAILS_DISABLE_CHAT_UI: 'true' },
  });
}
