import { type Estimate, UNKNOWN } from '../../stats/estimate.js';
import { tidy } from '../../stats/rate-search.js';
import { BELIEVED, backlogRateOf, type Crossing, ceilingOf, crossingOf, ENDS, leastQuotaOf } from './estimate.js';
import type { EndReason } from './events.js';
import { bracketOf, type Limiter, standing, type Trial } from './trial.js';

/** A rate this far above the capacity builds a backlog too slowly for a step to show it. */
const UNSEEN_OVERLOAD = 1.025;

/** How a search ended. Only `found` names a capacity; under the next four, `rate` is what had passed by then. */
export type SearchOutcome =
  'found' | 'max-rate' | 'max-time' | 'no-recovery' | 'interrupted' | 'lowest-fails' | 'generator' | 'unmeasurable';

export interface Conclusion {
  /**
   * How the search ended, which sets the exit code.
   *
   * | `outcome` | Meaning | Exit code |
   * |---|---|---|
   * | `found` | The limit was found; check `confirmed` | 0 |
   * | `max-rate` | The highest rate allowed passed, so no limit was found | 0 |
   * | `max-time` | `rate` is what had passed when time ran out | 0, or 3 if none had or a step was cut off |
   * | `lowest-fails` | Even the lowest rate tried failed, so there is no `rate` | 0 |
   * | `generator` | railgauge gave way before the server, so there is no `rate` | 3 |
   * | `no-recovery` | The server stopped answering after a step | 3 |
   * | `unmeasurable` | The arm has no figure for a limit, such as a first token without streaming | 3 |
   * | `interrupted` | `rate` is what had passed at Ctrl-C | 130 |
   *
   * A last confirmation that is not valid also exits with 3.
   */
  outcome: SearchOutcome;
  /** Calls a second that met the SLO, and are safe to plan on. Null when none did, or the generator gave way first. */
  rate: number | null;
  /**
   * The rate at which the SLO is just met. After a bisection, the interval runs from 2.5% under the confirmed rate to
   * the lowest that clearly failed. A part that the steps do not show is null, as all are in a search stored by version
   * 0.1.
   */
  estimate: Estimate;
  /** The lowest rate above `rate` at which a step failed. Under Poisson arrivals that can be below the estimate. */
  failsAt: number | null;
  /**
   * What gave way: a key of `slo`, `backlog`, `baseline`, `background`, `concurrency` (the cap, not the server),
   * `generator`, `max-rate` or `max-time`.
   */
  limitedBy: Limiter | 'max-rate' | 'max-time' | null;
  /** Whether a longer run at `rate` met the SLO without objections, and the intervals rule out luck. */
  confirmed: boolean;
  /** The highest rate that passed a short step of the search. */
  searchRate: number | null;
}

/** Nothing is known of rates beyond those that were sent, so a figure there is null, except a bound that claims less. */
function fittedEstimate({ rateAt }: Crossing, trials: readonly Trial[]): Estimate {
  const rates = trials.map(({ rate }) => rate);
  const [least, most] = [Math.min(...rates), Math.max(...rates)];
  const [low, value, high] = [rateAt(ENDS.low), rateAt(0.5), rateAt(ENDS.high)];
  const known = (rate: number): number | null =>
    rate > most * BELIEVED || rate < least / BELIEVED ? null : tidy(rate);
  return { value: known(value), low: tidy(Math.min(low, most)), high: known(high) };
}

/** Without a fit, the capacity lies between the rate that was confirmed and the lowest that clearly failed. */
function bracketEstimate(
  { rate, failsAt, confirmed }: Pick<Conclusion, 'rate' | 'failsAt' | 'confirmed'>,
  trials: readonly Trial[],
): Estimate {
  if (rate === null || failsAt === null) return UNKNOWN;
  const higher = trials.filter((trial) => trial.rate > rate);
  const clear = standing(higher).filter((trial) => trial.clear);
  const high = Math.min(backlogRateOf(higher), ...clear.map((trial) => trial.rate));
  const value = tidy(
    Math.max(rate, Math.min(Math.sqrt(rate * failsAt), ceilingOf(higher, rate), leastQuotaOf(higher))),
  );
  return { value, low: confirmed ? tidy(rate / UNSEEN_OVERLOAD) : null, high: Number.isFinite(high) ? high : null };
}

/** The step to plan on: the last confirmation that stands, or else the highest step that is safe. */
function heldOf(counted: readonly Trial[], crossing: Crossing | null): Trial | undefined {
  const confirms = counted.filter(({ step }) => step === 'confirm');
  const winner = confirms.findLast(({ result }) => result !== 'fail');
  // A short step above a quota passed only on its burst.
  const quota = leastQuotaOf(counted);
  const { passing, failing } = bracketOf(counted.filter(({ result, rate }) => result === 'fail' || rate <= quota));
  const stands = winner && (!failing || winner.rate < failing.rate || winner === confirms.at(-1));
  if (!crossing) return stands ? winner : passing;
  // Steps pass by luck above the capacity, so one that proves nothing alone must lie under the fit's interval.
  const isSafe = ({ result, rate }: Trial): boolean => result !== 'fail' && rate <= crossing.rateAt(ENDS.low);
  if (stands && (winner.result === 'pass' || isSafe(winner))) return winner;
  return counted
    .filter(isSafe)
    .sort((a, b) => a.rate - b.rate)
    .at(-1);
}

/** What a search's trials show. `end` is undefined when the run was cut short. */
export function conclude(trials: readonly Trial[], maxRate: number, end: EndReason | undefined): Conclusion {
  const searched = bracketOf(trials.filter(({ step }) => step === 'search'));
  const searchRate = searched.passing?.rate ?? null;
  // A confirmation that this machine spoiled says nothing about the server.
  const counted = standing(trials).filter(({ step, missed }) => step === 'search' || !missed.includes('generator'));
  const confirms = counted.filter(({ step }) => step === 'confirm');
  const crossing = bracketOf(counted).failing ? crossingOf(trials) : null;
  const held = heldOf(counted, crossing);
  const rate = held?.rate ?? null;
  const higher = counted.filter((trial) => trial.rate > (rate ?? 0) && !trial.missed.includes('generator'));
  const above = bracketOf(higher).failing;
  const cause = above ?? confirms.findLast((trial) => trial.rate > (rate ?? 0));
  const facts = {
    rate,
    failsAt: above?.rate ?? null,
    limitedBy: crossing?.metric ?? cause?.missed[0] ?? null,
    confirmed: held?.step === 'confirm' && held.result === 'pass',
    searchRate,
  };
  const found = { ...facts, estimate: crossing ? fittedEstimate(crossing, trials) : bracketEstimate(facts, trials) };

  if (end === undefined) return { outcome: 'interrupted', ...found };
  if (end !== 'done')
    return { outcome: end, ...found, limitedBy: found.limitedBy ?? (end === 'max-time' ? end : null) };
  const last = trials.at(-1);
  const none = { rate: null, estimate: UNKNOWN, failsAt: null, confirmed: false, searchRate };
  if (last?.futile && last.result === 'fail')
    return { outcome: 'unmeasurable', ...none, limitedBy: last.missed[0] ?? null };
  if (!crossing && searched.failing?.missed.includes('generator'))
    return { outcome: 'generator', ...none, limitedBy: 'generator' };
  if (rate === null) return { outcome: 'lowest-fails', ...found };
  return rate >= maxRate ? { outcome: 'max-rate', ...found, limitedBy: 'max-rate' } : { outcome: 'found', ...found };
}
