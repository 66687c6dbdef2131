import type { Decision } from '../../figures/decide.js';
import type { Metric } from '../../scenario/metrics.js';
import { allowedShare, type LimitTally } from './tally.js';

/** What can give way at a rate: a limit of the SLO, or something that fails a step whatever the SLO. */
export type Limiter = Metric | 'background' | 'backlog' | 'baseline' | 'concurrency' | 'generator';

export interface Step {
  rate: number;
  /** A short step of the search, or a longer confirmation. */
  step: 'search' | 'confirm';
  /** A search step that was too close to call is run again for longer. */
  longer?: boolean;
  /** A `rough` step only looks for the first failure. A `fitted` one is placed by the fit, and adds to it. */
  aim?: 'rough' | 'fitted';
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
  /** Its calls over each latency limit. Only under random arrivals, and none if railgauge spoiled the step. */
  tallies?: LimitTally[];
  /** It had the calls for each percentile, and no sign that a longer run would be slower. */
  settled?: boolean;
  /** A whole interval lay beyond its limit, a backlog surely grew, or a confirmation was hopeless. */
  clear?: boolean;
  /** The most verdicts a second that the server can have managed, if it was saturated and no call failed. */
  throughput?: number;
  /** Verdicts a second once the server had begun to refuse calls, if it refused many in a confirmation. */
  quota?: number;
  /** It was cut short as hopeless. */
  stopped?: boolean;
}

export const isSame = (a: Step, b: Step | undefined): boolean => a.rate === b?.rate && a.step === b.step;

/** A step that was run again at once stands only the last time. */
export const standing = <Kind extends Step>(trials: readonly Kind[]): Kind[] =>
  trials.filter((trial, index) => !isSame(trial, trials[index + 1]));

/** Random arrivals make steps miss a latency limit on both sides of the capacity, so such a miss is left to the fit. */
export const isChanceMiss = ({ result, step, clear, missed, tallies = [] }: Trial): boolean =>
  result === 'fail' &&
  !(step === 'confirm' && clear) &&
  missed.every((limiter) => tallies.some(({ metric }) => metric === limiter));

/** A short step can have this many late calls too many at any load. */
const STRAY_CALLS = 2;

export const isNarrowMiss = ({ tallies = [] }: Trial): boolean =>
  tallies.every(({ metric, calls, late }) => late <= allowedShare(metric) * calls + STRAY_CALLS);

/** The lowest trial that failed, and the highest that passed below it. */
export function bracketOf<Kind extends Trial>(trials: readonly Kind[]): { passing?: Kind; failing?: Kind } {
  const rising = standing(trials).sort((a, b) => a.rate - b.rate);
  const failing = rising.find(({ result }) => result === 'fail');
  const passing = rising.findLast(({ result, rate }) => result === 'pass' && (!failing || rate < failing.rate));
  return { passing, failing };
}
