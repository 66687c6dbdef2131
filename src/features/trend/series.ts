import { InputError } from '../../base/errors.js';
import { groupBy } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { estimateOf } from '../../figures/metrics.js';
import { type Digest, defectsOf, type Side } from '../../figures/stored/digest.js';
import { deliberateDifferences } from '../../figures/stored/match.js';
import { boundOf, isLatencyMetric, METRICS, type Metric } from '../../scenario/metrics.js';
import { type Estimate, isCensored } from '../../stats/estimate.js';
import { median } from '../../stats/percentile.js';
import { FORMAT_VERSION } from '../../store/manifest.js';
import { rulesOf } from '../../store/purpose.js';
import { changePoints } from './change-points.js';
import { latenessWarnings, withoutLateness } from './lateness.js';
import { swingsIn } from './swings.js';

export interface TrendPoint {
  /** The run's path, as it was given. */
  run: string;
  /** When the run started. */
  at: string;
  /** The figure, less `generatorErrorMs`. */
  estimate: Estimate;
  /** railgauge's own lateness in the run's time, where that was over a twentieth of it. */
  generatorErrorMs?: number;
  /** False when the run is incomplete or the cell is not valid or lacked its stated load. Such a point counts toward no change. */
  valid: boolean;
}

export interface Change {
  /** The first run at the new level. */
  run: string;
  /** When that run started. */
  at: string;
  /** The median of the runs at the old level. */
  before: number;
  /** The median of the runs at the new level. */
  after: number;
  /** The levels whose figure is only a lower bound. */
  censored: ('before' | 'after')[];
  /** Whether the change is for the worse. */
  worse: boolean;
  /** What this run and the one before it were set up differently in, which may be the cause. */
  settings: string[];
}

/** Runs that lie far apart, with no change that could be placed between them. */
export interface Swing {
  /** The run with the lowest figure. */
  low: TrendPoint;
  /** The run with the highest. */
  high: TrendPoint;
  /** Only the newest run stands out. */
  newestOnly: boolean;
}

/** One figure of one arm under one workload and load, run after run. */
export interface TrendSeries {
  arm: string;
  workload: string;
  rate: number;
  /** Such as `8 in flight`, where each run found its own rate. `rate` is then the first run's. */
  pace?: string;
  /** The background load. */
  beside?: string;
  concurrency: number;
  fault: string | null;
  /** The [metric](scenario.md#metrics). */
  metric: Metric;
  /** Of its figures. */
  unit: 'ms' | 'fraction';
  /** The figure in each run. */
  points: TrendPoint[];
  /** The steps that stand clear of the scatter between runs. */
  changes: Change[];
  /** Where runs lie far apart and no step stands clear. */
  swings: Swing[];
}

/** What `trend --json` prints, and trend.json holds. */
export interface Trend {
  formatVersion: number;
  /** The runs, the oldest first: each one's path as `run`, its `id` and `name`, and its start as `at`. */
  runs: { run: string; id: string; name: string; at: string }[];
  /** An entry for each figure of each cell. */
  series: TrendSeries[];
  warnings: Warning[];
}

export interface NamedRun {
  path: string;
  digest: Digest;
}

type Sighting = Side & { point: TrendPoint };

/** The chance of any false change, in all the series together. */
const RISK = 0.02;
const MIN_TIME_STEP = 0.05;
/** In the arcsine of a share: a fall from 100% to 99.9%, or from 50% to 47%. */
const MIN_SHARE_STEP = 0.03;
/** Times that differ by less, within one level, are a machine's usual drift. */
const MIN_TIME_SWING = 0.3;
const Z = 1.96;

/** Logs for times, unless one is zero or less; for shares, the arcsine, on which their scatter is even. */
function scaleOf(
  metric: Metric,
  values: readonly number[],
): { to(figure: number): number; minStep: number; minSwing: number } {
  if (!isLatencyMetric(metric))
    return { to: (share) => Math.asin(Math.sqrt(share)), minStep: MIN_SHARE_STEP, minSwing: MIN_SHARE_STEP };
  if (values.every((ms) => ms > 0))
    return { to: Math.log, minStep: Math.log(1 + MIN_TIME_STEP), minSwing: Math.log(1 + MIN_TIME_SWING) };
  const largest = Math.max(...values.map(Math.abs));
  return { to: (ms) => ms, minStep: MIN_TIME_STEP * largest, minSwing: MIN_TIME_SWING * largest };
}

/** Whether the median of these runs could be higher than it reads. */
function hasCensoredMedian(level: readonly Sighting[]): boolean {
  const rising = level.map(({ point }) => point.estimate).sort((a, b) => (a.value ?? 0) - (b.value ?? 0));
  return rising.slice(0, Math.floor(level.length / 2) + 1).some(isCensored);
}

const valuesOf = (sightings: readonly Sighting[]): number[] => sightings.map(({ point }) => point.estimate.value ?? 0);

function changedSettings(before: Side, after: Side): string[] {
  const items = before.cell.sampleSha256 === after.cell.sampleSha256 ? [] : ['items'];
  return [...items, ...deliberateDifferences(before, after).map(({ setting }) => setting)];
}

function movesOf(
  metric: Metric,
  sightings: readonly Sighting[],
  risk: number,
): Pick<TrendSeries, 'changes' | 'swings'> {
  const values = valuesOf(sightings);
  const { to, minStep, minSwing } = scaleOf(metric, values);
  // Runs on the same items share their sampling error, so it cannot explain a difference between their verdicts.
  const isOfItems = !isLatencyMetric(metric) && metric !== 'errorRate';
  const sameItems = isOfItems && new Set(sightings.map(({ cell }) => cell.sampleSha256)).size === 1;
  const observations = sightings.map(({ point: { estimate } }, index) => {
    const value = to(values[index] ?? 0);
    const reach = Math.min(
      ...[estimate.low, estimate.high].map((end) => Math.abs(to(end ?? Number.NaN) - value) || Infinity),
    );
    const ownError = Number.isFinite(reach) ? reach / Z : 0;
    // Among many fresh samples, some two lie further apart than their intervals by chance.
    return { value, standardError: sameItems ? 0 : ownError, margin: (sameItems ? 1.5 : 3) * ownError };
  });
  const minRuns = isOfItems ? 1 : 2;
  const cuts = changePoints(observations, { risk, minRuns, minStep });
  const changes = cuts.flatMap((cut, index): Change | [] => {
    const [last, first] = [sightings[cut - 1], sightings[cut]];
    if (!last || !first) return [];
    const levels = { before: sightings.slice(cuts[index - 1] ?? 0, cut), after: sightings.slice(cut, cuts[index + 1]) };
    const before = median(valuesOf(levels.before)) ?? 0;
    const after = median(valuesOf(levels.after)) ?? 0;
    const censored = (['before', 'after'] as const).filter((side) => hasCensoredMedian(levels[side]));
    const worse = after > before === (boundOf(metric) === 'max');
    const { run, at } = first.point;
    return { run, at, before, after, censored, worse, settings: changedSettings(last, first) };
  });
  const swings = swingsIn(observations, cuts, { minRuns, minStep: minSwing }).flatMap((swing) => {
    const [low, high] = [sightings[swing.low]?.point, sightings[swing.high]?.point];
    return low && high ? { low, high, newestOnly: swing.newestOnly } : [];
  });
  return { changes, swings };
}

function sightingsOf(metric: Metric, sides: readonly (Side & { path: string })[]): Sighting[] {
  return sides.flatMap(({ path, run, cell }) => {
    const estimate = estimateOf(cell, metric);
    const isAccuracyOfModel = cell.role === 'model' && !isLatencyMetric(metric) && metric !== 'errorRate';
    if (estimate?.value == null || isAccuracyOfModel) return [];
    const valid = defectsOf(run, [cell]).length === 0 && !cell.objections;
    return { run, cell, point: { run: path, at: run.startedAt, ...withoutLateness(estimate, cell, metric), valid } };
  });
}

/** Orders the runs by time, and finds where each figure changed. A run that is named twice counts once. */
export function trendOf(given: readonly NamedRun[]): Trend {
  const runs = [...groupBy(given, ({ digest }) => digest.id).values()]
    .flatMap(([first]) => first ?? [])
    .sort((a, b) => Date.parse(a.digest.startedAt) - Date.parse(b.digest.startedAt));
  const sides = runs.flatMap(({ path, digest }) => digest.cells.map((cell) => ({ path, run: digest, cell })));
  const alike = groupBy(sides, ({ cell }) =>
    rulesOf(cell).overloads
      ? undefined
      : JSON.stringify([cell.arm, cell.workload, cell.pace ?? cell.rate, cell.concurrency, cell.fault, cell.beside]),
  );
  const found = [...alike.values()].flatMap((own) =>
    METRICS.map((metric) => ({ metric, sightings: sightingsOf(metric, own) })),
  );
  const varying = found.filter(({ sightings }) => new Set(valuesOf(sightings)).size > 1).length;
  const series = found.flatMap(({ metric, sightings }): TrendSeries | [] => {
    if (!sightings[0]) return [];
    const { arm, workload, rate, pace, beside, concurrency, fault = null } = sightings[0].cell;
    const moves = movesOf(
      metric,
      sightings.filter(({ point }) => point.valid),
      RISK / Math.max(1, varying),
    );
    const unit = isLatencyMetric(metric) ? 'ms' : 'fraction';
    return {
      arm,
      workload,
      rate,
      ...(pace && { pace }),
      ...(beside && { beside }),
      concurrency,
      fault,
      metric,
      unit,
      points: sightings.map(({ point }) => point),
      ...moves,
    };
  });
  if (series.length === 0)
    throw new InputError('these runs have no cell at a set rate. `trend` follows the runs of `railgauge run`.');
  const warnings = runs.flatMap(({ path, digest }) =>
    defectsOf(digest).map(
      (defect): Warning => ({ code: 'not-valid', message: `${path} ${defect}. Those figures count toward no change.` }),
    ),
  );
  return {
    formatVersion: FORMAT_VERSION,
    runs: runs.map(({ path, digest: { id, name, startedAt } }) => ({ run: path, id, name, at: startedAt })),
    series,
    warnings: [...warnings, ...latenessWarnings(series)],
  };
}
