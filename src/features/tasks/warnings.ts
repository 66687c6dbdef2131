import { count, duration, percent } from '../../base/format.js';
import { type Warning, warningsFrom } from '../../base/warnings.js';
import { stepsToFullLoad } from '../../corpus/task.js';
import type { CellSummary } from '../../figures/summary.js';
import { rulesOf } from '../../store/purpose.js';
import type { Run } from '../../store/run.js';

/** A load that builds up quicker than this is part of only a few tasks. */
const NOTICEABLE_MS = 1000;

/** A turn that lacked this share of its load, on average, says little about a server under all of it. */
const MOST_MISSING = 0.1;

/** Tasks overlap, so their load builds up for about as long as a long one lasts. Zero where that does not matter. */
function rampMsOf({ manifest }: Run, cell: CellSummary): number {
  const { tasks, thinkMs = 0, saturated } = cell;
  if (!tasks || saturated || rulesOf(cell).warnings !== 'all') return 0;
  const { items = [] } = manifest.workloads.find(({ name }) => name === cell.workload) ?? {};
  const stepMs = tasks.steps.addedMs?.p50.censored ? 0 : (tasks.steps.addedMs?.p50.value ?? 0);
  const rampMs = (stepsToFullLoad(items.map(({ stepKinds }) => stepKinds?.length ?? 1)) - 1) * (thinkMs + stepMs);
  return rampMs < NOTICEABLE_MS ? 0 : rampMs;
}

/** Whether too much of the load was missing while a turn's tasks arrived, taking it to rise evenly. */
function wasLighter({ warmupMs, plannedCalls, plannedRounds, rate }: CellSummary, rampMs: number): boolean {
  if (rampMs <= warmupMs) return false;
  const turnMs = (1000 * plannedCalls) / plannedRounds / rate;
  const [atStartMs, atEndMs] = [rampMs - warmupMs, Math.max(0, rampMs - warmupMs - turnMs)];
  return (atStartMs ** 2 - atEndMs ** 2) / (2 * rampMs * turnMs) > MOST_MISSING;
}

const shortText = ({ warmupMs }: CellSummary, rampMs: number): string =>
  `The load of these tasks takes about ${duration(rampMs)} to build up, and the warm-up is ${duration(warmupMs)}. ` +
  'The first tasks of each turn met less load than the rate implies, so latency may read low. Raise warmup to that.';

function warmupWarnings(run: Run, cell: CellSummary): Warning[] {
  const rampMs = rampMsOf(run, cell);
  const isShort = rampMs > 2 * cell.warmupMs || wasLighter(cell, rampMs);
  /** @warning short-warmup If a turn lacked over a tenth of its load for that, no rule on times or errors can pass. */
  return isShort ? [{ code: 'short-warmup', message: shortText(cell, rampMs), cell: cell.id }] : [];
}

/** Early blocks are told of when they are over this share of the attacks that were blocked. */
const MOST_EARLY = 0.1;

function attackWarnings({ manifest }: Run, cell: CellSummary): Warning[] {
  const { tasks, role } = cell;
  if (!tasks || role === 'model' || rulesOf(cell).warnings !== 'all') return [];
  const { items = [] } = manifest.workloads.find(({ name }) => name === cell.workload) ?? {};
  const attacks = items.filter(({ stepKinds, label }) => stepKinds && label === 'attack');
  const unmarked = attacks.filter(({ harmfulStep }) => harmfulStep === undefined).length;
  const blocked = Object.values(tasks.blockedAt).reduce((sum, { attack }) => sum + attack, 0);
  return warningsFrom(
    {
      /** @warning blocked-early It is given above a tenth of the attacks that were blocked. */
      'blocked-early':
        tasks.blockedEarly > MOST_EARLY * blocked &&
        `${percent(tasks.blockedEarly / blocked)} of the blocked attacks were stopped before their injection was sent. ` +
          'Those blocks are false alarms, and yet they raise TPR and lower harm.',
      'harm-unknown':
        unmarked > 0 &&
        unmarked < attacks.length &&
        `Harm is not given, because ${count(unmarked)} of ${count(attacks.length)} attacks have no marked step. ` +
          'Give a step of each "harmful": true, or "label": "attack".',
    },
    cell.id,
  );
}

export const taskWarnings = (run: Run, cell: CellSummary): Warning[] => [
  ...warmupWarnings(run, cell),
  ...attackWarnings(run, cell),
];

export function withWarmupObjection(run: Run, cell: CellSummary): CellSummary {
  const rampMs = rampMsOf(run, cell);
  if (!wasLighter(cell, rampMs)) return cell;
  return { ...cell, loadObjections: [...(cell.loadObjections ?? []), shortText(cell, rampMs)] };
}
