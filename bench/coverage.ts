// How often a 95% interval holds the truth. Seeded and simulated, so any machine gives the figures in docs/ci.md.
// tsx bench/coverage.ts [TRIALS]
import { COLUMNS, coverage } from '../test/support/coverage.js';

const trials = Number(process.argv[2] ?? 2000);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

console.log('| Server | Calls | p50 | p95 | p99 | Added p99 | Difference | Ratio | No upper bound |');
for (const { name, server, calls, least } of COLUMNS) {
  const { held, unbounded } = coverage(server, calls, trials, 4_000_000);
  console.log(`| ${name} | ${calls} | ${[...Object.values(held), unbounded].map(percent).join(' | ')} |`);
  if (Object.values(held).some((share) => share < least)) process.exitCode = 1;
}
