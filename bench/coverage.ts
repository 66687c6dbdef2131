// How often a 95% interval holds the truth. docs/method.md has the figures.
// npm run bench -- coverage, or tsx bench/coverage.ts [TRIALS]
import { fileURLToPath } from 'node:url';
import { COLUMNS, coverage } from '../test/support/coverage.js';

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export function printCoverage(trials = 1000): void {
  console.log('| Server | Calls | p50 | p95 | p99 | Added p99 | Difference | Ratio | No upper bound |');
  for (const { name, server, calls, least } of COLUMNS) {
    const { held, unbounded } = coverage(server, calls, trials, 4_000_000);
    console.log(`| ${name} | ${calls} | ${[...Object.values(held), unbounded].map(percent).join(' | ')} |`);
    if (Object.values(held).some((share) => share < least)) process.exitCode = 1;
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) printCoverage(...process.argv.slice(2).map(Number));
