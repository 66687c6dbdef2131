// A busy runner makes railgauge late night after night, which would pass for a change in the server, or hide one.

import { plural } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { someOf } from '../../base/words.js';
import { generatorErrorOf, NOTABLE_ERROR, withoutError } from '../../figures/generator-error.js';
import { addedKeyOf, percentileOf } from '../../figures/metrics.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { isLatencyMetric, type Metric } from '../../scenario/metrics.js';
import type { Estimate } from '../../stats/estimate.js';
import type { TrendPoint, TrendSeries } from './series.js';

/** A slight error is left in, so that most figures are those of the run's own report. */
export function withoutLateness(
  estimate: Estimate,
  cell: CellDigest,
  metric: Metric,
): Pick<TrendPoint, 'estimate' | 'generatorErrorMs'> {
  const errorMs = (isLatencyMetric(metric) && generatorErrorOf(cell, addedKeyOf(metric), percentileOf(metric))) || 0;
  if (Math.abs(errorMs) <= NOTABLE_ERROR * Math.abs(estimate.value ?? 0)) return { estimate };
  return { estimate: withoutError(estimate, errorMs), generatorErrorMs: errorMs };
}

export function latenessWarnings(series: readonly TrendSeries[]): Warning[] {
  const runs = [
    ...new Set(
      series.flatMap(({ points }) => points.flatMap(({ run, generatorErrorMs }) => (generatorErrorMs ? run : []))),
    ),
  ];
  const message = `railgauge itself ran late in ${plural(runs.length, 'run')} (${someOf(runs, 3)}). Their times are given without that lateness.`;
  return runs.length > 0 ? [{ code: 'send-lag', message, cause: 'conclusion' }] : [];
}
