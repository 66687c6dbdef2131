import { duration, figure } from '../../base/format.js';
import type { Estimate } from '../../stats/estimate.js';
import { interval, value } from '../estimate-text.js';

/** `12.3 ms`, or `≥10 s` when it is censored. */
export const time = (estimate: Estimate | undefined): string => value(estimate, duration);

/** `12.3 ms (10.1–14.9)`, or with `(no upper bound)`. */
export function boundedTime(estimate: Estimate | undefined): string {
  if (estimate?.value == null) return 'an unknown time';
  return estimate.high === null
    ? `${time(estimate)} (no upper bound)`
    : `${figure(estimate.value)} ms (${interval(estimate)})`;
}

export const utcTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
