import type { Decision } from '../../figures/decide.js';
import type { Metric } from '../../scenario/metrics.js';
import { type Bounds, nextRate, tidy } from '../../stats/rate-search.js';

/** What can give way at a rate: a limit of the SLO, or something that fails a step whatever the SLO. */
export type Limiter = Metric | 'backlog' | 'baseline' | 'concurrency' | 'generator';

export interface Step {
  rate: number;
  step: 'search' | 'confirm';
  /** A search step that was too close to call is run again for longer. */
  longer?: boolean;
}

/** A step, judged. */
export interface Trial extends Step {
  /** A search step is judged on point estimates. Only a confirmation, whose intervals count too, is `inconclusive`. */
  result: Decision;
  /** Why it did not pass, the likeliest cause first. */
  missed: Limiter[];
  /** One stall, or the luck of a short step, could explain its result. */
  doubtful: boolean;
  /** No lower rate would pass: a figure is missing, or there are too few items or calls to bound it. */
  futile: boolean;
}

/** The failing rate ends at most this far above the passing one. */
export const PRECISION = 1.05;
export const STEP_DOWN = 0.9;
export const MAX_STEP_DOWNS = 2;
/** Repeats of confirmations, in all. Without an end to them, anything would be confirmed by luck. */
const MAX_CONFIRM_REPEATS = 2;

const isSame = (a: Step, b: Step): boolean => a.rate === b.rate && a.step === b.step;

/** A step that was run again counts only the last time. */
export const standing = <Kind extends Step>(trials: readonly Kind[]): Kind[] =>
  trials.filter((trial, index) => trials.findLastIndex((other) => isSame(trial, other)) === index);

/** The lowest trial that failed, and the highest that passed below it. */
export function bracketOf<Kind extends Trial>(trials: readonly Kind[]): { passing?: Kind; failing?: Kind } {
  const rising = standing(trials).sort((a, b) => a.rate - b.rate);
  const failing = rising.find(({ result }) => result === 'fail');
  const passing = rising.findLast(({ result, rate }) => result === 'pass' && (!failing || rate < failing.rate));
  return { passing, failing };
}

function isRepeated(last: Trial, trials: readonly Trial[]): boolean {
  if (!last.doubtful) return false;
  if (last.step === 'search') return trials.filter((trial) => isSame(trial, last)).length < 2;
  const confirms = trials.filter(({ step }) => step === 'confirm');
  return confirms.length - standing(confirms).length < MAX_CONFIRM_REPEATS;
}

function afterConfirm(last: Trial, trials: readonly Trial[]): Step | null {
  const stepDowns = standing(trials).filter(({ step }) => step === 'confirm').length - 1;
  const isOver = last.result === 'pass' || last.missed.includes('generator') || stepDowns >= MAX_STEP_DOWNS;
  return isOver ? null : { step: 'confirm', rate: tidy(last.rate * STEP_DOWN) };
}

/** Doubles or halves until one rate passes and another fails, bisects, and confirms. Null when there is no more to run. */
export function nextStep(trials: readonly Trial[], bounds: Bounds): Step | null {
  const last = trials.at(-1);
  if (!last) return { step: 'search', rate: bounds.startRate };
  if (last.futile) return null;
  if (isRepeated(last, trials)) return { step: last.step, rate: last.rate, longer: last.step === 'search' };
  if (last.step === 'confirm') return afterConfirm(last, trials);

  const { passing, failing } = bracketOf(trials);
  const rate = nextRate({ passing: passing?.rate, failing: failing?.rate }, bounds, PRECISION);
  if (rate !== null) return { step: 'search', rate };
  return !passing || failing?.missed.includes('generator') ? null : { step: 'confirm', rate: passing.rate };
}
