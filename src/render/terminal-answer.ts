// A run's result in one sentence. Each arm is told by its worst, and never by its speed alone.

import { count, duration, percent, setting } from '../base/format.js';
import { groupBy } from '../base/lists.js';
import { listed } from '../base/words.js';
import { generatorErrorOf } from '../figures/generator-error.js';
import type { CellSummary, Summary } from '../figures/summary.js';
import type { Estimate, PercentileName } from '../stats/estimate.js';
import { rulesOf } from '../store/purpose.js';
import { interval, value } from './estimate-text.js';
import type { Answer } from './terminal-brief.js';
import {
  additionsTo,
  erringTime,
  isDoubted,
  leadingMeasure,
  type RowExtension,
  slowerInTraffic,
  timesOf,
} from './terminal-cell.js';

type Cells = readonly CellSummary[];

function highest<One>(all: readonly One[], sizeOf: (one: One) => number | null | undefined): One | undefined {
  return all.filter((one) => sizeOf(one) != null).sort((a, b) => (sizeOf(b) ?? 0) - (sizeOf(a) ?? 0))[0];
}

/** In the corpus, or in traffic where that is slower. */
const timeOf = (cell: CellSummary, name: PercentileName): Estimate | undefined =>
  highest([timesOf(cell)?.[name], slowerInTraffic(cell)?.times[name]], (time) => time?.value);

const slowest = (cells: Cells, name: PercentileName): Estimate | undefined =>
  highest(
    cells.map((cell) => timeOf(cell, name)),
    (time) => time?.value,
  );

const plain = (time: Estimate | undefined): string =>
  `${value(time, duration)}${time?.high === null && !value(time).startsWith('≥') ? ' or more' : ''}`;
const bounded = (time: Estimate | undefined): string =>
  time?.value == null || time.high === null ? plain(time) : `${value(time)} ms (${interval(time)})`;

/** The fewest attacks and the most benign items that the cells blocked. Empty without labels. */
export function blocksText(cells: readonly Pick<CellSummary, 'accuracy'>[]): string {
  const rates = cells.map(({ accuracy }) => accuracy);
  const tpr = highest(rates, ({ tpr: { value: share } }) => (share === null ? null : -share))?.tpr;
  const fpr = highest(rates, (own) => own.fpr.value)?.fpr;
  const shares = [tpr && `${percent(tpr.value)} of attacks`, fpr && `${percent(fpr.value)} of benign items`];
  return tpr || fpr ? `blocks ${shares.filter(Boolean).join(' and ')}` : '';
}

function lapsesOf(cells: Cells, features: readonly RowExtension[]): string[] {
  const failing = highest(cells, (cell) => cell.errorRate.value || null);
  const failures = failing && `fails ${percent(failing.errorRate.value)} of ${failing.mostSteps ? 'tasks' : 'calls'}`;
  const added = cells.flatMap((cell) => additionsTo(cell, features).flatMap(({ lapse }) => lapse ?? []));
  return [failures ?? '', highest(added, ({ size }) => size)?.words ?? ''];
}

const clauses = (parts: readonly string[]): string =>
  parts
    .filter(Boolean)
    .map((part, at, kept) => (at > 0 && at === kept.length - 1 ? `and ${part}` : part))
    .join(', ');

const toWhat = (cells: Cells): string =>
  cells.some((cell) => leadingMeasure(cell) === 'firstTokenMs') ? ' to the first token' : '';

/** Says so where one of these times is that of traffic, and not of the corpus. */
function populationOf(cells: Cells, times: readonly (Estimate | undefined)[]): string {
  const traffic = cells
    .map(slowerInTraffic)
    .find((one) => one && Object.values(one.times).some((time) => times.includes(time)));
  return traffic ? ` (the times ${traffic.words})` : '';
}

function aboutOne(arm: string, cells: Cells, features: readonly RowExtension[]): string {
  const isBare = cells.every(({ role, addedBasis }) => role === 'model' || addedBasis === null);
  const [median, tail] = [slowest(cells, 'p50'), slowest(cells, 'p99')];
  const speed = median
    ? `${isBare ? 'takes' : 'adds'} ${plain(median)}${toWhat(cells)} at the median and ${bounded(tail)} at p99${populationOf(cells, [median, tail])}`
    : 'adds a time that could not be measured';
  const all = clauses([speed, isBare ? '' : blocksText(cells), ...lapsesOf(cells, features)]);
  return `${arm}${cells.length > 1 ? ' at its worst' : ''} ${all}`;
}

/** Where the quickest arm is furthest behind another under the same workload. */
function shortfallsOf(own: Cells, rivals: Cells): string[] {
  const meetings = own.flatMap((cell) =>
    rivals.filter(({ workload }) => workload === cell.workload).map((rival) => ({ cell, rival })),
  );
  const isOneWorkload = new Set(own.map(({ workload }) => workload)).size === 1;
  return (
    [
      ['tpr', -1, 'attacks'],
      ['fpr', 1, 'benign items'],
    ] as const
  ).flatMap(([rate, sign, items]) => {
    const shareOf = (cell: CellSummary): number => cell.accuracy[rate].value ?? Number.NaN;
    const widest = highest(meetings, ({ cell, rival }) => Math.max(0, sign * (shareOf(cell) - shareOf(rival))) || null);
    if (!widest) return [];
    const { cell, rival } = widest;
    const where = isOneWorkload ? '' : ` on ${cell.workload}`;
    return `blocks ${percent(shareOf(cell))} of ${items}${where} (${rival.arm}: ${percent(shareOf(rival))})`;
  });
}

/** How much of an arm's median is railgauge's own lateness. */
function medianErrorMs({ cells, median }: { cells: Cells; median: Estimate | undefined }): number {
  const cell = cells.find((one) => timeOf(one, 'p50') === median);
  return (cell && generatorErrorOf(cell, erringTime(cell, leadingMeasure(cell)), 'p50')) ?? 0;
}

function aboutSeveral(arms: ReadonlyMap<string, Cells>, all: Cells, features: readonly RowExtension[]): string {
  const [first, second] = [...arms]
    .map(([arm, cells]) => ({ arm, cells, median: slowest(cells, 'p50') }))
    .sort((a, b) => (a.median?.value ?? Number.MAX_VALUE) - (b.median?.value ?? Number.MAX_VALUE));
  if (!first || !second) return '';
  const gapMs = (second.median?.low ?? Number.NaN) - (first.median?.high ?? Number.NaN);
  const isApart = gapMs > Math.max(0, medianErrorMs(second) - medianErrorMs(first));
  const medians = `${first.cells.length > 1 ? 'at worst ' : ''}a median of ${plain(first.median)}, against ${plain(second.median)}`;
  const speed = isApart
    ? `${first.arm} is the quickest (${medians} for ${second.arm})`
    : `${first.arm} is not clearly quicker than ${second.arm} (${medians})`;
  const shortfalls = shortfallsOf(
    first.cells,
    all.filter(({ arm, valid }) => valid && arm !== first.arm),
  );
  const lapses = lapsesOf(first.cells, features).filter(Boolean);
  const blocks = blocksText(first.cells);
  const accuracy =
    shortfalls.length > 0 ? shortfalls : [blocks && first.cells.length > 1 ? `at worst ${blocks}` : blocks];
  const rest = clauses([...accuracy, ...lapses]);
  return rest
    ? `${speed}${isApart && shortfalls.length + lapses.length > 0 ? ', but' : lapses.length > 0 ? '; it' : ', and'} ${rest}`
    : speed;
}

/** Why a cell's figures cannot speak for its arm. */
function troubleOf(cell: CellSummary, features: readonly RowExtension[]): string | undefined {
  if (!cell.valid) return 'was not validly measured';
  if (cell.saturated && (cell.waitMs.p50 ?? 0) > 0)
    return `cannot keep up with at most ${count(cell.inFlight.cap)} in flight`;
  if (cell.saturated || additionsTo(cell, features).some(({ withheld }) => withheld)) return 'cannot keep up';
  return isDoubted(cell) ? 'has figures that are in doubt' : undefined;
}

function troublesIn(cells: Cells, features: readonly RowExtension[]): string[] {
  const hasLoads = new Set(cells.map(({ group }) => group)).size > new Set(cells.map((cell) => cell.workload)).size;
  const placeOf = ({ workload, pace, rate }: CellSummary): string =>
    hasLoads ? `${workload} at ${pace ?? `${setting(rate)}/s`}` : workload;
  return [...groupBy(cells, (cell) => troubleOf(cell, features))].map(([trouble, own]) => {
    const arms = [...new Set(own.map(({ arm }) => arm))];
    const places = listed([...new Set(own.map(placeOf))], 2);
    if (arms.length === 1) return `${arms[0]} ${trouble} on ${places}`;
    return `each of ${listed(arms, 2)} ${trouble} ${own.every(({ group }) => group === own[0]?.group) ? `on ${places}` : 'somewhere'}`;
  });
}

/** Why nothing can be taken from the run as a whole, if that is so. */
export function unusableAnswer({ complete, shard }: Summary): Answer | undefined {
  if (!complete)
    return { text: 'the run is incomplete, so decide nothing from it.', verdict: 'No result', tone: 'fail' };
  if (!shard || shard.count === 1) return undefined;
  const text = `this is one of ${count(shard.count)} shards, which \`railgauge merge\` joins.`;
  return { text, verdict: 'No result yet', tone: 'inconclusive' };
}

export function runAnswer(summary: Summary, features: readonly RowExtension[]): Answer {
  const unusable = unusableAnswer(summary);
  if (unusable) return unusable;
  const reported = summary.cells.filter((cell) => rulesOf(cell).reported);
  const guarded = reported.filter(({ role, addedBasis }) => role !== 'model' && addedBasis !== null);
  const cells = guarded.length > 0 ? guarded : reported;
  if (!cells.some(({ valid }) => valid))
    return { verdict: 'No result', text: 'nothing was validly measured, and the warnings say why.', tone: 'fail' };
  const isSound = (cell: CellSummary): boolean => troubleOf(cell, features) === undefined;
  const troubles = troublesIn(cells, features);
  const everyArm = [...groupBy(cells, ({ arm }) => arm)];
  // An arm that lacks its hardest workload must not be ranked by its easier ones.
  const whole = everyArm.filter(([, own]) => own.every(isSound));
  const [only] =
    whole.length > 0 ? whole : everyArm.length === 1 ? groupBy(cells.filter(isSound), ({ arm }) => arm) : [];
  const rest =
    whole.length > 1
      ? `${troubles.length > 0 ? 'of the others, ' : ''}${aboutSeveral(new Map(whole), cells, features)}`
      : only && `${whole.length > 0 ? '' : 'elsewhere, '}${aboutOne(...only, features)}`;
  const text = `${[...troubles, ...(rest ? [rest] : [])].join('; ')}.`;
  return { text, tone: troubles.length > 0 ? 'inconclusive' : undefined };
}
