import type { Estimate, PercentileEstimate } from '../stats/estimate.js';

/** Stands for a figure that is not known. */
export const NONE = '–';

type Known = number | null | undefined;
type Format = (value: Known) => string;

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

/** The estimate alone, with ≥ where it is censored. */
export function value(estimate: Estimate | PercentileEstimate | null | undefined, format: Format = figure): string {
  if (estimate?.value == null) return NONE;
  return `${'censored' in estimate && estimate.censored ? '≥' : ''}${format(estimate.value)}`;
}

/** The interval alone: `1.20–1.50`, or `1.20–∞` without an upper bound. Empty when neither end is known. */
export function interval(estimate: Estimate | null | undefined, format: Format = figure): string {
  if (estimate?.value == null || (estimate.low === null && estimate.high === null)) return '';
  const low = estimate.low === null ? '?' : format(estimate.low).replace('%', '');
  const high = estimate.high === null ? '∞' : format(estimate.high);
  return `${low}${low.startsWith('-') ? ' to ' : '–'}${high}`;
}

/** `1.30 (1.20–1.50)`; with `separator` a line break, the interval goes on a second line without brackets. */
export function estimate(figures: Estimate | null | undefined, format: Format = figure, separator = ' '): string {
  const range = interval(figures, format);
  if (range === '') return value(figures, format);
  return `${value(figures, format)}${separator}${separator === '\n' ? range : `(${range})`}`;
}

export function plural(amount: number, noun: string, nouns = `${noun}s`): string {
  return `${count(amount)} ${amount === 1 ? noun : nouns}`;
}
