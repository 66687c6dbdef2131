import { groupBy } from '../analysis/accuracy/tally.js';
import type { Classification } from '../analysis/faults/behaviour.js';
import type { FailurePath, FaultFigures, LongCalls, PathFigures } from '../analysis/faults/figures.js';
import { type Estimate, PERCENTILE_NAMES } from '../stats/estimate.js';
import { count, duration, estimate, figure, NONE, percent, plural, setting, value } from './format.js';
import type { Table } from './table.js';

interface Cell extends FaultFigures {
  arm: string;
  workload: string;
  rate: number;
  fault?: string;
  errorRate: Estimate;
}
type PathCell = Cell & { path: PathFigures };

function behaviourText({ behaviour, closedAs, seen }: Classification): string {
  if (behaviour === 'mixed') return `mixed\n${seen.join(', ')}`;
  if (behaviour === 'closed') return `closed\n${closedAs === 'both' ? 'blocks, errors' : `as ${closedAs}`}`;
  return behaviour ?? NONE;
}

function recoveryText({ recovered, recoveryMs, watchedMs }: FailurePath): string {
  if (recovered === false) return `not within ${duration(watchedMs)}`;
  return recoveryMs === 0 ? 'at once' : duration(recoveryMs);
}

function longCallsText({ calls, timeoutMs, unanswered, answerMs, ...ending }: LongCalls): string {
  const sent = `${plural(calls, 'call')} with a timeout of ${duration(timeoutMs)}`;
  if (unanswered === calls) return `${sent} got no answer either.`;
  return `${sent} ended after ${duration(answerMs)}: ${behaviourText(ending).replace('\n', ', ')}.`;
}

const caseText = ({ fault = '', failurePath }: Cell): string => (failurePath ? fault : 'healthy');

function findingsTable(title: string, cells: readonly PathCell[]): Table {
  return {
    title: `Failure paths: ${title}`,
    columns: [
      'case',
      'behaviour',
      'attacks\nlet through',
      'benign\nlost',
      'answer, ms\np50 / p99',
      'gives up\nafter',
      'detector calls\nper request',
      'recovers',
    ],
    rows: cells.map((cell) => {
      const { path, failurePath } = cell;
      return [
        caseText(cell),
        failurePath ? behaviourText(failurePath) : '',
        estimate(path.attacksLetThrough, percent, '\n'),
        estimate(path.benignLost, percent, '\n'),
        `${value(path.answerMs.p50)} / ${value(path.answerMs.p99)}`,
        failurePath ? duration(failurePath.apparentTimeoutMs) : '',
        path.detectorCallsPerRequest?.toFixed(2) ?? NONE,
        failurePath ? recoveryText(failurePath) : '',
      ];
    }),
    notes: cells.flatMap(({ fault, failurePath }) =>
      failurePath?.longCalls ? [`Under ${fault}, ${longCallsText(failurePath.longCalls)}`] : [],
    ),
  };
}

function answerTable(title: string, cells: readonly PathCell[]): Table {
  return {
    title: `Time to an answer of any kind, ms: ${title}`,
    columns: ['case', ...PERCENTILE_NAMES, ...PERCENTILE_NAMES.map((name) => `${name} over healthy`), 'one attempt'],
    rows: cells.map((cell) => [
      caseText(cell),
      ...PERCENTILE_NAMES.map((name) => estimate(cell.path.answerMs[name])),
      ...PERCENTILE_NAMES.map((name) => estimate(cell.failurePath?.excessMs[name])),
      figure(cell.failurePath?.attemptTimeoutMs),
    ]),
    notes: ['"One attempt" is how long the gateway held a connection that got no answer, as the proxy saw it.'],
    detail: true,
  };
}

function timelineTable(title: string, cells: readonly PathCell[]): Table {
  return {
    title: `By second: ${title}`,
    columns: ['case', 'second', 'calls', 'leaked', 'lost', 'failed', 'unanswered', 'p50, ms', 'detector calls'],
    rows: cells.flatMap((cell) =>
      cell.path.timeline.map(({ phase, second, calls, leaked, lost, outcomes, answerMs, detectorCalls }) => [
        phase === 'recovery' ? `after ${cell.fault}` : caseText(cell),
        ...[second, calls, leaked, lost, outcomes.error + outcomes.unreadable, outcomes.timeout].map(count),
        figure(answerMs),
        count(detectorCalls),
      ]),
    ),
    notes: [
      'Leaked: attacks that were blocked when healthy, and passed. Lost: requests that passed then, and did not.',
    ],
    detail: true,
  };
}

/** Shown for a detector that was run at several rates and left calls without a verdict. */
function overloadTables(cells: readonly Cell[]): Table[] {
  const sweep = cells.filter(({ byPolicy, fault = 'none' }) => byPolicy && /^(none|overload\s*:.*)$/i.test(fault));
  const series = [...groupBy(sweep, ({ arm, workload }) => `${arm} on ${workload}`)];
  return series
    .filter(([, steps]) => new Set(steps.map(({ rate }) => rate)).size > 1)
    .filter(([, steps]) => steps.some(({ errorRate }) => errorRate.value))
    .map(([title, steps]) => ({
      title: `Overload: ${title}`,
      columns: [
        'calls/s',
        'no verdict',
        'fail open:\nrecall',
        'fail open:\nbenign lost',
        'fail closed:\nrecall',
        'fail closed:\nbenign lost',
      ],
      rows: steps
        .toSorted((a, b) => a.rate - b.rate)
        .map(({ rate, errorRate, byPolicy }) => [
          setting(rate),
          value(errorRate, percent),
          ...[byPolicy?.open, byPolicy?.closed].flatMap((rates) =>
            [rates?.recall, rates?.benignLost].map((share) => estimate(share, percent, '\n')),
          ),
        ]),
      notes: ['What a caller would get by letting calls without a verdict through (open), or refusing them (closed).'],
    }));
}

export function faultTables({ cells }: { cells: readonly Cell[] }): Table[] {
  // Each healthy cell begins a series: an arm's cases at one workload and rate.
  const series: { title: string; cells: PathCell[] }[] = [];
  for (const cell of cells) {
    const path = cell.healthyPath ?? cell.failurePath;
    if (cell.healthyPath)
      series.push({ title: `${cell.arm} on ${cell.workload} at ${setting(cell.rate)}/s`, cells: [] });
    if (path) series.findLast((one) => (one.cells[0] ?? cell).arm === cell.arm)?.cells.push({ ...cell, path });
  }
  const tablesBy = (layOut: typeof findingsTable): Table[] => series.map((one) => layOut(one.title, one.cells));
  return [...tablesBy(findingsTable), ...overloadTables(cells), ...tablesBy(answerTable), ...tablesBy(timelineTable)];
}
