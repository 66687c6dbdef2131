import type { Accuracy } from '../../figures/accuracy/confusion.js';
import { type AddedKey, addedTimes, MEASURES } from '../../figures/measures.js';
import type { Slo } from '../../scenario/metrics.js';
import { UNKNOWN } from '../../stats/estimate.js';
import { eventsOf } from '../../store/event.js';
import { warningEvent } from '../../store/events.js';
import type { Run } from '../../store/run.js';
import { evidenceOf, type StepFigures } from './assess-step.js';
import { auditStep } from './audit-step.js';
import { failureBehind, waitedForCap } from './causes.js';
import { type Conclusion, conclude } from './conclude.js';
import { withEarlier } from './estimate.js';
import { type SearchEvent, searchEndEvent, searchEvent, stepEvent } from './events.js';
import { planReplicas, type ReplicaPlan } from './replicas.js';
import { skippedChecks } from './skipped-checks.js';
import { heldMsOf, throughputOf } from './tally.js';
import { standing, type Trial } from './trial.js';

/** One step of a search. */
export interface CurvePoint
  extends Pick<Trial, 'rate' | 'step' | 'result' | 'missed'>,
    Pick<StepFigures, 'calls' | 'items' | 'saturated' | 'errorRate' | AddedKey>,
    Pick<Accuracy, 'effectiveTpr' | 'effectiveFpr'> {
  cell: string;
  /** Cut short as hopeless. */
  stopped: boolean;
  /** Run again afterwards, since a stall could explain it; only the repeat counts. */
  repeated: boolean;
  /** Verdicts a second while the backlog grew: the most that the server can do. Null unless saturated. */
  throughput: number | null;
}

/** One search for the highest rate that meets the SLO. */
export interface Capacity extends Conclusion {
  arm: string;
  workload: string;
  /** What its rates count. Calls unless given. */
  unit?: 'calls' | 'tasks';
  concurrency: number;
  /** How the calls were spaced. */
  arrivals: string | null;
  /**
   * The limits by metric, in milliseconds and fractions.
   * @type map of number
   */
  slo: Slo;
  /** The commonest cause of failed calls, such as `HTTP 429`, if those and not slow calls broke the SLO at `failsAt`. */
  failure?: string;
  /** The cell that ran at `rate`. */
  cell: string | null;
  /** How long that cell held `rate` without a break. Nothing is known of a longer time. */
  heldMs: number | null;
  /** Why that cell's figures may flatter the server, so that `rate` is not confirmed. */
  objections?: string[];
  /** Under `--plan-for`: the replicas and their cost. */
  plan: ReplicaPlan | null;
  /** Each step, by rising rate. */
  curve: CurvePoint[];
}

export interface CapacityFigures {
  /** Only in a `capacity` run: an entry for each search. */
  capacity?: Capacity[];
}

function capacityOf(search: SearchEvent, run: Run, cells: readonly StepFigures[]): Capacity {
  const isMine = (event: { search: number }): boolean => event.search === search.search;
  const steps = eventsOf(run, stepEvent)
    .filter(isMine)
    .flatMap(({ cell: id, stopped }) => {
      const figures = cells.find((cell) => cell.id === id);
      const data = run.cells.find(({ plan }) => plan.id === id);
      if (!figures || !data) return [];
      const baseline = cells.find(({ group, arm }) => group === figures.group && arm === figures.baseline);
      const evidence = search.fitted ? evidenceOf(data, run, figures, search.slo) : {};
      return [{ ...auditStep(figures, baseline, search.slo, stopped), ...evidence, figures, data, stopped }];
    })
    .map((trial, index, all) => withEarlier(trial, all.slice(0, index)));
  const counted = standing(steps);
  const rising = steps.toSorted((a, b) => a.rate - b.rate);
  const lightest = rising.find(({ result }) => result === 'pass')?.data;

  const timedOut = eventsOf(run, warningEvent).some(({ code }) => code === 'out-of-time');
  const end = eventsOf(run, searchEndEvent).find(isMine)?.reason ?? (timedOut ? 'max-time' : undefined);
  const conclusion = conclude(steps, search.maxRate, end);
  for (const { result, missed, data, rate } of steps) {
    if (result !== 'fail' || missed.includes('generator') || !waitedForCap(data, lightest)) continue;
    missed.unshift('concurrency');
    if (rate === conclusion.failsAt) conclusion.limitedBy = 'concurrency';
  }
  const estimate = search.fitted ? conclusion.estimate : UNKNOWN;
  const atRate = counted.findLast(({ rate, result }) => rate === conclusion.rate && result !== 'fail');
  const failing = counted.findLast(({ rate, result }) => rate === conclusion.failsAt && result === 'fail');
  const failure = failing && failureBehind(conclusion, failing.figures);
  const objections = [
    atRate &&
      skippedChecks(
        atRate.data,
        steps.map(({ data }) => data),
      ),
    ...(['objections', 'timeObjections', 'loadObjections'] as const).map((key) => atRate?.figures[key]),
  ].flatMap((words) => words ?? []);
  const { items = [] } = run.manifest.workloads.find(({ name }) => name === search.workload) ?? {};
  return {
    arm: search.arm,
    workload: search.workload,
    ...(items.some(({ stepKinds }) => stepKinds) && { unit: 'tasks' }),
    ...conclusion,
    ...(failure && { failure }),
    ...(objections.length > 0 && { confirmed: false, objections }),
    estimate,
    concurrency: search.concurrency,
    arrivals: steps[0]?.figures.arrivals ?? null,
    slo: search.slo,
    cell: atRate?.figures.id ?? null,
    heldMs: atRate ? heldMsOf(atRate.data) : null,
    plan:
      search.plan && atRate
        ? planReplicas(atRate.data, search.plan.forRate, search.plan.headroom, estimate.high)
        : null,
    curve: rising.map((trial) => {
      const { rate, step, result, missed, stopped, figures, data } = trial;
      const { id, calls, items, saturated, errorRate, accuracy } = figures;
      return {
        rate,
        step,
        result,
        missed,
        cell: id,
        stopped,
        repeated: !counted.includes(trial),
        calls,
        items,
        saturated,
        throughput: saturated ? throughputOf(data) : null,
        ...addedTimes((measure) => figures[MEASURES[measure].added]),
        errorRate,
        effectiveTpr: accuracy.effectiveTpr,
        effectiveFpr: accuracy.effectiveFpr,
      };
    }),
  };
}

/** Judges every step again from the logs; the events say only which search it belongs to. */
export function capacityFigures(run: Run, cells: readonly StepFigures[]): CapacityFigures {
  if (run.manifest.kind !== 'capacity') return {};
  return { capacity: eventsOf(run, searchEvent).map((search) => capacityOf(search, run, cells)) };
}
