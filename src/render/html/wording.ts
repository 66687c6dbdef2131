import { count, duration, figure, interval, value } from '../../base/format.js';
import type { Estimate } from '../../stats/estimate.js';

const LIST = new Intl.ListFormat('en-GB');

/** `a, b and c`, or `a, b, c and 4 more`. */
export function listed(words: readonly string[], most = 3): string {
  return LIST.format(words.length > most + 1 ? [...words.slice(0, most), `${count(words.length - most)} more`] : words);
}

/** `12.3 ms`, or `≥10 s` when it is censored. */
export const time = (estimate: Estimate | undefined): string => value(estimate, duration);

/** `12.3 ms (10.1–14.9)`, or with `(no upper bound)`. */
export function boundedTime(estimate: Estimate | undefined): string {
  if (estimate?.value == null) return 'an unknown time';
  return estimate.high === null
    ? `${time(estimate)} (no upper bound)`
    : `${figure(estimate.value)} ms (${interval(estimate)})`;
}

export const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');

export const utcTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
