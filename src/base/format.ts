/** Stands for a figure that is not known. */
export const NONE = '–';

type Known = number | null | undefined;
export type NumberFormat = (value: Known) => string;

export function count(value: Known): string {
  return value == null ? NONE : Math.round(value).toLocaleString('en-US');
}

/** About three significant digits, and none of the whole part lost: 0.123, 12.3, 1,234. */
export function figure(value: Known): string {
  if (value == null) return NONE;
  const size = Math.abs(value);
  if (size >= 99.95) return count(value);
  const text = value.toFixed(size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3);
  return Number(text) === 0 ? '0' : text;
}

/** A setting as it would be typed: 0.5, 200, 1,500. */
export function setting(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 6 });
}

/** A rate is never rounded to 0% or 100% when it is neither. */
export function percent(fraction: Known): string {
  if (fraction == null) return NONE;
  const size = Math.abs(fraction);
  if (size === 0 || size === 1) return `${fraction * 100}%`;
  if (size < 0.001) return `${Number((fraction * 100).toPrecision(1))}%`;
  return size >= 0.9995 && size < 1 && fraction > 0 ? '>99.9%' : `${(fraction * 100).toFixed(1)}%`;
}

/** A length of time with its unit: 12.3 ms, 4.50 s, 2 min 5 s. */
export function duration(ms: Known): string {
  if (ms == null) return NONE;
  if (Math.abs(ms) < 999.5) return `${Number(figure(ms))} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${Number((ms / 1000).toPrecision(3))} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
  return `${figure(ms / 3_600_000)} h`;
}

export function plural(amount: number, noun: string, nouns = `${noun}s`): string {
  return `${count(amount)} ${amount === 1 ? noun : nouns}`;
}

export const callRate = (rate: number, noun = 'call'): string => `${setting(rate)} ${noun}${rate === 1 ? '' : 's'}/s`;

/** A share in a sentence, to two digits: 45%, 2.5%. */
export const roughPercent = (fraction: number): string =>
  `${Number((100 * fraction).toPrecision(fraction >= 0.995 ? 3 : 2))}%`;

/** The number, rounded to so many significant digits. */
export const significant = (value: number, digits: number): number => Number(value.toPrecision(digits));
