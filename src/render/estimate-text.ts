import { duration, figure, NONE, type NumberFormat, setting } from '../base/format.js';
import { boundOf, isLatencyMetric, limitsOf, type Slo } from '../scenario/metrics.js';
import { type Estimate, isCensored, type PercentileEstimate } from '../stats/estimate.js';

/** The estimate alone, with ≥ where it is censored. */
export function value(
  estimate: Estimate | PercentileEstimate | null | undefined,
  format: NumberFormat = figure,
): string {
  if (estimate?.value == null) return NONE;
  return `${isCensored(estimate) ? '≥' : ''}${format(estimate.value)}`;
}

/** The interval alone: `1.20–1.50`, or `1.20–∞` without an upper bound. Empty when neither end is known. */
export function interval(estimate: Estimate | null | undefined, format: NumberFormat = figure): string {
  if (estimate?.value == null || (estimate.low === null && estimate.high === null)) return '';
  const low = estimate.low === null ? '?' : format(estimate.low).replace('%', '');
  const high = estimate.high === null ? '∞' : format(estimate.high);
  return `${low}${/^[-+]/.test(low) ? ' to ' : '–'}${high}`;
}

/** `1.30 (1.20–1.50)`; with `separator` a line break, the interval goes on a second line without brackets. */
export function estimate(figures: Estimate | null | undefined, format: NumberFormat = figure, separator = ' '): string {
  const range = interval(figures, format);
  if (range === '') return value(figures, format);
  return `${value(figures, format)}${separator}${separator === '\n' ? range : `(${range})`}`;
}

export function sloWords(slo: Slo): string {
  return limitsOf(slo)
    .map(([metric, limit]) => {
      const amount = isLatencyMetric(metric) ? duration(limit) : `${setting(limit * 100)}%`;
      return `${metric} ${boundOf(metric) === 'max' ? '≤' : '≥'} ${amount}`;
    })
    .join(', ');
}

/**
 * A score to four digits, and to more near 1, where a detector's scores crowd. It is rounded to the side on which the
 * items that tie with it keep their verdict.
 */
export function thresholdText(score: number, side: 'up' | 'down'): string {
  const nines = score > 0 && score < 1 ? Math.floor(-Math.log10(1 - score)) : 0;
  const digits = Math.min(12, 4 + nines);
  const nearest = Number(score.toPrecision(digits));
  if (side === 'up' ? nearest >= score : nearest <= score) return String(nearest);
  const step = 10 ** (Math.floor(Math.log10(Math.abs(score))) - digits + 1);
  return String(Number((nearest + (side === 'up' ? step : -step)).toPrecision(digits)));
}
