// Runs a command where `vllm` and `sglang` serve on the CPU, and $MODEL with $TEMPLATE stands in for a guard model:
//   npx tsx test/real/vllm-sglang/isolated.ts COMMAND [ARGUMENT...]
// SGLang's scheduler listens on every interface whatever it is told, so the command gets a network namespace with
// loopback alone. It needs Linux, with `unshare` and `ip`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CHAT_MODEL, downloadModel, installServers, makeClassifier, VERSIONS } from './install.js';

const ON_A_CPU = {
  VLLM_NO_USAGE_STATS: '1',
  DO_NOT_TRACK: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  HF_HUB_OFFLINE: '1',
  VLLM_HOST_IP: '127.0.0.1',
  VLLM_LOOPBACK_IP: '127.0.0.1',
  SGLANG_HOST_IP: '127.0.0.1',
  MASTER_ADDR: '127.0.0.1',
  GLOO_SOCKET_IFNAME: 'lo',
  VLLM_TARGET_DEVICE: 'cpu',
  VLLM_CPU_KVCACHE_SPACE: '1',
  VLLM_CPU_OMP_THREADS_BIND: 'nobind',
  SGLANG_USE_CPU_ENGINE: '1',
  OMP_NUM_THREADS: '1',
  // Compiling their source anew in each process would be most of a start.
  PYTHONDONTWRITEBYTECODE: '',
  // Without it, vLLM compiles for about a minute on its first call with logprobs.
  TORCHDYNAMO_DISABLE: '1',
};

const python = join(await installServers(), 'python');
const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const provided = {
  MODEL: await downloadModel(CHAT_MODEL),
  TEMPLATE: beside('stand-in.jinja'),
  CLASSIFIER: await makeClassifier(),
  RAILGAUGE_ISOLATED: '1',
};
const commands = mkdtempSync(join(tmpdir(), 'railgauge-stacks-'));
for (const name of Object.keys(VERSIONS)) {
  const launcher = beside(`${name}_on_cpu.py`);
  writeFileSync(join(commands, name), `#!/bin/sh\nexec "${python}" "${launcher}" "$@"\n`, { mode: 0o755 });
}

const inside = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...process.argv.slice(2)];
const child = spawn('unshare', ['--map-root-user', '--net', ...inside], {
  env: { ...process.env, ...ON_A_CPU, ...provided, PATH: commands + delimiter + process.env.PATH },
  stdio: 'inherit',
});
const [code] = await once(child, 'exit');
rmSync(commands, { recursive: true });
process.exitCode = code ?? 1;
