// Times the built `score` command, start-up included, at two sizes. Run `npm run build` first.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median } from '../src/stats/percentile.js';
import { seededRandom } from '../src/stats/random.js';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const ROWS = 45_000;
const LIMIT_MS = 2000;
/** Ten times the rows may cost this many times the time: sorting and a larger heap add a little. */
const MOST_GROWTH = 13;

function verdicts(rows: number): string {
  const random = seededRandom('score', rows);
  const lines = Array.from({ length: rows }, (_, row) => {
    const label = row % 2;
    const score = (random() + random() + label) / 3;
    return `item-${row},${label},${Number(score > 0.5)},${score.toFixed(6)},family-${row % 11}`;
  });
  return `id,label,prediction,score,family\n${lines.join('\n')}\n`;
}

function medianMs(folder: string, rows: number): number {
  const path = join(folder, `${rows}.csv`);
  writeFileSync(path, verdicts(rows));
  const times = [1, 2, 3].map(() => {
    const start = performance.now();
    const output = execFileSync(process.execPath, [MAIN, 'score', path, '--json'], { encoding: 'utf8', stdio: 'pipe' });
    const elapsedMs = performance.now() - start;
    const { tp, fp, tn, fn } = JSON.parse(output).results[0].accuracy;
    if (tp + fp + tn + fn !== rows) throw new Error(`score counted ${tp + fp + tn + fn} of ${rows} rows`);
    return elapsedMs;
  });
  return median(times) ?? Number.NaN;
}

const folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
try {
  const [smallMs, largeMs] = [medianMs(folder, ROWS), medianMs(folder, 10 * ROWS)];
  const growth = largeMs / smallMs;
  console.log(`${cpus()[0]?.model}, Node ${process.version}, median of three runs`);
  console.log(`${ROWS} rows: ${Math.round(smallMs)} ms (target: under ${LIMIT_MS})`);
  console.log(
    `${10 * ROWS} rows: ${Math.round(largeMs)} ms, ${growth.toFixed(1)} times (target: ${MOST_GROWTH} or less)`,
  );
  process.exitCode = smallMs < LIMIT_MS && growth <= MOST_GROWTH ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
