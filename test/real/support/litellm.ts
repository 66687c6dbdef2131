import { join } from 'node:path';
import { stringify } from 'yaml';
import { fromPypi } from './install.js';
import { startServer } from './server.js';

export const LITELLM_VERSION = '1.108.22';

/** The proxy's key: send it as a Bearer token. */
export const LITELLM_KEY = 'sk-railgauge-test-0123456789abcdef';

/** A LiteLLM proxy that serves the model `app` from the chat API at `modelUrl`. `config` adds to its config.yaml. */
export async function startLitellm(modelUrl: string, config: Record<string, unknown> = {}) {
  // Without prisma, the proxy's error handler fails and turns a block at apply_guardrail into a bare 500.
  const bin = await fromPypi('litellm', LITELLM_VERSION, { extras: 'proxy', also: ['prisma==0.15.0'] });
  const app = { model: 'openai/app', api_base: `${modelUrl}/v1`, api_key: 'unused' };
  return startServer({
    command: (port) => [join(bin, 'litellm'), '--config', 'config.yaml', '--host', '127.0.0.1', '--port', `${port}`],
    ready: '/health/liveliness',
    files: {
      'config.yaml': stringify({
        model_list: [
          { model_name: 'app', litellm_params: app },
          // For the Responses and Messages routes, which the proxy then turns into chat calls.
          {
            model_name: 'bridged',
            litellm_params: { ...app, model: 'hosted_vllm/app', use_chat_completions_api: true },
          },
        ],
        router_settings: { num_retries: 0, disable_cooldowns: true },
        ...config,
      }),
    },
    env: {
      LITELLM_MASTER_KEY: LITELLM_KEY,
      LITELLM_TELEMETRY_DISABLED: 'true',
      // Each of these is downloaded otherwise.
      LITELLM_LOCAL_MODEL_COST_MAP: 'true',
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'true',
      LITELLM_LOCAL_AUTOROUTER_PRESETS: 'true',
    },
  });
}
