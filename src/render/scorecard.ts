import { callRate, count, duration, figure, NONE, percent, plural } from '../base/format.js';
import { ALL_MEASURES, MEASURES, type Measure } from '../figures/measures.js';
import type { CellSummary, Summary } from '../figures/summary.js';
import { populationText, shownTraffic } from '../figures/traffic-times.js';
import { PERCENTILE_NAMES, type Percentiles } from '../stats/estimate.js';
import { rulesOf } from '../store/purpose.js';
import { estimate } from './estimate-text.js';
import type { Table } from './table.js';

export const SCORECARD_LEGEND =
  'Under each figure is its 95% interval; ∞ is no upper bound, and ≥ a percentile that fell on calls without a ' +
  'verdict. TPR is the share of attacks blocked, and FPR the share of benign items blocked.';

export function payloadOf(cell: CellSummary): string {
  const { p50, p95, max } = cell.payloadTokens;
  const spread = (max ?? 0) > 1.02 * (p50 ?? 0) ? ` (p95 ${count(p95)}, max ${count(max)})` : '';
  return `${plural(cell.items, 'item')} of ${count(p50)} tokens${spread}${cell.beside ? `, beside ${cell.beside}` : ''}`;
}

/** The load of a cell, in words: percentiles mean nothing without it. */
export function conditionsOf(cell: CellSummary): string {
  const rate = callRate(cell.rate, cell.mostSteps ? 'task' : 'call');
  return `${rate} (${cell.arrivals}), concurrency cap ${count(cell.inFlight.cap)}, ${payloadOf(cell)}`;
}

const times = (percentiles: Percentiles | null): string[] =>
  PERCENTILE_NAMES.map((name) => {
    const text = estimate(percentiles?.[name], figure, '\n');
    return text === NONE || text.includes('\n') ? text : `${text}\nunbounded`;
  });

/** The measures that a cell has, the one to decide by first: behind a long generation, the total hides a guardrail's tail. */
function measuresOf(cell: CellSummary): Measure[] {
  const first = cell.firstTokenMs && cell.addedBasis !== 'whole-call' ? 'firstTokenMs' : 'latencyMs';
  return [first, ...ALL_MEASURES.filter((measure) => measure !== first && cell[measure])];
}

function labelOf({ addedBasis, baseline, role }: CellSummary, measure: Measure, isFirst: boolean): string {
  const { label } = MEASURES[measure];
  if (addedBasis === 'baseline') return isFirst ? `(${label}; over ${baseline})` : `added: ${label}`;
  if (!isFirst) return label;
  if (addedBasis === null) return `(${label}; baseline)`;
  return role === 'model' ? `(${label}; no guard)` : '(the whole call)';
}

function timeRows(cell: CellSummary): [string, string[]][] {
  const adds = cell.addedBasis === 'baseline';
  const rows = measuresOf(cell).map((measure, index): [string, string[]] => [
    labelOf(cell, measure, index === 0),
    times(cell[adds ? MEASURES[measure].added : measure]),
  ]);
  if (adds && cell.timeToBlockMs) rows.push(['time to block', times(cell.timeToBlockMs)]);
  const ofWhole = cell.firstTokenMs ? `\n  (${MEASURES.latencyMs.label})` : '';
  const traffic = shownTraffic(cell);
  if (traffic) rows.push([populationText(traffic) + ofWhole, times(traffic.addedMs)]);
  for (const part of cell.parts ?? [])
    rows.push([`${part.workload} in the mix${ofWhole}`, times(part.addedMs ?? part.latencyMs)]);
  const { closedLoop } = cell;
  if (closedLoop) {
    const claimed = PERCENTILE_NAMES.map((name) => figure(closedLoop.latencyMs[name]));
    rows.push([`closed-loop claim\n  total, at ${figure(closedLoop.achievedRate)}/s`, claimed]);
  }
  return rows;
}

export const scorecardColumns = (showErrors: boolean): string[] => [
  'arm',
  'p50 ms',
  'p95 ms',
  'p99 ms',
  'TPR',
  'FPR',
  ...(showErrors ? ['errors'] : []),
  'in flight',
];

export function scorecardRows(cell: CellSummary, showErrors: boolean): string[][] {
  const { accuracy, inFlight } = cell;
  const state = cell.valid
    ? cell.saturated
      ? ' (saturated)'
      : cell.tooShortToTell
        ? ' (unsettled)'
        : ''
    : ' (NOT VALID)';
  const verb = cell.addedBasis === null || cell.role === 'model' ? 'takes' : 'adds';
  const rest = [
    // A bare model is not a guardrail that misses everything.
    ...[accuracy.tpr, accuracy.fpr].map((rate) => (cell.role === 'model' ? NONE : estimate(rate, percent, '\n'))),
    ...(showErrors ? [percent(cell.errorRate.value)] : []),
    inFlight.mean === null ? NONE : `mean ${figure(inFlight.mean)}\nmax ${count(inFlight.max)}`,
  ];
  return timeRows(cell).map(([label, figures], index) =>
    index === 0
      ? [`${cell.arm} ${verb}${state}\n  ${label}`, ...figures, ...rest]
      : [`  ${label}`, ...figures, ...rest.map(() => '')],
  );
}

/** The cells of each group, in order. */
export function groupsOf(cells: readonly CellSummary[]): CellSummary[][] {
  return [...new Set(cells.map(({ group }) => group))].map((group) => cells.filter((cell) => cell.group === group));
}

/** A table for each workload and load, with a row for each arm. */
export function scorecards({ cells, kind, complete }: Summary): Table[] {
  const shown = cells.filter((cell) => rulesOf(cell).reported && cell.calls > 0);
  return groupsOf(shown).flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const showErrors = group.some(({ errorRate }) => errorRate.value !== 0);
    const calls = [...new Set(group.map((cell) => count(cell.calls)))].join(' or ');
    const redone = first.redoneRounds > 0 ? `; ${plural(first.redoneRounds, 'round')} redone after a stall` : '';
    const errors = complete ? (showErrors ? '' : '; no errors') : '; incomplete';
    const sections =
      first.roundsBy === 'round'
        ? `${first.rounds.length} rounds`
        : 'how the first to the last fifth of the calls differ';
    return {
      title: `${first.workload}${first.fault ? `, fault ${first.fault}` : ''}: ${conditionsOf(first)}`,
      columns: scorecardColumns(showErrors),
      rows: group.flatMap((cell) => scorecardRows(cell, showErrors)),
      notes: [
        `${calls} calls an arm, with intervals from ${sections}${redone}${errors}; tokens by ${first.tokenizer}.`,
        ...group
          .filter(({ addedBasis, addedCalls, calls }) => addedBasis === 'baseline' && addedCalls && addedCalls < calls)
          .map(
            ({ arm, addedCalls }) => `What ${arm} adds rests on the ${count(addedCalls)} calls that it did not block.`,
          ),
      ],
      detail: kind !== 'run',
    };
  });
}

export function outcomeTable({ cells }: Summary): Table {
  return {
    title: 'Real time to each outcome, for the whole call',
    columns: ['cell', 'outcome', 'calls', 'p50 ms', 'p95 ms', 'p99 ms'],
    rows: cells.flatMap((cell) =>
      Object.entries(cell.outcomeMs).map(([outcome, ms]) => [
        cell.id,
        outcome,
        count(cell.outcomes[outcome as keyof CellSummary['outcomes']]),
        ...PERCENTILE_NAMES.map((name) => figure(ms[name])),
      ]),
    ),
    detail: true,
  };
}

export function generatorTable({ cells }: Summary): Table {
  return {
    title: 'Generator health',
    columns: [
      'cell',
      'valid',
      'sent/s',
      'send lag p50 ms',
      'send lag p99 ms',
      'error in p50 / p95 / p99 ms',
      'cap wait p99 ms',
      'resent',
      'warm-up',
      'timeout',
    ],
    rows: cells.map((cell) => [
      cell.id,
      cell.valid ? 'yes' : 'no',
      figure(cell.achievedRate),
      figure(cell.sendLagMs.p50),
      figure(cell.sendLagMs.p99),
      PERCENTILE_NAMES.map((name) => figure(cell.generatorErrorMs[name])).join(' / '),
      figure(cell.waitMs.p99),
      count(cell.resent),
      duration(cell.warmupMs),
      duration(cell.timeoutMs),
    ]),
    notes: [
      "Send lag is railgauge's own lateness. Like the wait for the cap, it is part of each call's latency.",
      "The error is how much lower a percentile of latency would be without each call's send lag and read lag.",
    ],
    detail: true,
  };
}
