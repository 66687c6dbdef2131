// Times the built `score` command, start-up included, at two sizes. Run `npm run build` first.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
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

/** Has the command print its processor time, over all threads, as its last line. A busy machine inflates that less. */
const TELL_CPU =
  "data:text/javascript,process.on('exit',()=>{const{user,system}=process.cpuUsage();console.error((user+system)/1e3)})";

function timeScore(folder: string, rows: number): number {
  const path = join(folder, `${rows}.csv`);
  writeFileSync(path, verdicts(rows));
  const runs = [1, 2, 3].map(() => {
    const start = performance.now();
    const args = ['--import', TELL_CPU, MAIN, 'score', path, '--json'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    const elapsedMs = performance.now() - start;
    if (status !== 0) throw new Error(stderr);
    const { tp, fp, tn, fn } = JSON.parse(stdout).results[0].accuracy;
    if (tp + fp + tn + fn !== rows) throw new Error(`score counted ${tp + fp + tn + fn} of ${rows} rows`);
    return { elapsedMs, cpuMs: Number(stderr.trim().split('\n').at(-1)) };
  });
  const medianOf = (key: 'elapsedMs' | 'cpuMs'): number =>
    Math.round(median(runs.map((run) => run[key])) ?? Number.NaN);
  console.log(`${rows} rows: ${medianOf('elapsedMs')} ms, using ${medianOf('cpuMs')} ms of processor time`);
  return medianOf('elapsedMs');
}

const folder = mkdtempSync(join(tmpdir(), 'railgauge-bench-'));
try {
  console.log(`${cpus()[0]?.model}, load average ${loadavg()[0]}, Node ${process.version}, medians of three runs`);
  const smallMs = timeScore(folder, ROWS);
  const growth = timeScore(folder, 10 * ROWS) / smallMs;
  console.log(`Under ${LIMIT_MS} ms: ${smallMs < LIMIT_MS ? 'met' : 'missed'}.`);
  console.log(`Ten times the rows took ${growth.toFixed(1)} times as long; the target is ${MOST_GROWTH} or less.`);
  process.exitCode = smallMs < LIMIT_MS && growth <= MOST_GROWTH ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
