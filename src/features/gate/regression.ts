import { roundMs } from '../../base/units.js';
import { decide } from '../../figures/decide.js';
import { generatorErrorOf } from '../../figures/generator-error.js';
import { measureOf } from '../../figures/measures.js';
import { addedKeyOf, percentileOf } from '../../figures/metrics.js';
import { differences, type Series, seriesOf } from '../../figures/stored/contrast.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import { trafficSeries } from '../../figures/traffic-times.js';
import type { LatencyMetric } from '../../scenario/metrics.js';
import { type Check, type CheckOrSkip, newCheck, type RuleHead, type Shortfall, skip } from './check.js';
import type { Tolerance } from './keys.js';
import { despiteLateness } from './lateness.js';
import { IS_BASELINE, ofTraffic, untimed } from './limits.js';
import { counterpartOf, notCompared, type Reference } from './reference.js';
import { tooWide, unbounded } from './shortfall.js';

export interface Regression extends RuleHead {
  metric: LatencyMetric;
  tolerance: Tolerance;
}

interface Timings {
  cell: CellDigest;
  series: Series;
  /** The generator's error in the percentile that the rule holds. */
  errorMs: number;
}

function slowdownCheck(
  rule: Regression,
  reference: Reference,
  { cell, series: own, errorMs }: Timings,
  { cell: other, series: base, errorMs: baseErrorMs }: Timings,
  wrapsIt: boolean,
): Check {
  const name = percentileOf(rule.metric);
  // What an arm adds to its own baseline is already the difference, without the calls that it blocked.
  const estimate = wrapsIt ? own.estimates[name] : differences(base, own)[name];
  const valueMs = base.estimates[name].value;
  const toleratedOn = (ms: number): number => roundMs(Math.max(rule.tolerance.share * ms, rule.tolerance.ms));
  const limit = toleratedOn(valueMs ?? 0);
  const decision = decide(estimate, 'max', limit);
  const flawOf = ({ estimates }: Series, of: CellDigest): Partial<Shortfall> | null =>
    unbounded(estimates[name], name, of, of.addedCalls ?? of.calls);
  const why = (): Partial<Shortfall> => {
    const [ownFlaw, baseFlaw] = [flawOf(own, cell), flawOf(base, other)];
    if (baseFlaw && (!ownFlaw || (ownFlaw.waivable && !baseFlaw.waivable))) {
      return { ...baseFlaw, reason: `In the reference: ${baseFlaw.reason}` };
    }
    const shortfall = ownFlaw ?? tooWide(estimate, limit, cell);
    const needsBoth = reference.isStored && shortfall.moreRounds;
    return needsBoth ? { ...shortfall, reason: `${shortfall.reason} The stored run needs as many.` } : shortfall;
  };
  const found = {
    decision,
    estimate,
    bound: 'max',
    limit,
    unit: 'ms',
    reference: { cell: other.id, valueMs },
  } as const;
  const check = newCheck(rule, cell, { ...found, ...(decision === 'inconclusive' && why()) });
  return despiteLateness(check, wrapsIt ? errorMs : errorMs - baseErrorMs, toleratedOn((valueMs ?? 0) - baseErrorMs));
}

export function regressionCheck(rule: Regression, cell: CellDigest, run: Digest, reference: Reference): CheckOrSkip {
  const excuse = notCompared(cell, run, reference);
  if (excuse) return skip(rule, cell, excuse);
  if (cell.addedMs === null) return skip(rule, cell, IS_BASELINE);
  const other = counterpartOf(cell, run, reference);
  const [name, key] = [percentileOf(rule.metric), addedKeyOf(rule.metric)];
  const wrapsIt = !reference.isStored && cell.baseline === other.arm;
  const own = seriesOf(cell, key);
  const baseKey = wrapsIt || other.addedMs === null ? measureOf(rule.metric) : key;
  const base = seriesOf(other, baseKey);
  if (!own || !base)
    return newCheck(rule, cell, {
      decision: 'inconclusive',
      reason: own
        ? `${untimed(rule.metric, other)} That is in the reference, ${other.id}.`
        : untimed(rule.metric, cell),
    });

  const ownSide = { cell, errorMs: generatorErrorOf(cell, key, name) ?? 0 };
  const baseSide = { cell: other, errorMs: generatorErrorOf(other, baseKey, name) ?? 0 };
  const check = slowdownCheck(rule, reference, { ...ownSide, series: own }, { ...baseSide, series: base }, wrapsIt);

  // Quick blocks can hide what happened to the calls that traffic is made of.
  const [traffic, otherTraffic] = [cell.trafficTimes, other.trafficTimes];
  const [ownMet, baseMet] = [trafficSeries(traffic, key), trafficSeries(otherTraffic, key)];
  if (wrapsIt || check.decision === 'fail' || !traffic || !ownMet || !baseMet) return check;
  if (traffic.attackShare !== otherTraffic?.attackShare) return check;
  const met = slowdownCheck(rule, reference, { ...ownSide, series: ownMet }, { ...baseSide, series: baseMet }, false);
  const isHidden = (ownMet.estimates[name].value ?? 0) > (own.estimates[name].high ?? Number.POSITIVE_INFINITY);
  // What lateness left in doubt, on either side, must not give way to a pass or to a doubt that can be waived.
  const isOverturned = met.decision !== decide(met.estimate, 'max', met.limit ?? 0);
  const mayGiveWay = check.decision === 'pass' || check.waivable;
  const counts =
    met.decision === 'fail' || (met.decision === 'inconclusive' && mayGiveWay && (isHidden || isOverturned));
  return counts ? ofTraffic(met, traffic) : check;
}
