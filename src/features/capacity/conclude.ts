import type { EndReason } from './events.js';
import { bracketOf, type Limiter, standing, type Trial } from './search.js';

/** How a search ended. Only `found` names a capacity; under the next four, `rate` is what had passed by then. */
export type SearchOutcome =
  'found' | 'max-rate' | 'max-time' | 'no-recovery' | 'interrupted' | 'lowest-fails' | 'generator' | 'unmeasurable';

export interface Conclusion {
  outcome: SearchOutcome;
  /** Calls a second that met the SLO. Null when none did, or when the generator gave way first. */
  rate: number | null;
  /** The lowest rate above it that missed the SLO on point estimates. */
  failsAt: number | null;
  limitedBy: Limiter | 'max-rate' | 'max-time' | null;
  /** Whether a longer run at `rate` had every interval within the SLO. */
  confirmed: boolean;
  /** The highest rate that passed a short step of the search. */
  searchRate: number | null;
}

/** What a search's trials show. `end` is undefined when the run was cut short. */
export function conclude(trials: readonly Trial[], maxRate: number, end: EndReason | undefined): Conclusion {
  const searched = bracketOf(trials.filter(({ step }) => step === 'search'));
  const searchRate = searched.passing?.rate ?? null;
  // A confirmation that this machine spoiled says nothing about the server.
  const counted = standing(trials).filter(({ step, missed }) => step === 'search' || !missed.includes('generator'));
  const confirms = counted.filter(({ step }) => step === 'confirm');
  const winner = confirms.findLast(({ result }) => result !== 'fail');
  const { passing, failing } = bracketOf(counted);
  const held = winner && (!failing || winner.rate < failing.rate || winner === confirms.at(-1)) ? winner : passing;
  const rate = held?.rate ?? null;
  const higher = counted.filter((trial) => trial.rate > (rate ?? 0) && !trial.missed.includes('generator'));
  const above = bracketOf(higher).failing;
  const cause = above ?? confirms.findLast((trial) => trial.rate > (rate ?? 0));
  const found = {
    rate,
    failsAt: above?.rate ?? null,
    limitedBy: cause?.missed[0] ?? null,
    confirmed: held?.step === 'confirm' && held.result === 'pass',
    searchRate,
  };

  if (end === undefined) return { outcome: 'interrupted', ...found };
  if (end !== 'done')
    return { outcome: end, ...found, limitedBy: found.limitedBy ?? (end === 'max-time' ? end : null) };
  const last = trials.at(-1);
  const none = { rate: null, failsAt: null, confirmed: false, searchRate };
  if (last?.futile && last.result === 'fail')
    return { outcome: 'unmeasurable', ...none, limitedBy: last.missed[0] ?? null };
  if (searched.failing?.missed.includes('generator')) return { outcome: 'generator', ...none, limitedBy: 'generator' };
  if (rate === null) return { outcome: 'lowest-fails', ...found };
  return rate >= maxRate ? { outcome: 'max-rate', ...found, limitedBy: 'max-rate' } : { outcome: 'found', ...found };
}
