import { figure } from '../../base/format.js';
import type { Check } from './check.js';

/**
 * A pass or a failure on a time stands only if the figure is on the same side of the limit without the generator's
 * error. `errorMs` is negative where lateness in a baseline or a reference made the figure read low, and `limitMs` is
 * what the limit would have been without it.
 */
export function despiteLateness(check: Check, errorMs: number, limitMs: number): Check {
  const { decision, estimate } = check;
  if (decision === 'inconclusive' || estimate?.value == null || ('censored' in estimate && estimate.censored))
    return check;
  const value = estimate.value - errorMs;
  const isBeyond = value > limitMs;
  if (isBeyond === (decision === 'fail')) return check;
  const which = isBeyond && check.reference ? 'the reference' : 'it';
  const reason =
    `Without railgauge's own lateness it would be about ${figure(value)} ms, ${isBeyond ? 'beyond' : 'within'} the limit. ` +
    `Measure ${which} again on a quieter machine.`;
  return { ...check, decision: 'inconclusive', reason, waivable: false };
}
