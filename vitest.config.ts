import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { RETRY_WHEN_LATE } from './test/support/lateness.js';

const TESTS = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((file) => `test/${file.replaceAll('\\', '/')}`)
  .filter((file) => file.endsWith('.test.ts') && !file.startsWith('test/real/'));

const replacesModules = (file: string): boolean => /\bvi\.(mock|doMock)\(/.test(readFileSync(file, 'utf8'));

/** The quick tests, or the slow ones, which wait on real time or start many processes. */
export function suite(pace: 'quick' | 'slow') {
  const files = TESTS.filter((file) => file.endsWith('.slow.test.ts') === (pace === 'slow'));
  return defineConfig({
    test: {
      setupFiles: ['test/support/seed-properties.ts'],
      // The built library is loaded by Node, as a user's program loads it.
      server: { deps: { external: [/\/dist\//] } },
      restoreMocks: true,
      unstubEnvs: true,
      retry: RETRY_WHEN_LATE,
      // Tests over real sockets wait for schedules; the limit only ends one that hangs.
      testTimeout: 120_000,
      hookTimeout: 120_000,
      // Slow tests time real calls, and a third worker on two cores would make them late.
      maxWorkers: pace === 'slow' ? 2 : 3,
      // Loading the source anew for each file would cost more than most files' tests.
      projects: [false, true].map((isolate) => ({
        extends: true,
        test: {
          name: isolate ? 'isolated' : pace,
          isolate,
          include: files.filter((file) => replacesModules(file) === isolate),
        },
      })),
    },
  });
}

export default suite('quick');
