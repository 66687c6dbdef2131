import { type Bounds, nextRate, tidy } from '../../stats/rate-search.js';
import { BELIEVED, type Crossing, crossingOf, ENDS, latencyCrossing } from './estimate.js';
import { bracketOf, isChanceMiss, isNarrowMiss, isSame, type Step, standing, type Trial } from './trial.js';

/** A bisection is done when the rates that bound the capacity are this near. */
export const PRECISION = 1.05;
/** A fit is done early when the ends of its interval are this near. */
const KNOWN = 1.08;
const STEP_DOWN = { bisected: 0.9, fitted: 0.97 };
const MAX_STEP_DOWNS = 2;
/** Repeats of confirmations, in all. Without an end to them, anything would be confirmed by luck. */
const MAX_CONFIRM_REPEATS = 2;
/** A step that is run again is this many times as long. */
export const REPEAT_STEPS = 3;
/** The steps that a fit gets, and the fewest after which it may be called precise. */
const FITTED_STEPS = { most: 14, least: 6 };
/** Steps lie at least this far to either side of the estimate, in log odds, so that they also show the slope. */
const SPREAD = 0.6;
/** A confirmation runs a little under the interval, which its own calls will move. */
const CONFIRM_AT = 0.005;
/** Under a wide interval it runs at this share of the estimate instead, where it can pass on its own calls. */
const CONFIRM_FLOOR = 0.8;

function isRepeated(last: Trial, trials: readonly Trial[], { minRate }: Bounds): boolean {
  if (last.step === 'confirm') {
    const confirms = trials.filter(({ step }) => step === 'confirm');
    return last.doubtful && confirms.length - standing(confirms).length < MAX_CONFIRM_REPEATS;
  }
  if (isSame(last, trials.at(-2))) return false;
  if (!last.tallies?.length) return last.doubtful;
  if (last.result === 'pass') return false;
  if (isChanceMiss(last)) {
    // A rough step that is taken at its word turns the search back, and steps at low rates are slow.
    if (last.rate <= minRate || (last.aim === 'rough' && isNarrowMiss(last))) return last.doubtful;
    if (last.aim === 'rough' || crossingOf(trials)) return false;
  }
  // A queue that only wandered can look like a backlog, and would cap the estimate for good.
  if (!last.missed.includes('backlog')) return last.doubtful;
  const fit = latencyCrossing(trials);
  return fit ? last.rate < fit.rateAt(ENDS.high) : last.doubtful || isNarrowMiss(last);
}

const within = (rate: number, { minRate, maxRate }: Bounds): number => Math.min(maxRate, Math.max(minRate, tidy(rate)));

function afterConfirm(last: Trial, trials: readonly Trial[], bounds: Bounds): Step | null {
  const stepDowns = standing(trials).filter(({ step }) => step === 'confirm').length - 1;
  if (last.result === 'pass' || last.missed.includes('generator') || stepDowns >= MAX_STEP_DOWNS) return null;
  const crossing = last.aim === 'fitted' ? crossingOf(trials) : null;
  if (!crossing) {
    // A quota can lie far under the rate that its burst let through.
    const allowed = Math.min(last.rate, Math.max(bounds.minRate, last.quota ?? last.rate));
    return { step: 'confirm', rate: tidy(allowed * STEP_DOWN.bisected) };
  }
  const safeRate = Math.max(crossing.rateAt(CONFIRM_AT), CONFIRM_FLOOR * last.rate);
  const rate = within(Math.min(last.rate * STEP_DOWN.fitted, safeRate), bounds);
  return rate < last.rate ? { step: 'confirm', rate, aim: 'fitted' } : null;
}

/** Whether there is time for these steps. */
type HasTime = (steps: readonly Step[]) => boolean;

function fittedStep(trials: readonly Trial[], { rateAt, slope }: Crossing, bounds: Bounds, hasTime: HasTime): Step {
  const fitted = trials.filter(({ aim }) => aim === 'fitted');
  const spent = fitted.reduce((sum, { longer }) => sum + (longer ? REPEAT_STEPS : 1), 0);
  const [low, middle, high] = [rateAt(ENDS.low), rateAt(0.5), rateAt(ENDS.high)];
  const isKnown = low >= bounds.maxRate || high <= bounds.minRate || high <= low * KNOWN;
  const isDone = spent >= FITTED_STEPS.most || (spent >= FITTED_STEPS.least && isKnown);
  const spread = Math.exp(SPREAD / Math.max(slope, 4));
  const rate = fitted.length % 2 === 0 ? middle / spread : Math.min(high, Math.max(rateAt(0.7), middle * spread));
  const most = Math.max(...trials.map((trial) => trial.rate));
  // Until a step has been well past the capacity, the fit has no top and would only creep up to it.
  const isOpen = most < bounds.maxRate && (middle > most || high > most * BELIEVED);
  const probe: Step = isOpen
    ? { step: 'search', rate: within(2 * most, bounds), aim: 'rough' }
    : { step: 'search', rate: within(rate, bounds), aim: 'fitted' };
  const safeRate = Math.max(rateAt(CONFIRM_AT), CONFIRM_FLOOR * middle);
  const confirm: Step = { step: 'confirm', rate: within(safeRate, bounds), aim: 'fitted' };
  return isDone || (!hasTime([probe, confirm]) && hasTime([confirm])) ? confirm : probe;
}

/**
 * Doubles or halves until one rate passes and another fails. Then it steps to either side of the fit, or without one
 * bisects, and confirms. Null when there is no more to run.
 */
export function nextStep(trials: readonly Trial[], bounds: Bounds, hasTime: HasTime = () => true): Step | null {
  const last = trials.at(-1);
  if (!last) return { step: 'search', rate: bounds.startRate, aim: 'rough' };
  if (last.futile) return null;
  if (isRepeated(last, trials, bounds))
    return { step: last.step, rate: last.rate, aim: last.aim, longer: last.step === 'search' };
  if (last.step === 'confirm') return afterConfirm(last, trials, bounds);

  const { passing, failing } = bracketOf(trials);
  const crossing = failing && crossingOf(trials);
  if (crossing) return fittedStep(trials, crossing, bounds, hasTime);
  const rate = nextRate({ passing: passing?.rate, failing: failing?.rate }, bounds, PRECISION);
  if (rate !== null) return { step: 'search', rate, aim: passing && failing ? undefined : 'rough' };
  return !passing || failing?.missed.includes('generator') ? null : { step: 'confirm', rate: passing.rate };
}
