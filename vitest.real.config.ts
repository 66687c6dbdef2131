import { defineConfig } from 'vitest/config';
import { RETRY_WHEN_LATE } from './test/support/lateness.js';

// These tests install and start real servers, one at a time.
export default defineConfig({
  test: {
    include: ['test/real/**/*.test.ts'],
    // vllm-sglang.test.ts runs these in a network namespace. Outside it they hold no test, which would fail them.
    exclude: process.env.RAILGAUGE_ISOLATED ? [] : ['test/real/vllm-sglang/**'],
    fileParallelism: false,
    retry: RETRY_WHEN_LATE,
    testTimeout: 900_000,
    hookTimeout: 1_800_000,
  },
});
