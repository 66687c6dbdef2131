import { duration } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { stepsToFullLoad } from '../../corpus/task.js';
import type { CellSummary } from '../../figures/summary.js';
import { rulesOf } from '../../store/purpose.js';
import type { Run } from '../../store/run.js';

/** A load that builds up quicker than this is part of only a few tasks. */
const NOTICEABLE_MS = 1000;

/** Tasks overlap, so their load builds up for about as long as a long one lasts. */
export function warmupWarnings({ manifest }: Run, cell: CellSummary): Warning[] {
  const { tasks, thinkMs = 0, warmupMs, saturated, id } = cell;
  if (!tasks || saturated || rulesOf(cell).warnings !== 'all') return [];
  const { items = [] } = manifest.workloads.find(({ name }) => name === cell.workload) ?? {};
  const stepMs = tasks.steps.addedMs?.p50.censored ? 0 : (tasks.steps.addedMs?.p50.value ?? 0);
  const rampMs = (stepsToFullLoad(items.map(({ stepKinds }) => stepKinds?.length ?? 1)) - 1) * (thinkMs + stepMs);
  if (rampMs < Math.max(NOTICEABLE_MS, 2 * warmupMs)) return [];
  const message =
    `The load of these tasks takes about ${duration(rampMs)} to build up, and the warm-up is ${duration(warmupMs)}. ` +
    'The first tasks of each turn met less load than the rate implies, so latency may read low. Raise warmup to that.';
  return [{ code: 'short-warmup', message, cell: id }];
}
