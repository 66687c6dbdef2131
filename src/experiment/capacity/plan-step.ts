import type { Step } from '../../analysis/capacity/search.js';
import type { Arrivals } from '../../load/schedule.js';
import { isLatencyMetric } from '../../scenario/metrics.js';
import { limitsOf, type Slo } from '../../scenario/slo.js';
import { type Group, meanTokens, planGroup } from '../plan.js';
import type { Target } from '../target.js';
import type { ReadyWorkload } from '../workloads.js';
import { partOf } from './part.js';
import { callsOf } from './sizing.js';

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
}

export const idleMsOf = ({ target, workload }: Search): number => target.expectedMs(meanTokens(workload));

/** In a part, one item would decide an accuracy limit, and a mix's rare workload would have the wrong weight. */
function needsEveryItem({ slo, workload }: Search): boolean {
  const limitsAccuracy = limitsOf(slo).some(([metric]) => !isLatencyMetric(metric) && metric !== 'errorRate');
  return limitsAccuracy || workload.items.some(({ part }) => part !== undefined);
}

/** The cells of a search's `number`th step, the baseline's first. Pure. */
export function planStep(search: Search, step: Step, number: number, timedShare = 1): Group {
  const { target, baseline, workload, concurrency, slo, seed } = search;
  const { load, arrivals = DEFAULT_ARRIVALS } = workload;
  const items = workload.items.length;
  const calls = callsOf(step, { slo, load, arrivals, items, latencyMs: idleMsOf(search), timedShare });
  const replayed = calls * WHOLE_PASS_SLACK >= items || needsEveryItem(search) ? workload : partOf(workload, calls);
  // One long turn shows a slow backlog that short ones would drain; but an arm and its baseline must share any drift.
  const rounds = baseline && step.step === 'confirm' ? load.rounds : 1;
  return planGroup(replayed, baseline ? [baseline, target] : [target], seed, {
    rate: step.rate,
    concurrency,
    load: { passes: Math.ceil(calls / replayed.items.length), rounds },
    defaultArrivals: DEFAULT_ARRIVALS,
    tag: `${step.step}${search.index + 1}.${number}`,
    marks: { step: step.step },
  });
}
