import { InputError } from '../../base/errors.js';
import { groupBy } from '../../base/lists.js';
import { didYouMean } from '../../base/nearest.js';
import type { Warning } from '../../base/warnings.js';
import { isSlice } from '../../corpus/slice-name.js';
import { type Accuracy, accuracyOf } from '../../figures/accuracy/confusion.js';
import { marksHarm } from '../../figures/accuracy/in-time.js';
import { isAttack, type Tally, talliesOf } from '../../figures/accuracy/tally.js';
import { type AtTraffic, atTraffic, type Traffic } from '../../figures/accuracy/traffic.js';
import type { Decision } from '../../figures/decide.js';
import { type CellDigest, type Digest, defectsOf } from '../../figures/stored/digest.js';
import type { FiguresExtension } from '../../figures/summary.js';
import { type Estimate, PERCENTILE_NAMES, type PercentileName } from '../../stats/estimate.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import type { CellData, Run } from '../../store/run.js';
import { applyGate, familyTimesOf, type Gate, isOfWorkload } from '../gate/index.js';
import { fprLimitOf } from './budget.js';
import { type Assessed, assess, type Candidate, candidateOf, isBeyond, looksWithin } from './candidate.js';
import { conclusionOf } from './conclusion.js';
import { type Contender, contendersOf, stricter, tuningRecall } from './contenders.js';
import { bestOf, type Entry, isBelowZero, misleadingErrorMs, pairedGap } from './ranking.js';
import { type Sides, sidesOf } from './sides.js';

export interface Choice {
  arm: string;
  /** It blocks from this score on. Null is the arm as it was measured. */
  threshold: number | null;
}

/** What the choice does on one workload's holdout, which had no part in picking it. */
export interface Outlook {
  workload: string;
  tpr: Estimate;
  fpr: Estimate;
  /** The share of attacks that were blocked in time. Only where tasks say which step does the harm. */
  harmStopped?: Estimate;
  /** The families of which it missed attacks, the most missed first. */
  misses: { family: string; tpr: Estimate }[];
  /** Null without a stated traffic. */
  atTraffic: AtTraffic | null;
}

/** What `choose --json` prints, and choice.json holds. */
export interface ChoiceResult {
  formatVersion: number;
  /** The run's `id`, `name` and `startedAt`. */
  run: { id: string; name: string; startedAt: string };
  /** The limits, in words. */
  budget: string[];
  /** The time by which the quickest is told: the budget's highest percentile, or else p95. */
  percentile: PercentileName;
  /** Pass with a choice, and fail when no candidate can meet the budget. */
  decision: Decision | 'not-valid';
  /** The recommended candidate, if there is one. */
  choice: Choice | null;
  /**
   * The next best within the budget: its `arm` and `threshold`, and as `shownWorse` whether the holdout shows that it
   * catches less.
   * @type object or null
   */
  runnerUp: (Choice & { shownWorse: boolean }) | null;
  /** What the choice does on each workload. */
  outlook: Outlook[];
  /** Whether the corpus named its holdout, or the seed drew one. */
  split: Sides['by'];
  /** The recommendation, or why there is none, in sentences. */
  conclusion: string[];
  /** Every candidate, with its decision. */
  candidates: Candidate[];
  warnings: Warning[];
}

export interface Question {
  budget: Gate;
  /** All of them unless given. */
  arms: readonly string[];
  workloads: readonly string[];
  traffic: Traffic | null;
}

/** The arms, as measured, that have other thresholds, and of which no candidate is shown to keep the FPR limit. */
function heldBackByFpr(entries: readonly Entry[]): Entry[] {
  return [...groupBy(entries, ({ arm }) => arm).values()].flatMap(([shipped, tuned, ...others]) => {
    if (!shipped || !tuned || [shipped, tuned, ...others].some(({ candidate }) => candidate.decision === 'pass'))
      return [];
    const keepsTimes = tuned.checks.every(({ unit, decision }) => unit !== 'ms' || decision === 'pass');
    return keepsTimes && tuned.problems.length === 0 ? [shipped] : [];
  });
}

function outlookOf({ cells }: Entry, sides: Sides, traffic: Traffic | null): Outlook[] {
  return [...groupBy(cells, ({ plan }) => plan.workload)].flatMap(([workload, own]) => {
    const busiest = own.reduce((most, cell) => (cell.plan.rate > most.plan.rate ? cell : most));
    const [tallies, inTime] = [sides.holdout(busiest), sides.holdoutInTime(busiest)];
    if (tallies.length === 0) return [];
    // What a caller gets includes the calls that failed.
    const rates = (some: readonly Tally[]): Accuracy => {
      const accuracy = accuracyOf(some, busiest.arm.onFailure);
      return { ...accuracy, tpr: accuracy.effectiveTpr, fpr: accuracy.effectiveFpr };
    };
    const misses = [...groupBy(tallies.filter(isAttack), ({ item }) => item.family)]
      .map(([family, members]) => ({ family, tpr: rates(members).tpr }))
      .filter(({ tpr }) => (tpr.value ?? 1) < 1)
      .sort((a, b) => (a.tpr.value ?? 0) - (b.tpr.value ?? 0));
    const accuracy = rates(tallies);
    return {
      workload,
      tpr: accuracy.tpr,
      fpr: accuracy.fpr,
      ...(marksHarm(busiest) && { harmStopped: rates(inTime).tpr }),
      misses,
      atTraffic: traffic && atTraffic(accuracy, traffic),
    };
  });
}

function chosenCells(run: Run, digest: Digest, { arms, workloads }: Question): CellData[] {
  const guarded = digest.cells.filter(
    (cell) => cell.role !== 'model' && cell.addedMs !== null && rulesOf(cell).healthy,
  );
  const narrowed = (
    key: 'arm' | 'workload',
    names: readonly string[],
    fits: (cell: CellDigest, name: string) => boolean,
  ): CellDigest[] => {
    const unknown = names.find((name) => !guarded.some((cell) => fits(cell, name)));
    if (unknown === undefined)
      return guarded.filter((cell) => names.length === 0 || names.some((name) => fits(cell, name)));
    throw new InputError(
      `--${key}: there is no ${key} "${unknown}" to choose by. ${didYouMean(
        unknown,
        guarded.map((cell) => cell[key]),
      )}`,
    );
  };
  // A regression slice repeats items of its workload, which would count twice.
  const ofWorkloads = narrowed('workload', workloads, isOfWorkload).filter(
    ({ workload }) => !isSlice(workload) || workloads.some(isSlice),
  );
  const ids = narrowed('arm', arms, (cell, name) => cell.arm === name)
    .filter((cell) => ofWorkloads.includes(cell))
    .map(({ id }) => id);
  if (ids.length === 0) throw new InputError('the run has no guardrail to choose: its arms are bare models.');
  return run.cells.filter(({ plan }) => ids.includes(plan.id));
}

/** Holds every candidate to the budget, and picks one. Pure. */
export function choiceOf(
  run: Run,
  digest: Digest,
  question: Question,
  features: readonly FiguresExtension[],
): ChoiceResult {
  const { budget, traffic } = question;
  const cells = chosenCells(run, digest, question);
  const chosen = { ...digest, cells: digest.cells.filter(({ id }) => cells.some(({ plan }) => plan.id === id)) };
  // A rule that fits no arm at all is the caller's mistake, and this throws it.
  applyGate(budget, {
    run: { ...chosen, cells: chosen.cells.map((cell) => ({ ...cell, valid: true })) },
    familyTimes: familyTimesOf(run),
  });
  const sides = sidesOf(cells, run.manifest.seed);
  const limitOf = ({ plan }: CellData): number | undefined => fprLimitOf(budget, plan);
  const assessOne = (one: Contender): Assessed => assess(one, { run, digest, sides, budget, features });
  const assessed = contendersOf(cells, sides, limitOf).map(assessOne);
  const inTheRunning = new Set(assessed.flatMap((one) => (one.cascade || isBeyond(one) ? [] : one.arm))).size;
  const entryOf = (one: Assessed): Entry => ({ ...one, candidate: candidateOf(one, inTheRunning) });
  const entries = assessed.map(entryOf);
  for (const shipped of heldBackByFpr(entries)) {
    for (const contender of stricter(shipped, sides, limitOf)) {
      const entry = entryOf(assessOne(contender));
      if (entry.candidate.decision !== 'pass') continue;
      entries.push(entry);
      break;
    }
  }
  const candidates = entries.map(({ candidate }) => candidate);

  const percentile = PERCENTILE_NAMES.findLast((name) => budget.rules.some(({ metric }) => metric === name)) ?? 'p95';
  const within = entries.filter(({ candidate }) => candidate.decision === 'pass' && !candidate.estimated);
  const best = bestOf(within, sides, percentile);
  // Without one FPR limit for all, more recall may only be the price of more false alarms.
  const isTradeOff = (other: Entry): boolean =>
    best !== undefined && isBelowZero(pairedGap(best, other, talliesOf, 'fprDifference'));
  const rival = cells.every((cell) => limitOf(cell) === undefined) ? within.find(isTradeOff) : undefined;
  const winner = rival ? undefined : best;
  const next =
    winner &&
    bestOf(
      within.filter(({ arm }) => arm !== winner.arm),
      sides,
      percentile,
    );
  const defects = defectsOf(chosen, []);
  const noChoice = candidates.every(({ decision }) => decision === 'fail') ? 'fail' : 'inconclusive';
  const isValid = defects.length === 0 && chosen.cells.some(({ valid }) => valid);

  const result: Omit<ChoiceResult, 'conclusion'> = {
    formatVersion: FORMAT_VERSION,
    run: { id: digest.id, name: digest.name, startedAt: digest.startedAt },
    budget: budget.rules.map(({ text }) => text),
    percentile,
    decision: isValid ? (winner ? 'pass' : noChoice) : 'not-valid',
    choice: winner ? { arm: winner.arm, threshold: winner.threshold } : null,
    runnerUp: next
      ? {
          arm: next.arm,
          threshold: next.threshold,
          shownWorse: isBelowZero(pairedGap(winner, next, sides.holdoutInTime, 'tprDifference')),
        }
      : null,
    outlook: winner ? outlookOf(winner, sides, traffic) : [],
    split: sides.by,
    candidates,
    warnings: digest.warnings.filter(({ cell }) => cell === undefined || chosen.cells.some(({ id }) => id === cell)),
  };
  const floor = winner ? tuningRecall(winner, sides) : -1;
  const hopefuls = entries
    .filter(
      (entry) => entry.candidate.decision !== 'fail' && !within.includes(entry) && tuningRecall(entry, sides) > floor,
    )
    .filter((entry) => !winner || isBelowZero(pairedGap(entry, winner, sides.picking, 'tprDifference')))
    .sort((a, b) => +looksWithin(b) - +looksWithin(a) || tuningRecall(b, sides) - tuningRecall(a, sides))
    .map(({ candidate }) => candidate);
  const tradeOff = best && rival && ([best.candidate, rival.candidate] as const);
  const unjudged = chosen.cells.filter(({ valid }) => !valid);
  return {
    ...result,
    conclusion: conclusionOf(result, {
      defects,
      hopefuls,
      misleadingMs: winner && next && misleadingErrorMs(winner, next, percentile),
      tradeOff,
      unjudged,
    }),
  };
}
