import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cached, exec, fromCondaForge, fromPypi } from './support/install.js';
import { startServer } from './support/server.js';

export const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
export const LLAMA_CPP = '9222';
export const OLLAMA = '0.24.0';
const FILES = ['config', 'generation_config', 'tokenizer', 'tokenizer_config', 'special_tokens_map'];

/** Starts Ollama and has it import `from`, a GGUF file or a folder of safetensors, as the model `smol`. */
export async function startOllama(from: string, parameters: Record<string, number> = {}) {
  const ollama = join(await fromCondaForge('ollama', OLLAMA, { also: ['ollama=*=cpu*'] }), 'ollama');
  const server = await startServer({
    command: (port) => ['sh', '-c', `HOME="$PWD" OLLAMA_HOST=127.0.0.1:${port} exec "$0" serve`, ollama],
    ready: '/api/version',
    env: { OLLAMA_NO_CLOUD: '1' },
  });
  const run = (...args: string[]) => exec(ollama, args, { OLLAMA_HOST: server.url });
  const settings = Object.entries({ num_thread: 1, ...parameters }).map(
    ([name, value]) => `PARAMETER ${name} ${value}`,
  );
  const modelfile = `${from}.Modelfile`;
  writeFileSync(modelfile, [`FROM ${from}`, ...settings].join('\n'));
  await run('create', 'smol', '--file', modelfile);
  // The model runs in a process of its own, which would outlive a killed server. `stop` returns before it has ended.
  async function unload() {
    await run('stop', 'smol');
    for (let tries = 0; tries < 100 && (await run('ps')).stdout.includes('smol'); tries++) await sleep(100);
  }
  return { ...server, run, stop: () => unload().finally(server.stop) };
}

/** The model as a GGUF file. llama.cpp's conda package has no converter, and Ollama's needs no Python. */
export async function ggufModel() {
  const folder = await cached('smollm2-135m-gguf', [MODEL, OLLAMA], async (folder) => {
    mkdirSync(folder, { recursive: true });
    const weights = join(folder, 'weights');
    const files = [...FILES.map((name) => `${name}.json`), 'model.safetensors'];
    const hf = join(await fromPypi('huggingface_hub', '2.8.0'), 'hf');
    await exec(hf, ['download', MODEL, ...files, '--local-dir', weights], { HF_HUB_DISABLE_TELEMETRY: '1' });
    const ollama = await startOllama(weights);
    try {
      const { stdout } = await ollama.run('show', 'smol', '--modelfile');
      copyFileSync(/^FROM (.+)$/m.exec(stdout)?.[1] ?? '', join(folder, 'smol.gguf'));
    } finally {
      await ollama.stop();
    }
    rmSync(weights, { recursive: true });
  });
  return join(folder, 'smol.gguf');
}

export async function startLlamaCpp() {
  const program = join(await fromCondaForge('llama.cpp', LLAMA_CPP, { also: ['llama.cpp=*=cpu*'] }), 'llama-server');
  const settings =
    '--host 127.0.0.1 --alias smol --threads 1 --ctx-size 2048 --parallel 2 --metrics --no-prefill-assistant';
  const model = await ggufModel();
  return startServer({
    command: (port) => [program, '--model', model, '--port', `${port}`, ...settings.split(' ')],
    ready: '/health',
  });
}
