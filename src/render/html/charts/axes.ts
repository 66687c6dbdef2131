import * as Plot from '@observablehq/plot';
import { figure, type NumberFormat, percent, setting } from '../../../base/format.js';
import { type Estimate, isCensored } from '../../../stats/estimate.js';
import { interval, value as valueText } from '../../estimate-text.js';
import type { Point } from './look.js';

export interface Axis extends Plot.ScaleOptions {
  domain: [low: number, high: number];
  /** How a point's value is written. */
  valueFormat?: NumberFormat;
}

/** Values that span more than this factor get a log axis. */
const LOG_SPAN = 12;
const COMMON = { grid: true, labelArrow: 'none', tickSize: 0, tickPadding: 6 } as const;

export const FRAME = { height: 250, marginTop: 26, marginRight: 14, marginBottom: 38, marginLeft: 46 } as const;

/** A figure that has no interval to show. */
export const exactly = (value: number | null): Estimate => ({ value, low: value, high: value });

export function logAxis(label: string, low: number, high: number): Axis {
  const decades = Math.log10(high / low);
  const first = Math.floor(Math.log10(low));
  const ticks = Array.from({ length: Math.ceil(decades) + 2 }, (_, index) => 10 ** (first + index))
    .flatMap((decade) => (decades > 3.5 ? [1] : decades > 2 ? [1, 3] : [1, 2, 5]).map((step) => step * decade))
    .filter((tick) => tick >= low && tick <= high);
  return { ...COMMON, type: 'log', label: `${label} (log scale)`, domain: [low, high], ticks, tickFormat: setting };
}

/** An axis that holds all the values: from zero, or logarithmic where they are far apart. */
export function amountAxis(label: string, values: readonly (number | null | undefined)[], mayBeLog = true): Axis {
  const known = values.filter((value): value is number => Number.isFinite(value));
  const [low, high] = [Math.min(...known), Math.max(...known)];
  if (mayBeLog && low > 0 && high > LOG_SPAN * low) return logAxis(label, low / 1.35, high * 1.35);
  const [from, to] = [Math.min(0, low), Math.max(0, high)];
  const room = 0.07 * (to - from) || 1;
  return { ...COMMON, label, domain: [from < 0 ? from - room : 0, to + room], ticks: 5, tickFormat: setting };
}

/** An axis for estimates. A lower bound near zero or below it runs off a log axis, rather than squash all the rest. */
export function estimateAxis(label: string, estimates: readonly (Estimate | undefined)[], mayBeLog = true): Axis {
  const upper = estimates.flatMap((estimate) => [estimate?.value, estimate?.high]);
  const near = estimates.map((it) => (it?.low != null && it.low > (it.value ?? 0) / 4 ? it.low : null));
  const axis = amountAxis(label, [...upper, ...near], mayBeLog);
  return axis.type === 'log' ? axis : amountAxis(label, [...upper, ...estimates.map((it) => it?.low)], false);
}

export function shareAxis(label: string, high = 1): Axis {
  return {
    ...COMMON,
    label,
    domain: [0, high],
    ticks: 5,
    valueFormat: percent,
    tickFormat: (share: number) => `${setting(share * 100)}%`,
  };
}

/** A point's value on an axis, in words: `added p95, ms: 12.3 (95% interval 10.1–14.9)`. */
export function reading(
  estimate: Estimate,
  { label, valueFormat = figure }: Pick<Axis, 'label' | 'valueFormat'>,
): string {
  const isExact = estimate.low === estimate.value && estimate.high === estimate.value;
  const range = interval(estimate, valueFormat);
  const doubt = isExact ? '' : ` (${range ? `95% interval ${range}` : 'no interval'})`;
  return `${String(label).replace(/ \(log scale\)|; \w+ is better/, '')}: ${valueText(estimate, valueFormat)}${doubt}`;
}

/** An interval along one axis, `at` a place on the other. A side with no bound is dotted to the edge, with an arrow. */
export function whisker(along: 'x' | 'y', at: number, estimate: Estimate, axis: Axis, stroke: string): Plot.Markish {
  const { value, high } = estimate;
  // A censored value is itself a lower bound.
  const low = estimate.low ?? (isCensored(estimate) ? value : null);
  if (value === null || (low === value && high === value)) return [];
  const [min, max] = axis.domain;
  const point = (place: number): Point => {
    const inside = Math.max(min, Math.min(max, place));
    return along === 'x' ? [inside, at] : [at, inside];
  };
  const side = (end: number | null, edge: number): Plot.Markish =>
    Plot.line([point(value), point(end ?? edge)], {
      stroke,
      strokeWidth: 1.1,
      ...(end === null ? { strokeDasharray: '1 3', strokeOpacity: 0.8, markerEnd: 'arrow' } : {}),
      ...(end !== null && end < min ? { markerEnd: 'arrow' } : {}),
    });
  return [side(low, min), side(high, max)];
}

export const WHISKERS = 'Whiskers are 95% intervals; a dotted arrow is one with no bound.';
