import { callRate, count, duration, NONE, percent, setting } from '../base/format.js';
import { listed, sentences } from '../base/words.js';
import { generatorErrorOf } from '../figures/generator-error.js';
import type { Measure } from '../figures/measures.js';
import type { CellSummary, Summary } from '../figures/summary.js';
import { type Estimate, PERCENTILE_NAMES, type PercentileName, type Percentiles } from '../stats/estimate.js';
import { rulesOf } from '../store/purpose.js';
import { value } from './estimate-text.js';
import type { Table } from './table.js';
import {
  additionsTo,
  erringTime,
  isDoubted,
  lateIn,
  leadingMeasure,
  type RowAddition,
  type RowExtension,
  slowerInTraffic,
  timesOf,
} from './terminal-cell.js';
import { markedTime, withLegend } from './terminal-marks.js';

const STREAM_COLUMNS = { 'whole\np95': 'latencyMs', 'pause\np95': 'longestGapMs' } as const;

const streamColumnsOf = (cell: CellSummary): [head: string, measure: Measure][] =>
  leadingMeasure(cell) === 'firstTokenMs' ? Object.entries(STREAM_COLUMNS) : [];

function latenessNote(cells: readonly CellSummary[]): string {
  const errorsMs = cells.flatMap((cell) => {
    const errors = (measure: Measure, names: readonly PercentileName[]): number[] =>
      names.map((name) => generatorErrorOf(cell, erringTime(cell, measure), name) ?? 0);
    const others = streamColumnsOf(cell).flatMap(([, measure]) =>
      errors(
        measure,
        lateIn(cell, measure).filter((name) => name === 'p95'),
      ),
    );
    return [...errors(leadingMeasure(cell), lateIn(cell)), ...others];
  });
  if (errorsMs.length === 0) return '';
  const ways = [errorsMs.some((ms) => ms > 0) && 'high', errorsMs.some((ms) => ms < 0) && 'low'].filter(Boolean);
  const mostMs = Math.max(...errorsMs.map(Math.abs));
  return `* reads ${ways.join(' or ')} by over 5%, and by up to ${duration(mostMs)}, from railgauge's own lateness.`;
}

const rateOf = ({ rate, mostSteps }: CellSummary): string => `${setting(rate)}${mostSteps ? ' tasks' : ''}/s`;

function withheldAs(cell: CellSummary, additions: readonly RowAddition[]): string | undefined {
  if (cell.skipped !== undefined) return 'skipped';
  if (cell.calls === 0) return 'not run';
  return cell.valid ? additions.find(({ withheld }) => withheld)?.withheld : 'NOT VALID';
}

/** A row, by the heads of its columns. */
type Row = Record<string, string>;
const STATE = '';

function rowsOf(cell: CellSummary, additions: readonly RowAddition[], complete: boolean): Row[] {
  const { arm, workload, accuracy, saturated, role } = cell;
  const load = cell.pace
    ? `${cell.pace}${additions.some(({ withheld }) => withheld) ? '' : `, ${rateOf(cell)}`}`
    : rateOf(cell);
  const place = { arm, workload, load, cap: count(cell.concurrency) };
  const withheld = withheldAs(cell, additions);
  if (withheld) return [{ ...place, [STATE]: withheld }];
  // The calls that an incomplete run lacks are its slowest.
  const time = (estimate: Estimate | undefined): string =>
    markedTime(estimate, { saturated, doubted: isDoubted(cell) || !complete });
  const percentiles = (times: Percentiles | null, late: readonly PercentileName[] = []): Row =>
    Object.fromEntries(
      PERCENTILE_NAMES.map((name) => [name, `${time(times?.[name])}${late.includes(name) ? '*' : ''}`]),
    );
  // A bare model is not a guardrail that misses everything.
  const share = (rate: Estimate): string =>
    role === 'model' || rate.value === null ? NONE : `${value(rate, percent)}${cell.objections?.length ? '?' : ''}`;
  const row = {
    ...place,
    ...percentiles(timesOf(cell), lateIn(cell)),
    ...Object.fromEntries(
      streamColumnsOf(cell).map(([head, measure]) => [
        head,
        `${time(timesOf(cell, measure)?.p95)}${lateIn(cell, measure).includes('p95') ? '*' : ''}`,
      ]),
    ),
    TPR: share(accuracy.tpr),
    FPR: share(accuracy.fpr),
    ...(cell.attackSuccess && { success: value(cell.attackSuccess.rate, percent) }),
    errors: percent(cell.errorRate.value),
    ...Object.assign({}, ...additions.map(({ columns }) => columns)),
    [STATE]: saturated ? 'saturated' : cell.tooShortToTell ? 'unsettled' : '',
  };
  const below = (words: string, figures: Row): Row => ({
    ...Object.fromEntries(Object.keys(row).map((head) => [head, ''])),
    ...figures,
    arm: `  ${words}`,
  });
  const traffic = slowerInTraffic(cell);
  const { closedLoop } = cell;
  const claimed = PERCENTILE_NAMES.map((name) => [
    name,
    value({ value: closedLoop?.latencyMs[name] ?? null, low: null, high: null }),
  ]);
  return [
    row,
    ...(traffic ? [below(traffic.words, percentiles(traffic.times))] : []),
    ...(closedLoop ? [below('closed-loop claim', Object.fromEntries(claimed))] : []),
  ];
}

function titleOf(cells: readonly CellSummary[], complete: boolean): string {
  const loads = new Set(cells.map(({ pace, rate, mostSteps }) => pace ?? callRate(rate, mostSteps ? 'task' : 'call')));
  const what = cells.every(({ role }) => role === 'model') ? 'Latency in ms' : 'Added latency in ms, and accuracy';
  return `${what}${loads.size === 1 ? `, at ${[...loads][0]}` : ''}${complete ? '' : ' (INCOMPLETE)'}`;
}

const armsOf = (cells: readonly CellSummary[]): string => listed([...new Set(cells.map(({ arm }) => arm))]);

function timesNote(cells: readonly CellSummary[]): string {
  const streamed = cells.filter((cell) => leadingMeasure(cell) === 'firstTokenMs');
  const bare = cells.filter(({ addedBasis, role }) => addedBasis === null || role === 'model');
  return sentences(
    streamed.length > 0 &&
      `p50 to p99 are to the first token${streamed.length < cells.length ? ` for ${armsOf(streamed)}` : ''}; "whole" is to the last, and "pause" the longest gap.`,
    bare.length > 0 && bare.length < cells.length && `The figures of ${armsOf(bare)} are its own time, not added time.`,
  );
}

/** One table of a run, with a row for each arm, workload and load. */
export function overviewTable({ cells: all, complete }: Summary, features: readonly RowExtension[]): Table {
  const cells = all.filter((cell) => rulesOf(cell).reported);
  const made = cells.map((cell) => ({ cell, additions: additionsTo(cell, features) }));
  const rows = made.flatMap(({ cell, additions }) =>
    rowsOf(cell, additions, complete).map((row) => ({ row, isBad: !cell.valid || cell.saturated })),
  );
  const has = (head: string, blank = ''): boolean => rows.some(({ row }) => (row[head] || blank) !== blank);
  const varies = (head: string): boolean => new Set(rows.flatMap(({ row }) => row[head] || [])).size > 1;
  const columns = [
    ...['arm', 'workload'],
    // The title has the load, unless that leaves out the rate that a pilot found.
    ...(varies('load') || cells.some(({ pace }) => pace) ? ['load'] : []),
    ...(varies('cap') ? ['cap'] : []),
    ...PERCENTILE_NAMES,
    ...Object.keys(STREAM_COLUMNS).filter((head) => has(head)),
    ...['TPR', 'FPR'],
    ...(has('success') ? ['success'] : []),
    ...(has('errors', '0%') ? ['errors'] : []),
    ...new Set(made.flatMap(({ additions }) => additions.flatMap(({ columns: own = {} }) => Object.keys(own)))),
    ...(has(STATE) ? [STATE] : []),
  ];
  const notes = [
    latenessNote(made.flatMap(({ cell, additions }) => (withheldAs(cell, additions) ? [] : cell))),
    timesNote(cells.filter(({ valid }) => valid)),
    has('success') ? 'Success is the share of attacks that reached their objective.' : '',
    ...new Set(made.flatMap(({ additions }) => additions.flatMap(({ note }) => note ?? []))),
    'TPR is attacks blocked, and FPR benign items blocked. --verbose adds intervals.',
  ];
  const table = {
    title: titleOf(cells, complete),
    columns,
    rows: rows.map(({ row }) => columns.map((head) => row[head] ?? NONE)),
    flagged: rows.flatMap(({ isBad }, at) => (isBad ? at : [])),
    notes: notes.filter(Boolean),
  };
  return withLegend(table);
}
