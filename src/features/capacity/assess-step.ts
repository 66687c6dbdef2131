import type { CoreFigures } from '../../figures/cell.js';
import { type Decision, decide } from '../../figures/decide.js';
import { MIN_CALLS } from '../../figures/intervals.js';
import { heldEstimate, type MetricFigures, percentileOf } from '../../figures/metrics.js';
import type { Objections } from '../../figures/objections.js';
import { boundOf, isLatencyMetric, limitsOf, type Metric, type Slo } from '../../scenario/metrics.js';
import { type Estimate, isCensored, type PercentileEstimate, type PercentileName } from '../../stats/estimate.js';
import type { CellData, Run } from '../../store/run.js';
import { limitTallies, quotaOf, throughputOf } from './tally.js';
import type { Limiter, Trial } from './trial.js';

export type StepFigures = CoreFigures & MetricFigures & Objections;

/** A send this late shows that the machine paused, if it is also this share of the tightest latency limit. */
const STALL = { ms: 10, share: 0.25 };

/** Latency gained for each ms that passes: half of what an overload of 5% gains. */
const MAX_GROWTH = 0.025;

/** Without a limit on errors. It is what a limit on the p95 lets through; one on the median would let through half. */
const MOST_UNLIMITED_FAILURES = 0.05;

interface LimitResult {
  metric: Metric;
  estimate: Estimate | PercentileEstimate | null;
  /** By the point estimate; null without one. */
  met: boolean | null;
  decision: Decision;
  /** A latency that is nearer its limit than its own lower bound. */
  isClose: boolean;
}

function limitResult(cell: StepFigures, metric: Metric, limit: number): LimitResult {
  const estimate = heldEstimate(cell, metric);
  const value = estimate?.value ?? null;
  const bound = boundOf(metric);
  // A censored percentile misses even a limit that is longer than the timeout.
  const within = value === null ? null : bound === 'max' ? value <= limit : value >= limit;
  const isClose = isLatencyMetric(metric) && value !== null && 2 * value - (estimate?.low ?? value) > limit;
  const met = isCensored(estimate) ? false : within;
  return { metric, estimate, met, decision: decide(estimate, bound, limit), isClose };
}

/**
 * Whether latency ended a step's one turn well above where it began. `saturated` asks for a steady climb, which
 * random arrivals or service times hide in a short step; here the step has to show that the server kept up.
 */
function fellBehind({ plannedRounds, rounds, calls, rate }: StepFigures): boolean {
  const [first, last] = [rounds[0]?.addedMs, rounds.at(-1)?.addedMs];
  const gainMs = (name: PercentileName): number => (last?.[name] ?? Number.NaN) - (first?.[name] ?? Number.NaN);
  const elapsedMs = ((calls * 1000) / rate) * (1 - 1 / rounds.length);
  // A median can jump between two kinds of call; a backlog delays the slow kind too.
  return plannedRounds === 1 && gainMs('p50') > MAX_GROWTH * elapsedMs && gainMs('p95') > 0;
}

/** Whether the interval straddles its limit for want of items or calls, rather than because of the load. */
function lacksEvidence(cell: StepFigures, { metric }: LimitResult): boolean {
  if (isLatencyMetric(metric)) return (cell.addedCalls ?? 0) < MIN_CALLS[percentileOf(metric)];
  return cell.errorRate.value === 0;
}

/** Whether this machine paused for long enough to explain a miss: a pause delays no call by more than its own length. */
function hasStalled(cell: StepFigures, slo: Slo): boolean {
  const limits = limitsOf(slo).filter(([metric]) => isLatencyMetric(metric));
  const tightestMs = Math.min(...limits.map(([, limit]) => limit));
  const missesMs = limits.map(([metric, limit]) => (heldEstimate(cell, metric)?.value ?? 0) - limit);
  return (cell.sendLagMs.max ?? 0) > Math.max(STALL.ms, STALL.share * tightestMs, ...missesMs);
}

/** Judges one step of an arm, with the same step of its baseline. `stopped` is for one that was cut short as hopeless. */
export function assessStep(cell: StepFigures, baseline: CoreFigures | undefined, slo: Slo, stopped: boolean): Trial {
  const { rate, step = 'search' } = cell;
  const trial = (result: Decision, missed: Limiter[], facts?: Partial<Trial>): Trial => ({
    rate,
    step,
    result,
    missed,
    doubtful: false,
    futile: false,
    stopped,
    ...facts,
  });
  const results = limitsOf(slo).map(([metric, limit]) => limitResult(cell, metric, limit));
  const named = (some: readonly LimitResult[]): Metric[] => some.map(({ metric }) => metric);
  // A percentile that is censored was missed because calls failed, which a limit on errors says better.
  const broken = results
    .filter(({ met }) => met === false)
    .sort((a, b) => +isCensored(a.estimate) - +isCensored(b.estimate));
  const unknown = results.filter(({ met }) => met === null);
  // What is added to a baseline that cannot keep up means nothing, and can even be negative.
  const baselineGaveWay =
    baseline !== undefined &&
    (baseline.saturated || broken.some((one) => isCensored(one.estimate) && one.estimate?.value == null));
  const missed: Limiter[] = [
    ...(baselineGaveWay ? (['baseline'] as const) : []),
    ...named(broken),
    ...(cell.saturated || fellBehind(cell) ? (['backlog'] as const) : []),
  ];
  const failsTooMany = slo.errorRate === undefined && (cell.errorRate.low ?? 0) > MOST_UNLIMITED_FAILURES;
  if (missed.length === 0 && (failsTooMany || cell.errorRate.value === 1)) missed.push('errorRate');

  // Late sends to the baseline make the arm seem to add less, so they cannot explain a miss of the arm's own.
  const isArmsMiss = missed.length > 0 && !baselineGaveWay;
  const baselineFlaws = (baseline?.flaws ?? []).filter((flaw) => !isArmsMiss || flaw !== 'generator-overloaded');
  const flaws = [...cell.flaws.filter((flaw) => flaw !== 'baseline-not-valid'), ...baselineFlaws];
  // Send lag is part of the latency, so a search step that met the SLO in spite of it may stand.
  const isHarmless = step === 'search' && missed.length === 0 && flaws.every((flaw) => flaw === 'generator-overloaded');
  if (flaws.length > 0 && !isHarmless) return trial('fail', ['generator'], { doubtful: true });

  const stalled = hasStalled(cell, slo);
  if (missed.length > 0) {
    const isClear =
      cell.saturated || baseline?.saturated || (!stopped && broken.some((one) => one.decision === 'fail'));
    // A long run that was lost before its end shows what short steps cannot, such as a quota that runs out.
    const clear = Boolean(isClear) || (stopped && step === 'confirm');
    return trial('fail', missed, { doubtful: step === 'search' ? !isClear : stalled, clear });
  }
  if (unknown.length > 0) return trial('fail', named(unknown), { futile: true });
  const open = step === 'confirm' ? results.filter(({ decision }) => decision !== 'pass') : [];
  if (open.length === 0)
    return trial('pass', [], { doubtful: step === 'search' && results.some((one) => one.isClose) });
  const futile = open.every((one) => lacksEvidence(cell, one));
  const isUnsettled = [cell, baseline].some((one) => one?.tooShortToTell || one?.sparedReplica);
  const settled = !isUnsettled && !open.some((one) => lacksEvidence(cell, one));
  return trial('inconclusive', named(open), { futile, settled, doubtful: stalled && !futile });
}

/** What a step's calls add to the estimate, beyond its pass or failure. */
export function evidenceOf(data: CellData, run: Run, cell: StepFigures, slo: Slo): Partial<Trial> {
  if (!cell.valid) return {};
  const isRandom = cell.arrivals === 'poisson';
  const measured = cell.saturated && cell.errorRate.value === 0 ? throughputOf(data) : null;
  const quota = cell.step === 'confirm' ? quotaOf(data) : null;
  return {
    ...(quota && { quota }),
    ...(isRandom && { tallies: limitTallies(data, run, slo) }),
    // Service times vary, so a count of replies may fall short by two standard errors.
    ...(measured && { throughput: measured * (1 + 2 / Math.sqrt(cell.calls)) }),
  };
}
