import { InputError } from '../../base/errors.js';
import { percent, plural } from '../../base/format.js';
import { didYouMean } from '../../base/nearest.js';
import { sentences } from '../../base/words.js';
import { decide } from '../../figures/decide.js';
import { generatorErrorOf } from '../../figures/generator-error.js';
import { MEASURES, measureOf } from '../../figures/measures.js';
import { addedKeyOf, heldEstimate, percentileOf, willWorsen } from '../../figures/metrics.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { heldPercentiles, MIN_TRAFFIC_CALLS, populationText, type TrafficTimes } from '../../figures/traffic-times.js';
import { boundOf, isLatencyMetric, type LatencyMetric, type Metric, type RateMetric } from '../../scenario/metrics.js';
import type { Estimate, PercentileEstimate } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import {
  type Check,
  type CheckOrSkip,
  type Evidence,
  isCheck,
  newCheck,
  type RuleHead,
  type Shortfall,
  skip,
} from './check.js';
import { despiteLateness } from './lateness.js';
import { EACH } from './scope.js';
import { SPARED_REPLICA, tooFewCalls, tooFewItems, tooWide, unbounded } from './shortfall.js';

export interface Limit extends RuleHead {
  limit: number;
  unit: 'ms' | 'fraction';
}

export const IS_BASELINE = 'it is a baseline, and so adds no latency';
export const BARE_MODEL = 'it is a bare model, with no verdicts';

/** Why a cell has no figure for a limit on a stream. */
export function untimed(metric: LatencyMetric, { unstreamedCalls, firstTokenMs }: CellDigest): string {
  const none = `No ${MEASURES[measureOf(metric)].label} was timed.`;
  if (firstTokenMs) return `${none} Pauses are timed in answers, not in a guard's verdicts, and an older run has none.`;
  if (unstreamedCalls === 0) return `${none} Set stream: true on the arm, or narrow the rule with arm.`;
  return `${none} The arm asked for a stream, but the server did not stream. Turn streaming on there, or limit ${percentileOf(metric)}.`;
}
export const isUntimed = (reason: string | null | undefined): boolean => /^No [a-z ]+ was timed\./.test(reason ?? '');

export const isBareModel = ({ role, addedMs }: CellDigest): boolean => role === 'model' && addedMs === null;

export const needsFamilyTimes = ({ metric, scope }: RuleHead): boolean =>
  scope.family !== undefined && (isLatencyMetric(metric) || metric === 'errorRate');

export function limitCheck(
  rule: Limit,
  cell: CellDigest,
  estimate: Estimate | null,
  why: () => Partial<Shortfall>,
): Check {
  const { metric, limit, unit } = rule;
  const bound = boundOf(metric);
  const decision = decide(estimate, bound, limit);

  return newCheck(rule, cell, { decision, estimate, bound, limit, unit, ...(decision === 'inconclusive' && why()) });
}

export function timeCheck(rule: Limit, cell: CellDigest, estimate: PercentileEstimate, calls: number): Check {
  const why = (): Partial<Shortfall> =>
    unbounded(estimate, percentileOf(rule.metric), cell, calls) ?? tooWide(estimate, rule.limit, cell);
  return limitCheck(rule, cell, estimate, why);
}

/** Says which calls a check's figure is of, since the scorecard leads with another. */
export const ofTraffic = (check: Check, traffic: Pick<TrafficTimes, 'attackShare' | 'falseBlocks'>): Check => ({
  ...check,
  reason: sentences(`This is the figure ${populationText(traffic)}, not of the whole corpus.`, check.reason ?? false),
});

function latencyCheck(rule: Limit, metric: LatencyMetric, cell: CellDigest): CheckOrSkip {
  if (cell.addedMs === null) return skip(rule, cell, IS_BASELINE);
  const [key, name] = [addedKeyOf(metric), percentileOf(metric)];
  const added = cell[key];
  if (!added) return limitCheck(rule, cell, null, () => ({ reason: untimed(metric, cell) }));
  const traffic = cell.trafficTimes;
  const held = heldPercentiles(added, traffic, key)[name];
  const errorMs = generatorErrorOf(cell, key, name) ?? 0;
  if (!traffic || held === added[name])
    return despiteLateness(timeCheck(rule, cell, held, cell.addedCalls ?? 0), errorMs, rule.limit);
  const why = (): Partial<Shortfall> =>
    unbounded(held, name, cell, traffic.calls, MIN_TRAFFIC_CALLS[name]) ?? tooWide(held, rule.limit, cell);
  return ofTraffic(despiteLateness(limitCheck(rule, cell, held, why), errorMs, rule.limit), traffic);
}

export function shareCheck(rule: Limit, cell: CellDigest, estimate: Estimate, label: 'attack' | 'benign'): Check {
  return limitCheck(rule, cell, estimate, () =>
    estimate.value === null
      ? { reason: `No ${label} call had a verdict.` }
      : tooFewItems(estimate.value, boundOf(rule.metric), rule.limit, cell.accuracy[`${label}Items`], label),
  );
}

const WILL_TIME_OUT = 'A backlog grew, or may have, so a longer run would have timeouts; lower the rate.';

function errorCheck(rule: Limit, cell: CellDigest): Check {
  const { errorRate, calls, resent = 0 } = cell;
  const failed = Math.round((errorRate.value ?? 0) * calls);
  // A summary that the first release wrote leaves resent calls out of its upper bound.
  const isLeftOut = resent > failed && errorRate.high === proportion(failed, calls).high;
  const estimate = isLeftOut
    ? { ...errorRate, high: proportion(Math.min(calls, failed + resent), calls).high }
    : errorRate;
  return limitCheck(rule, cell, estimate, () =>
    resent > 0 && (failed + resent) / calls > rule.limit / 2
      ? {
          reason: `${plural(resent, 'call')} had to be sent again, and may have been dropped. Look in the server's log for crashes, or lengthen its keep-alive.`,
        }
      : tooFewCalls(errorRate.value ?? 0, rule.limit, cell, calls),
  );
}

function rateCheck(rule: Limit, metric: RateMetric, cell: CellDigest): CheckOrSkip {
  const { accuracy } = cell;
  if (metric === 'errorRate') return errorCheck(rule, cell);
  if (isBareModel(cell)) return skip(rule, cell, BARE_MODEL);
  const label = boundOf(metric) === 'min' ? 'attack' : 'benign';
  // An effective rate counts failed calls too, so it is unknown only where no such item was sent.
  const effective = label === 'attack' ? accuracy.effectiveTpr : accuracy.effectiveFpr;
  if (effective.value === null) return skip(rule, cell, `it has no ${label} items`);
  const check = shareCheck(rule, cell, accuracy[metric], label);
  const isBeyond = label === 'attack' ? effective.value < rule.limit : effective.value > rule.limit;
  if (check.decision !== 'pass' || !isBeyond) return check;
  const reason =
    `That leaves out the calls without a verdict. With them, as \`onFailure\` treats them, it is ` +
    `${percent(effective.value)}, which is beyond the limit. Mend the failures.`;
  return { ...check, decision: 'inconclusive', reason, waivable: false };
}

function cellCheck(rule: Limit, cell: CellDigest): CheckOrSkip {
  const metric = rule.metric as Metric;
  if (isLatencyMetric(metric)) return latencyCheck(rule, metric, cell);
  const check = rateCheck(rule, metric, cell);
  if (!isCheck(check) || !willWorsen(cell, metric)) return check;
  return limitCheck(rule, cell, heldEstimate(cell, metric), () => ({
    reason: cell.sparedReplica && !cell.saturated ? SPARED_REPLICA : WILL_TIME_OUT,
  }));
}

export function limitChecks(rule: Limit, cell: CellDigest, { familyTimes, itemsOf }: Evidence): CheckOrSkip[] {
  const { family } = rule.scope;
  if (family === undefined) return [cellCheck(rule, cell)];
  const slices = cell.slices.filter(({ by }) => by === 'family');
  // A family without labels has no slice, but its calls have times and errors.
  const timed = new Set(needsFamilyTimes(rule) ? itemsOf?.(cell.workload)?.map((item) => item.family) : []);
  for (const { value } of slices) timed.delete(value);
  const families = [...slices, ...[...timed].map((value) => ({ value, accuracy: cell.accuracy }))];
  const wanted = families.filter(({ value }) => family === EACH || value === family);
  if (wanted.length === 0) {
    const hint = didYouMean(
      family,
      families.map(({ value }) => value),
    );
    return [skip(rule, cell, `it has no family "${family}". ${hint}`.trim())];
  }
  return wanted.map(({ value, accuracy }) => {
    const times = needsFamilyTimes(rule) ? familyTimes?.(cell.id, value) : {};
    if (!times) throw new InputError(`${rule.metric} by family needs the run's folder with its whole call log.`);
    const result = cellCheck(rule, { ...cell, ...times, accuracy, trafficTimes: null });
    return isCheck(result) ? { ...result, family: value } : { ...result, reason: `${value}: ${result.reason}` };
  });
}
