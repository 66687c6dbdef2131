// The tests themselves are in vllm-sglang/, and run in a network namespace.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { wanted } from './support/wanted.js';

test.runIf(wanted('vllm') || wanted('sglang'))('vLLM and SGLang', { timeout: 3_600_000 }, async () => {
  const vitest = ['npx', 'vitest', 'run', '--config', 'vitest.real.config.ts', 'test/real/vllm-sglang/'];
  const child = spawn('npx', ['tsx', 'test/real/vllm-sglang/isolated.ts', ...vitest], { stdio: 'inherit' });
  expect((await once(child, 'exit'))[0], 'the exit code of the tests above').toBe(0);
});
