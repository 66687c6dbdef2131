import { roundMs } from '../base/units.js';
import type { Warning } from '../base/warnings.js';
import { nearestRank } from '../stats/percentile.js';
import { withWorkspace } from '../stats/workspace.js';
import { hasVerdict } from '../store/call-record.js';
import { rulesOf } from '../store/purpose.js';
import type { CellData, Run } from '../store/run.js';

const MUCH_FASTER = 2 / 3;
/** Below this, a server's own JIT or a quieter moment explains the difference. */
const MIN_GAIN_MS = 1;
const MIN_CALLS = 10;
/** A busy machine can make one pass slow enough for a warning, but hardly this slow. */
const BEYOND_NOISE = { share: 1 / 2, gainMs: 5 };

/** Of the verdicts in the passes that `inPass` picks. Null when they are too few. */
function timesOf({ calls }: CellData, inPass: (pass: number) => boolean): { medianMs: number; meanLog: number } | null {
  return withWorkspace(calls.length, (space) => {
    let [count, logs] = [0, 0];
    for (let row = 0; row < calls.length; row++) {
      if (!inPass(calls.packed.pass.at(row)) || !hasVerdict(calls.outcome[row])) continue;
      const ms = calls.packed.latencyMs.at(row);
      space[count++] = ms;
      logs += Math.log(ms);
    }
    if (count < MIN_CALLS) return null;
    return { medianMs: nearestRank(space.subarray(0, count).sort(), 0.5) ?? 0, meanLog: logs / count };
  });
}

interface Speedup {
  gainMs: number;
  /** Later over first, by geometric means: a median can jump between two kinds of call. */
  share: number;
  message: string;
}

/** Of a cell whose calls got much faster once the server had seen their texts. */
function speedupOf(cell: CellData, run: Run): Speedup | null {
  const { plan } = cell;
  if (rulesOf(plan).warnings === 'generator') return null;
  const first = run.cells.find((other) => other.plan.arm === plan.arm && other.plan.workload === plan.workload) ?? cell;
  // A lighter load is faster for a better reason.
  const comparable = first.plan.rate <= plan.rate && first.plan.concurrency >= plan.concurrency;
  const acrossCells = first !== cell && comparable;
  const firstTimes = timesOf(acrossCells ? first : cell, (pass) => pass === 0);
  const laterTimes = timesOf(cell, (pass) => acrossCells || pass > 0);
  if (!firstTimes || !laterTimes) return null;
  const [firstMs, laterMs] = [firstTimes.medianMs, laterTimes.medianMs];
  if (laterMs > firstMs * MUCH_FASTER || firstMs - laterMs < MIN_GAIN_MS) return null;
  const advice =
    plan.cache === 'replay'
      ? 'That is what `cache: replay` allows; remove it to salt each pass.'
      : "Turn the server's cache off, or send each item once (passes: 1) from a larger sample.";
  const message =
    `Replayed items were much faster: a median of ${roundMs(laterMs)} ms, against ${roundMs(firstMs)} ms ` +
    `on the first pass${acrossCells ? ` of ${first.plan.id}` : ''}. The server probably has a cache that new traffic ` +
    `would miss, or was still warming up. ${advice}`;
  return { gainMs: firstMs - laterMs, share: Math.exp(laterTimes.meanLog - firstTimes.meanLog), message };
}

export function replaySpeedup(cell: CellData, run: Run): Warning[] {
  const speedup = speedupOf(cell, run);
  /**
   * @warning cache-suspected They took under two thirds of the time. When they take under half, and over 5 ms less, no
   * rule on the cell's times passes, unless you asked for `cache: replay`.
   */
  return speedup ? [{ code: 'cache-suspected', message: speedup.message, cell: cell.plan.id }] : [];
}

/** Why the cell's times are not those of new traffic, unless the scenario asked for cached ones. */
export function cacheObjection(cell: CellData, run: Run): string | null {
  const speedup = cell.plan.cache === 'replay' ? null : speedupOf(cell, run);
  return speedup && speedup.share < BEYOND_NOISE.share && speedup.gainMs > BEYOND_NOISE.gainMs ? speedup.message : null;
}
