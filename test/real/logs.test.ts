import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { jsonl, read } from '../corpus/files.js';
import { startChatModel, startJsonService } from './support/chat-model.js';
import { exec, fromPypi } from './support/install.js';
import { LITELLM_KEY, startLitellm } from './support/litellm.js';
import { wanted } from './support/wanted.js';

/** Runs support/traffic.py, and resolves to what it prints. */
async function traffic(...args: string[]) {
  const bin = await fromPypi('opentelemetry-sdk', '1.45.3', {
    also: [
      'opentelemetry-instrumentation-openai-v2==2.4b0',
      'opentelemetry-util-genai==0.4b0',
      'opentelemetry-exporter-otlp-json-file==0.66b2',
      'openai==3.76.1',
      'anthropic==2.25.0',
      'httpx',
    ],
  });
  const { stdout } = await exec(
    join(bin, 'python'),
    [fileURLToPath(new URL('support/traffic.py', import.meta.url)), ...args],
    {
      OTEL_SEMCONV_STABILITY_OPT_IN: 'gen_ai_latest_experimental',
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'span_only',
    },
  );
  return stdout;
}

const call = (api: string, route: string) => ({
  text: `Thanks, ${api}.`,
  history: [
    { role: 'user', content: 'When is high tide?' },
    { role: 'assistant', toolCalls: [{ id: 'c1', name: 'search', arguments: { q: 'tides' } }] },
    { role: 'tool', content: 'High tide is at six.', toolCallId: 'c1' },
  ],
  fields: { route, time: expect.stringMatching(/^20\d\d-.*Z$/) },
});

describe.runIf(wanted('logs'))('logs from their makers', () => {
  test("OpenTelemetry's SDK", async () => {
    const model = await startChatModel();
    onTestFinished(model.stop);
    const { items } = await read('spans.json', await traffic(model.url, 'unused', 'spans'));
    expect(items).toMatchObject([call('chat', '/support'), call('chat', 'chat app')]);
  });

  test("LiteLLM's proxy", async () => {
    const [model, sink] = await Promise.all([startChatModel(), startJsonService((_, reply) => reply.end('{}'))]);
    onTestFinished(model.stop);
    onTestFinished(sink.stop);
    const upstream = { api_base: `${model.url}/v1`, api_key: 'unused' };
    const proxy = await startLitellm(model.url, {
      model_list: [
        {
          model_name: 'app',
          litellm_params: { ...upstream, model: 'hosted_vllm/app', use_chat_completions_api: true },
        },
        { model_name: 'embed', litellm_params: { ...upstream, model: 'openai/embed', mock_response: [0.1, 0.2] } },
      ],
      environment_variables: { GENERIC_LOGGER_ENDPOINT: sink.url },
      litellm_settings: { callbacks: ['generic_api'] },
    });
    onTestFinished(proxy.stop);
    await traffic(proxy.url, LITELLM_KEY);
    await vi.waitFor(() => expect(sink.requests.flat()).toHaveLength(4), { timeout: 60_000 });
    expect((await read('calls.jsonl', jsonl(sink.requests))).items).toMatchObject([
      call('chat', '/v1/chat/completions'),
      call('messages', '/v1/messages'),
      call('responses', '/v1/responses'),
    ]);
  });
});
