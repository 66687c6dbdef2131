import { count, duration, figure, NONE, percent, plural, setting } from '../../base/format.js';
import { MEASURES, measureOf } from '../../figures/measures.js';
import { sloWords, value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { isLatencyMetric, limitsOf } from '../../scenario/metrics.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import type { Capacity, CapacityFigures, CurvePoint } from './figures.js';
import type { ReplicaPlan } from './replicas.js';

const CAUSES: Record<string, string> = {
  background: 'the background load',
  backlog: 'a growing backlog',
  baseline: 'its baseline',
  concurrency: 'the concurrency cap',
};
const causeOf = ({ limitedBy, failure }: Capacity): string =>
  failure ? `failed calls (${failure})` : (CAUSES[limitedBy ?? ''] ?? limitedBy ?? NONE);

/** The same, short enough for a table. */
export const limiterText = ({ limitedBy, failure }: Capacity): string =>
  failure ? 'failed calls' : (limitedBy ?? NONE);

/** Such as `157 (149 to 166)`. */
export function estimateText({ estimate: { value: rate, low, high } }: Capacity): string {
  if (rate === null) return NONE;
  const [from, to] = [low, high].map((end) => (end === null ? '?' : setting(end)));
  return `${setting(rate)} (${from} to ${to})`;
}

function findingOf(capacity: Capacity): string {
  const { outcome, rate, failsAt, confirmed, searchRate, unit = 'calls' } = capacity;
  const holds = `${setting(rate ?? 0)} ${unit}/s for ${duration(capacity.heldMs)} (${confirmed ? 'confirmed' : 'not confirmed'})`;
  const fails = failsAt === null ? '' : `; it fails at ${setting(failsAt)}, limited by ${causeOf(capacity)}`;
  const gives =
    capacity.estimate.value === null
      ? fails
      : `; it gives way near ${estimateText(capacity)}, limited by ${causeOf(capacity)}`;
  const soFar = rate === null ? 'no rate had passed' : `${holds} had passed${gives}`;
  switch (outcome) {
    case 'found':
      return `met the SLO at ${holds}${gives}`;
    case 'max-rate':
      return `met the SLO at ${holds}, the highest rate allowed`;
    case 'lowest-fails':
      return `misses the SLO even at ${setting(failsAt ?? 0)} ${unit}/s, the lowest rate tried, limited by ${causeOf(capacity)}`;
    case 'generator':
      return `has no capacity figure: railgauge gave way first${searchRate ? `, above ${setting(searchRate)} ${unit}/s` : ''}`;
    case 'unmeasurable':
      return `has no ${capacity.limitedBy} to hold against the SLO`;
    case 'max-time':
      return `ran out of time; ${soFar}`;
    case 'no-recovery':
      return `did not recover from a step; ${soFar}`;
    case 'interrupted':
      return `was not searched to the end; ${soFar}`;
  }
}

export function capacitySentence(capacity: Capacity): string {
  return `${capacity.arm} on ${capacity.workload} ${findingOf(capacity)}.`;
}

function resultOf({ step, result, missed, stopped, repeated }: CurvePoint): string {
  const words = result === 'pass' ? result : `${result}: ${missed.join(', ')}`;
  const remarks = [stopped && 'stopped early', repeated && 'run again'].filter(Boolean).join(', ');
  return `${step === 'confirm' ? 'confirm ' : ''}${words}${remarks && `\n(${remarks})`}`;
}

function curveTable({ arm, workload, arrivals, concurrency, slo, limitedBy, curve, unit = 'calls' }: Capacity): Table {
  const limited = limitsOf(slo).flatMap(([metric]) => (isLatencyMetric(metric) ? measureOf(metric) : []));
  // The measure that set the capacity, or else the last that the SLO limits.
  const measure = limitedBy && isLatencyMetric(limitedBy) ? measureOf(limitedBy) : (limited.at(-1) ?? 'latencyMs');
  const { added: times, name: words } = MEASURES[measure];
  return {
    title: `${arm} on ${workload}: added ${words} by rate (${arrivals}, concurrency cap ${count(concurrency)})`,
    section: 'Rate',
    columns: [`${unit}/s`, 'result', unit, 'p50 ms', 'p95 ms', 'p99 ms', 'errors', 'eff. TPR', 'eff. FPR'],
    rows: curve.map((point) => [
      setting(point.rate),
      resultOf(point),
      count(point.calls),
      ...PERCENTILE_NAMES.map((name) => value(point[times]?.[name])),
      ...[point.errorRate, point.effectiveTpr, point.effectiveFpr].map((rate) => value(rate, percent)),
    ]),
  };
}

const HELD_NOTE =
  'A rate is known to hold only for the time shown: a quota or a slow leak can take longer to bite. --hold 5m tests that.';

export const replicasText = ({ low, high }: ReplicaPlan['replicasRange']): string =>
  `${(low ?? high) < high ? `${count(low)} to ` : ''}${plural(high, 'replica')}`;

export const rateUnitOf = (all: readonly Pick<Capacity, 'unit'>[]): string =>
  `${[...new Set(all.map(({ unit = 'calls' }) => unit))].join(' or ')}/s`;

function answerTable(all: readonly Capacity[]): Table {
  return {
    title: `Capacity for ${sloWords(all[0]?.slo ?? {})}`,
    columns: ['arm', 'workload', 'cap', rateUnitOf(all), 'held for', 'confirmed', 'estimate (95%)', 'limited by'],
    rows: all.map((capacity) => [
      capacity.arm,
      capacity.workload,
      count(capacity.concurrency),
      capacity.rate === null ? NONE : setting(capacity.rate),
      duration(capacity.heldMs),
      capacity.confirmed ? 'yes' : 'no',
      estimateText(capacity),
      limiterText(capacity),
    ]),
    notes: [...all.map(capacitySentence), ...(all.some(({ rate }) => rate !== null) ? [HELD_NOTE] : [])],
  };
}

export function planTable(all: readonly Capacity[]): Table {
  const planned = all.flatMap(({ plan, ...capacity }) => (plan ? [{ ...capacity, ...plan }] : []));
  const { forRate = 0, headroom = 0 } = planned[0] ?? {};
  return {
    title: `Replicas for ${setting(forRate)} ${rateUnitOf(planned)} with ${setting(headroom * 100)}% headroom: a linear extrapolation`,
    columns: ['arm', 'workload', 'cap', 'needs', 'cost an hour'],
    rows: planned.map(({ arm, workload, concurrency, confirmed, replicasRange, costPerHour }) => [
      arm,
      workload,
      count(concurrency),
      `${replicasText(replicasRange)}${confirmed ? '' : ' (not confirmed)'}`,
      figure(costPerHour),
    ]),
    notes: [
      'One replica was measured. This assumes that load is spread evenly, that replicas share nothing, and that each ' +
        'keeps up its rate beyond the time that it was held for.',
      ...(planned.some(({ replicasRange: { low, high } }) => (low ?? high) < high)
        ? ['Plan on the larger number. The smaller is enough only if the top of the estimate is right.']
        : []),
      ...planned
        .filter(({ limitedBy }) => limitedBy === 'baseline')
        .map(({ arm, workload }) => `${arm} on ${workload} was limited by its baseline: scale that first.`),
    ],
  };
}

/** The curves, and then the answer, which a terminal leaves in view. */
export function capacityTables({ capacity = [] }: CapacityFigures): Table[] {
  return [...capacity.map(curveTable), answerTable(capacity), planTable(capacity)];
}
