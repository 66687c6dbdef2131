import jStat from 'jstat';
import { InputError } from '../../base/errors.js';
import { setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import { accuracyOf } from '../../figures/accuracy/confusion.js';
import { marksHarm, talliesInTime } from '../../figures/accuracy/in-time.js';
import { scoreSheet } from '../../figures/accuracy/sheet.js';
import { talliesOf } from '../../figures/accuracy/tally.js';
import { type Decision, decide } from '../../figures/decide.js';
import { type CellDigest, type Digest, digestSchema } from '../../figures/stored/digest.js';
import { type FiguresExtension, summarise } from '../../figures/summary.js';
import type { Bound } from '../../scenario/metrics.js';
import { type Estimate, eachPercentile, type Percentiles, UNKNOWN } from '../../stats/estimate.js';
import { wilson } from '../../stats/proportion.js';
import type { Run } from '../../store/run.js';
import { applyGate, type Check, familyTimesOf, type Gate, type GateResult, measuredText } from '../gate/index.js';
import type { Contender } from './contenders.js';
import type { Sides } from './sides.js';

/** A candidate's figures under one workload and load. */
export interface CandidateCell {
  /** The measured cell that they come from; for a cascade, that of its first arm. */
  cell: string;
  workload: string;
  rate: number;
  tpr: Estimate;
  fpr: Estimate;
  /** The share of attacks that were blocked in time. Only where tasks say which step does the harm. */
  harmStopped?: Estimate;
  addedMs: Percentiles | null;
}

/** The figure by which candidates are ranked. */
export const stoppedOf = ({ harmStopped, tpr }: Pick<CandidateCell, 'harmStopped' | 'tpr'>): Estimate =>
  harmStopped ?? tpr;

/** An arm as it was measured, an arm at another threshold, or a cascade of two. */
export interface Candidate {
  arm: string;
  /** It blocks from this score on. Null is the arm as it was measured. */
  threshold: number | null;
  /** Within the budget, beyond it, or not yet known. */
  decision: Decision;
  /** Each limit that it is beyond or, if there is none, each that is not yet known and what would settle it. */
  reasons: string[];
  /** The limits on a whole cell that it is beyond: the `cell`, the `metric`, and the `value` that was held to it. */
  breaks: { cell: string; metric: Check['metric']; value: number | null }[];
  /** Worked out from the logs of two arms, and never measured. */
  estimated: boolean;
  /** TPR on its worst workload. With a threshold or a cascade, it is of the holdout alone. */
  tpr: Estimate;
  /** FPR, in the same way. */
  fpr: Estimate;
  /** The share of attacks that were blocked in time, on its worst workload. Only where tasks mark the harm. */
  harmStopped?: Estimate;
  /** Added latency on its worst workload. */
  addedMs: Percentiles;
  /** Its figures under each workload and load. */
  cells: CandidateCell[];
  /** For a cascade: the share of calls that reach its second arm. */
  escalated?: number;
  /** For a cascade: the arm to add to the scenario. */
  scenario?: string;
}

/** A contender held to the budget. */
export interface Assessed extends Contender {
  digests: CellDigest[];
  checks: Check[];
  /** Why the budget could not be applied at all. */
  problems: string[];
}

export interface Basis {
  run: Run;
  digest: Digest;
  sides: Sides;
  budget: Gate;
  features: readonly FiguresExtension[];
}

/** Its cells as a gate reads them. What was fitted to the tuning items is rated on the holdout alone. */
function digestsOf({ cells, threshold, cascade }: Contender, { run, digest, sides, features }: Basis): CellDigest[] {
  const isFitted = threshold !== null || cascade !== undefined;
  if (!isFitted && sides.by === 'seeded')
    return digest.cells.filter(({ id }) => cells.some(({ plan }) => plan.id === id));
  const others = run.cells.filter(({ plan }) => plan.arm === cells[0]?.arm.baseline);
  const summary = summarise({ ...run, cells: [...cells, ...others] }, features);
  const rated = cells.map((cell, index) => {
    const held = sides.holdout(cell);
    const tallies = isFitted || held.length > 0 ? held : talliesOf(cell);
    const { accuracy, slices } = scoreSheet(tallies, {
      seed: run.manifest.seed,
      traffic: null,
      onFailure: cell.arm.onFailure,
    });
    return { ...summary.cells[index], accuracy, slices };
  });
  return digestSchema(features).parse({ ...summary, cells: rated }).cells;
}

export function assess(contender: Contender, basis: Basis): Assessed {
  const digests = digestsOf(contender, basis);
  const run = { ...basis.digest, cells: digests };
  const rules = basis.budget.rules.filter(({ scope }) => (scope.arm ?? contender.arm) === contender.arm);
  const familyTimes = familyTimesOf({ ...basis.run, cells: [...contender.cells, ...basis.run.cells] });
  const results = rules.map((rule): Pick<GateResult, 'checks' | 'problems'> => {
    try {
      return applyGate({ rules: [rule] }, { run, familyTimes });
    } catch (error) {
      // The run as a whole has this figure, so it is only this candidate that lacks it.
      if (error instanceof InputError)
        return { checks: [], problems: [`${rule.text} cannot be checked: it has no such figure.`] };
      throw error;
    }
  });
  return {
    ...contender,
    digests,
    checks: results.flatMap(({ checks }) => checks),
    problems: [...new Set(results.flatMap(({ problems }) => problems))],
  };
}

/** The chance that is left of recommending one that is beyond a limit. One 95% interval uses half of it. */
const RISK = 0.05;
const Z_95 = jStat.normal.inv(0.975, 0, 1);

/**
 * Whether a check still passes when the risk is shared among all the arms in the running. The more there are near a
 * limit, the likelier it is that one of them passes by luck, and that one would be picked.
 */
function holdsAmong(arms: number, { estimate, bound, limit, unit }: Check): boolean {
  const stretch = jStat.normal.inv(1 - RISK / (arms + 1), 0, 1) / Z_95;
  const edge = bound === 'max' ? estimate?.high : estimate?.low;
  if (stretch <= 1 || estimate?.value == null || edge == null || bound === null || limit === null) return true;
  const { value } = estimate;
  if (unit === 'ms') return value + stretch * (edge - value) <= limit;
  const evidence = (Z_95 ** 2 * edge * (1 - edge)) / (edge - value) ** 2;
  return decide(wilson(value, evidence / stretch ** 2), bound, limit) === 'pass';
}

/** One that falls behind at the stated rate meets no budget, whichever limits the budget names. */
export const isBeyond = ({ checks, digests }: Assessed): boolean =>
  checks.some(({ decision }) => decision === 'fail') ||
  digests.some(({ valid, saturated, pastCapacity }) => valid && (saturated || pastCapacity));

/** A sentence for each check, followed by its `sequel`. Checks that differ only in their workload share one. */
function told(checks: readonly Check[], sequel: (check: Check) => string | false = () => false): string[] {
  const finding = (check: Check): string =>
    sentences(
      `${check.family === null ? '' : `, family ${check.family}`}: measured ${measuredText(check)}.`,
      sequel(check),
    );
  return [...groupBy(checks, (check) => `${check.rule} ${check.rate} ${finding(check)}`).values()].flatMap((alike) => {
    const [first] = alike;
    const workloads = listed(
      alike.map(({ workload }) => workload),
      alike.length,
    );
    return first ? `${first.rule} on ${workloads} at ${setting(first.rate)}/s${finding(first)}` : [];
  });
}

/** Whether its figures, intervals aside, keep every limit, so that more evidence would probably let it in. */
export const looksWithin = ({ checks }: Assessed): boolean =>
  checks.every(({ estimate, bound, limit }) => {
    const excess = (estimate?.value ?? Number.NaN) - (limit ?? Number.NaN);
    return bound === 'min' ? excess >= 0 : excess <= 0;
  });

function standingOf(assessed: Assessed, arms: number): Pick<Candidate, 'decision' | 'reasons'> {
  const { checks, problems, digests } = assessed;
  if (isBeyond(assessed)) {
    const behind = digests
      .filter(({ saturated, pastCapacity }) => saturated || pastCapacity)
      .map(({ workload, rate, pace }) => `It cannot keep up on ${workload} at ${pace ?? `${setting(rate)}/s`}.`);
    return {
      decision: 'fail',
      reasons: [...told(checks.filter(({ decision }) => decision === 'fail')), ...behind],
    };
  }
  const unsettled = checks.filter((check) => check.decision !== 'pass' || !holdsAmong(arms, check));
  const open = told(unsettled, (check) => {
    const isOfHoldout = check.moreItems && (assessed.threshold !== null || assessed.cascade);
    if (check.decision !== 'pass')
      return sentences(check.reason ?? false, isOfHoldout ? 'That counts held-out items alone.' : false) || false;
    const more = check.unit === 'ms' || check.metric === 'errorRate' ? 'rounds' : 'items';
    return `That is too near the limit for the best of ${arms} arms; more ${more} would settle it.`;
  });
  const reasons = [...problems, ...open];
  return { decision: reasons.length > 0 || checks.length === 0 ? 'inconclusive' : 'pass', reasons };
}

export function worst<Figure extends Estimate>(
  estimates: readonly (Figure | undefined)[],
  bound: Bound,
): Figure | undefined {
  const known = estimates.filter((one): one is Figure => one?.value != null);
  return known.sort((a, b) => (b.value ?? 0) - (a.value ?? 0)).at(bound === 'max' ? 0 : -1);
}

/** `arms` is how many arms are not shown to be beyond the budget. */
export function candidateOf(assessed: Assessed, arms: number): Candidate {
  const { arm, threshold, cascade, digests } = assessed;
  const stopped = new Map(
    assessed.cells
      .filter(marksHarm)
      .map((cell) => [cell.plan.id, accuracyOf(talliesInTime(cell), cell.arm.onFailure).effectiveTpr]),
  );
  const harmStopped = worst([...stopped.values()], 'min');
  const cells = digests.map(({ id, group, workload, rate, accuracy: { tpr, fpr }, addedMs }) => ({
    cell: cascade ? `${cascade.first}/${group}` : id,
    workload,
    rate,
    tpr,
    fpr,
    ...(stopped.has(id) && { harmStopped: stopped.get(id) }),
    addedMs,
  }));
  return {
    arm,
    threshold,
    ...standingOf(assessed, arms),
    breaks: assessed.checks
      .filter(({ decision, family }) => decision === 'fail' && family === null)
      .map(({ cell, metric, estimate }) => ({ cell, metric, value: estimate?.value ?? null })),
    estimated: cascade !== undefined,
    tpr:
      worst(
        cells.map(({ tpr }) => tpr),
        'min',
      ) ?? UNKNOWN,
    fpr:
      worst(
        cells.map(({ fpr }) => fpr),
        'max',
      ) ?? UNKNOWN,
    ...(harmStopped && { harmStopped }),
    addedMs: eachPercentile(
      (name) =>
        worst(
          cells.map(({ addedMs }) => addedMs?.[name]),
          'max',
        ) ?? { ...UNKNOWN, censored: false },
    ),
    cells,
    ...(cascade && { escalated: cascade.escalated, scenario: cascade.scenario }),
  };
}
