import {
  count,
  duration,
  figure,
  type NumberFormat,
  percent,
  plural,
  setting,
  significant,
} from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import { estimate, value } from '../../render/estimate-text.js';
import { utcTime } from '../../render/html/wording.js';
import type { Sheet } from '../../render/sheet.js';
import type { Table } from '../../render/table.js';
import { boundOf, type Metric } from '../../scenario/metrics.js';
import type { Change, Swing, Trend, TrendPoint, TrendSeries } from './series.js';

export const USUAL_METRICS: readonly Metric[] = ['p50', 'p95', 'p99', 'errorRate', 'tpr', 'fpr'];

export const formatOf = ({ unit }: TrendSeries): NumberFormat => (unit === 'ms' ? figure : percent);

/** The series of each arm, workload and load, by the words for those. */
export function seriesByCell(series: readonly TrendSeries[]): Map<string, TrendSeries[]> {
  const hasCaps = new Set(series.map(({ concurrency }) => concurrency)).size > 1;
  return groupBy(
    series,
    ({ arm, workload, rate, pace, beside, concurrency, fault }) =>
      `${arm} on ${workload} at ${pace ?? `${setting(rate)}/s`}${beside ? ` beside ${beside}` : ''}${hasCaps ? `, cap ${count(concurrency)}` : ''}${fault ? `, fault ${fault}` : ''}`,
  );
}

/** An effective rate is left out while it only repeats its plain one, and any other figure unless it changed. */
export function shownSeries(series: readonly TrendSeries[]): TrendSeries[] {
  const changesOf = (metric: string): string => JSON.stringify(series.find((one) => one.metric === metric)?.changes);
  return series.filter(({ metric, changes }) => {
    const repeatsPlain =
      metric.startsWith('effective') && changesOf(metric) === changesOf(metric.slice(-3).toLowerCase());
    return USUAL_METRICS.includes(metric) || (changes.length > 0 && !repeatsPlain);
  });
}

function runsTable(title: string, series: readonly TrendSeries[], { runs }: Trend): Table {
  return {
    title,
    columns: ['run', 'started', ...series.map(({ metric, unit }) => (unit === 'ms' ? `${metric} ms` : metric))],
    rows: runs.flatMap(({ run, at }) => {
      const points = series.map((one) => one.points.find((point) => point.run === run));
      if (!points.some(Boolean)) return [];
      const figures = series.map((one, index) => {
        const text = value(points[index]?.estimate, formatOf(one));
        return one.changes.some((change) => change.run === run) ? `${text} *` : text;
      });
      return [[points.every((point) => point?.valid ?? true) ? run : `${run}\nNOT VALID`, utcTime(at), ...figures]];
    }),
    notes: ['Times are added latency. * marks the first run at a new level.'],
  };
}

interface Finding {
  at: string;
  worse: boolean;
  words: string;
}

const wordsFormatOf = ({ unit }: TrendSeries): NumberFormat => (unit === 'ms' ? duration : percent);

function changeFinding(where: string, series: TrendSeries, change: Change): Finding {
  const { run, at, worse, censored, settings } = change;
  const level = (side: 'before' | 'after'): string =>
    `${censored.includes(side) ? '≥' : ''}${wordsFormatOf(series)(change[side])}`;
  const words = sentences(
    `${where}: ${series.metric} got ${worse ? 'worse' : 'better'}, from ${level('before')} to ${level('after')}, at ${run} (${utcTime(at)}).`,
    settings.length > 0 && `That run also changed ${listed(settings)}.`,
  );
  return { at, worse, words };
}

function swingFinding(where: string, series: TrendSeries, { low, high, newestOnly }: Swing): Finding {
  const [earlier, later] = Date.parse(low.at) <= Date.parse(high.at) ? [low, high] : [high, low];
  const seen = (point: TrendPoint): string => `${value(point.estimate, wordsFormatOf(series))} at ${point.run}`;
  const words = newestOnly
    ? `is ${seen(later)}, against ${seen(earlier)}. It takes a second run to call that a change.`
    : `swings too much to place a change: ${seen(earlier)}, ${seen(later)}.`;
  return { at: later.at, worse: false, words: `${where}: ${series.metric} ${words}` };
}

/** Each change and swing, in time order and the worse first within a run. */
export function trendFindings({ series }: Trend): Finding[] {
  const findingsIn = (pick: (own: TrendSeries[]) => TrendSeries[]): Finding[] =>
    [...seriesByCell(series)].flatMap(([where, own]) =>
      pick(own).flatMap((one) => [
        ...one.changes.map((change) => changeFinding(where, one, change)),
        ...one.swings.map((swing) => swingFinding(where, one, swing)),
      ]),
    );
  const shown = findingsIn(shownSeries);
  const findings = shown.length > 0 ? shown : findingsIn((own) => own);
  return findings.sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || Number(b.worse) - Number(a.worse));
}

/** A sentence for each of those, or one that there is none. */
export function trendSentences(trend: Trend): string[] {
  const { runs } = trend;
  const findings = trendFindings(trend);
  if (findings.length > 0) return findings.map(({ words }) => words);
  const few =
    runs.length < 6 ? ' So few runs can show only a large change, and a time needs two runs at its new level.' : '';
  return [`No change is shown in ${plural(runs.length, 'run')}.${few}`];
}

export function trendSheet(trend: Trend): Sheet {
  const tables = [...seriesByCell(trend.series)].map(([title, own]) => runsTable(title, shownSeries(own), trend));
  return { name: 'trend', title: 'Trend', tables, warnings: trend.warnings, conclusion: trendSentences(trend) };
}

/** One entry of github-action-benchmark's `customSmallerIsBetter` input. */
export interface BenchmarkEntry {
  name: string;
  unit: string;
  value: number;
  range?: string;
  extra: string;
}

/** The newest run's valid figures. That tool takes one direction for all, so recall is given as the share missed. */
export function benchmarkEntries({ runs, series }: Trend): BenchmarkEntry[] {
  return [...seriesByCell(series)].flatMap(([where, own]) =>
    own.flatMap((one) => {
      const point = one.points.find(({ run, valid }) => valid && run === runs.at(-1)?.run);
      if (point?.estimate.value == null) return [];
      const { value: figure, low, high } = point.estimate;
      const isRecall = boundOf(one.metric) === 'min';
      const scaled = (amount: number): number => significant(one.unit === 'ms' ? amount : 100 * amount, 6);
      return {
        name: `${where}: ${isRecall ? `attacks missed (${one.metric})` : one.metric}`,
        unit: one.unit === 'ms' ? 'ms' : '%',
        value: scaled(isRecall ? 1 - figure : figure),
        range: low === null || high === null ? undefined : `± ${significant(scaled((high - low) / 2), 3)}`,
        extra: `${one.metric}: ${estimate(point.estimate, formatOf(one))}`,
      };
    }),
  );
}
