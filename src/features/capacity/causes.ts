// What lies behind a step's failure, where the limit that it missed would mislead.

import { figure, setting } from '../../base/format.js';
import { generatorErrorOf, NOTABLE_ERROR } from '../../figures/generator-error.js';
import { addedKeyOf, heldEstimate, percentileOf } from '../../figures/metrics.js';
import { isLatencyMetric, type Slo } from '../../scenario/metrics.js';
import { isCensored } from '../../stats/estimate.js';
import { median } from '../../stats/percentile.js';
import type { CellData } from '../../store/run.js';
import type { StepFigures } from './assess-step.js';
import type { Conclusion } from './conclude.js';
import type { Limiter } from './trial.js';

/** A server that took less than this many times its usual time was not the one that calls queued for. */
const UNHURRIED = 1.2;

const servedMs = ({ calls }: CellData): number =>
  median(calls.latencyMs.map((ms, row) => ms - (calls.waitMs[row] ?? 0))) ?? 0;

/** Whether calls queued for railgauge's own cap while the server took no longer than in the lightest step that passed. */
export function waitedForCap(failing: CellData, lightest: CellData | undefined): boolean {
  const { shortMs = 0, longMs = 0 } = failing.arm.check ?? {};
  const usualMs = lightest ? servedMs(lightest) : Math.min(shortMs, longMs);
  const waited = failing.calls.waitMs.reduce((count, ms) => count + Number(ms > 0), 0);
  return waited > failing.calls.length / 2 && servedMs(failing) < UNHURRIED * usualMs;
}

/** A failed call counts as one that took the whole timeout, so a server that turns calls away seems to be slow. */
export function failureBehind({ limitedBy }: Conclusion, failing: StepFigures): string | undefined {
  const { timeout, error, unreadable } = failing.outcomes;
  const estimate = limitedBy && isLatencyMetric(limitedBy) ? heldEstimate(failing, limitedBy) : null;
  const isOfFailures = limitedBy === 'errorRate' || isCensored(estimate);
  return isOfFailures && error + unreadable > timeout ? failing.causes[0]?.cause : undefined;
}

/** In words, if the step would have met every limit that it missed but for the generator's error. */
export function missedByLateness(failing: StepFigures, missed: readonly Limiter[], slo: Slo): string | undefined {
  const explained = missed.flatMap((metric) => {
    if (!isLatencyMetric(metric)) return [];
    const ms = heldEstimate(failing, metric)?.value ?? Number.NaN;
    const errorMs = generatorErrorOf(failing, addedKeyOf(metric), percentileOf(metric)) ?? 0;
    const isExplained = errorMs > NOTABLE_ERROR * ms && ms - errorMs <= (slo[metric] ?? 0);
    return isExplained ? `its ${metric} was ${figure(ms)} ms, and ${figure(ms - errorMs)} without` : [];
  });
  if (explained.length === 0 || explained.length < missed.length) return undefined;
  return `failed at ${setting(failing.rate)} a second only by railgauge's own lateness (${explained[0]}). Its capacity may be higher.`;
}
