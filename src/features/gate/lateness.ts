import { figure } from '../../base/format.js';
import { decide } from '../../figures/decide.js';
import { withoutError } from '../../figures/generator-error.js';
import { isCensored } from '../../stats/estimate.js';
import type { Check } from './check.js';

/**
 * A pass or a failure on a time stands only if the figure is on the same side of the limit without the generator's
 * error. `errorMs` is negative where lateness in a baseline or a reference made the figure read low, and `limitMs` is
 * what the limit would have been without it.
 */
export function despiteLateness(check: Check, errorMs: number, limitMs: number): Check {
  const { decision, estimate, waivable } = check;
  if (estimate?.value == null || isCensored(estimate)) return check;
  const isBeyond = estimate.value - errorMs > limitMs;
  // Where lateness alone left it open, more rounds are the wrong advice, and a failure must not be waived.
  const isOfLateness =
    decision === 'inconclusive'
      ? waivable && decide(withoutError(estimate, errorMs), 'max', limitMs) !== decision
      : isBeyond !== (decision === 'fail');
  if (!isOfLateness) return check;
  const reason =
    `Without railgauge's own lateness it would be about ${figure(estimate.value - errorMs)} ms, ` +
    `${isBeyond ? 'beyond' : 'within'} the limit. Measure ${isBeyond && check.reference ? 'the reference' : 'it'} ` +
    'again on a quieter machine.';
  return { ...check, decision: 'inconclusive', reason, moreRounds: null, waivable: waivable && !isBeyond };
}
