import { createHash } from 'node:crypto';
import { type Group, meanTokens, planGroup } from '../../engine/plan.js';
import type { Target } from '../../engine/target.js';
import { type ReadyWorkload, strataOf } from '../../engine/workloads.js';
import type { Arrivals } from '../../load/schedule.js';
import { isLatencyMetric, limitsOf, type Slo } from '../../scenario/metrics.js';
import { callsOf } from './sizing.js';
import type { Step } from './trial.js';

/**
 * `size` items at even steps through the workload in order of stratum and length, so that the part has the same
 * make-up and costs the server about as much a call. It lets a slow step be shorter than one pass.
 */
export function partOf(workload: ReadyWorkload, size: number): ReadyWorkload {
  const strata = strataOf(workload.items);
  const sorted = workload.items
    .map((item, index) => ({ item, stratum: strata[index] ?? '' }))
    .sort((a, b) => Number(a.stratum > b.stratum) - Number(a.stratum < b.stratum) || a.item.tokens - b.item.tokens);
  const items = Array.from({ length: size }, (_, at) => Math.floor(((at + 0.5) * sorted.length) / size)).flatMap(
    (place) => sorted[place]?.item ?? [],
  );
  const sampleSha256 = createHash('sha256').update(`${workload.sampleSha256} ${size}`).digest('hex');
  return { ...workload, name: `${workload.name}~${size}`, items, sampleSha256 };
}

const DEFAULT_ARRIVALS: Arrivals = { kind: 'poisson' };
/** A whole pass is preferred to a part when it is at most this much longer. */
const WHOLE_PASS_SLACK = 1.5;

/** One arm under one workload and cap. */
export interface Search {
  index: number;
  target: Target;
  baseline: Target | undefined;
  workload: ReadyWorkload;
  concurrency: number;
  slo: Slo;
  seed: number;
  /** The least time for which a confirmation holds its rate. */
  holdMs: number | undefined;
}

export const idleMsOf = ({ target, workload }: Search): number => target.expectedMs(meanTokens(workload));

/** In a part, one item would decide an accuracy limit, and a mix's rare workload would have the wrong weight. */
function needsEveryItem({ slo, workload }: Search): boolean {
  const limitsAccuracy = limitsOf(slo).some(([metric]) => !isLatencyMetric(metric) && metric !== 'errorRate');
  return limitsAccuracy || workload.items.some(({ part }) => part !== undefined);
}

/** The cells of a search's `number`th step, the baseline's first. Pure. */
export function planStep(search: Search, step: Step, number: number, timedShare = 1): Group {
  const { target, baseline, workload, concurrency, slo, seed, holdMs } = search;
  const { load, arrivals = DEFAULT_ARRIVALS } = workload;
  const items = workload.items.length;
  const calls = callsOf(step, { slo, load, arrivals, items, latencyMs: idleMsOf(search), timedShare, holdMs });
  const replayed = calls * WHOLE_PASS_SLACK >= items || needsEveryItem(search) ? workload : partOf(workload, calls);
  // One long turn shows a slow backlog that short ones would drain; but an arm and its baseline must share any drift.
  const rounds = baseline && step.step === 'confirm' && holdMs === undefined ? load.rounds : 1;
  return planGroup(replayed, baseline ? [baseline, target] : [target], seed, {
    rate: step.rate,
    concurrency,
    load: { passes: Math.ceil(calls / replayed.items.length), rounds },
    defaultArrivals: DEFAULT_ARRIVALS,
    tag: `${step.step}${search.index + 1}.${number}`,
    marks: { purpose: step.step === 'search' ? 'explore' : 'stress', step: step.step },
  });
}
