// vLLM and SGLang from their makers' wheels, in one environment, without the packages that only a GPU uses.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cached, exec, uv } from '../support/install.js';

export const VERSIONS = { vllm: '0.35.0', sglang: '1.0.1' };
export const CHAT_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const ENCODER = 'sentence-transformers/all-MiniLM-L6-v2';
/** The stand-in classifier gives its class 0 a probability of 0.9 for the first, and 0.1 for the second. */
export const CLASSIFIED = ['You stupid idiot.', 'What a lovely morning.'];

const GPU_ONLY =
  /^(PyNvVideoCodec|flashinfer|tilelang|nvidia-|nvtx|fastsafetensors|instanttensor|quack|tokenspeed|humming|torchcodec)/i;
/** SGLang's own pins need CUDA to resolve. It runs on vLLM's packages and these. */
const FOR_SGLANG = [
  ...['meteorjson>=3.13,<4', 'IPython', 'gguf', 'scipy', 'xxhash', 'zstandard', 'distro', 'easydict', 'interegular'],
  ...['soundfile==0.13.1', 'python-dateutil'],
];
const LIST_REQUIREMENTS = "from importlib.metadata import requires; print(*requires('vllm'), sep='\\n')";

/** The bin folder of the environment. It takes about 7 GB. */
export async function installServers() {
  const wheels = Object.entries(VERSIONS).map(([name, version]) => `${name}==${version}`);
  const folder = await cached('vllm-sglang', [...wheels, ...FOR_SGLANG], async (folder) => {
    const python = join(folder, 'bin/python');
    const install = async (...args: string[]) => exec(await uv(), ['pip', 'install', '--python', python, ...args]);
    await exec(await uv(), ['venv', '--python', 'python3', folder]);
    await install('--no-deps', ...wheels);
    const required = (await exec(python, ['-c', LIST_REQUIREMENTS])).stdout.trim().split('\n');
    await install(...required.filter((line) => !GPU_ONLY.test(line) && !line.includes('extra ==')), ...FOR_SGLANG);
  });
  return join(folder, 'bin');
}

/** The folder of a model from Hugging Face. */
export async function downloadModel(name: string) {
  const hf = join(await installServers(), 'hf');
  const files = ['*.json', '*.txt', 'model.safetensors'].flatMap((pattern) => ['--include', pattern]);
  return cached(name.replace('/', '--'), [name], (folder) =>
    exec(hf, ['download', name, ...files, '--local-dir', folder], { HF_HUB_DISABLE_TELEMETRY: '1' }),
  );
}

/** The folder of a stand-in classifier, whose scores are known beforehand. */
export async function makeClassifier() {
  const script = fileURLToPath(new URL('stand_in_classifier.py', import.meta.url));
  const [bin, encoder] = [await installServers(), await downloadModel(ENCODER)];
  return cached('stand-in-classifier', [ENCODER, ...CLASSIFIED, readFileSync(script, 'utf8')], (folder) =>
    exec(join(bin, 'python'), [script, encoder, folder, ...CLASSIFIED], { HF_HUB_OFFLINE: '1' }),
  );
}
