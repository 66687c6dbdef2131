import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/real/**', '**/*.slow.test.ts'],
    setupFiles: ['test/support/seed-properties.ts'],
    // Tests over real sockets wait for schedules; the limit only ends one that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
  },
});
