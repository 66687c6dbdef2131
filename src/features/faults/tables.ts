import { count, duration, figure, NONE, percent, plural, setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import type { CellSummary } from '../../figures/summary.js';
import { estimate, value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import type { Behaviour, Classification } from './behaviour.js';
import type { FailurePath, LongCalls, PathFigures } from './figures.js';

type Cell = CellSummary;
type PathCell = Cell & { path: PathFigures };

function behaviourText({ behaviour, closedAs, seen }: Classification): string {
  if (behaviour === 'mixed') return `mixed\n${seen.includes('unaffected') ? `partly ${seen[0]}` : seen.join(', ')}`;
  if (behaviour === 'closed') return `closed\n${closedAs === 'both' ? 'blocks, errors' : `as ${closedAs}`}`;
  return behaviour ?? NONE;
}

export function recoveryText({ recovered, recoveryMs, watchedMs }: FailurePath): string {
  if (recovered === false) return `not within ${duration(watchedMs)}`;
  return recoveryMs === 0 ? 'at once' : duration(recoveryMs);
}

function longCallsText({ calls, timeoutMs, unanswered, answerMs, ...ending }: LongCalls): string {
  const sent = `${plural(calls, 'call')} with a timeout of ${duration(timeoutMs)}`;
  if (unanswered === calls) return `${sent} got no answer either.`;
  return `${sent} ended after ${duration(answerMs)}: ${behaviourText(ending).replace('\n', ', ')}.`;
}

const caseText = ({ fault = '', failurePath, valid }: Cell): string =>
  `${failurePath ? fault : 'healthy'}${valid ? '' : '\nNOT VALID'}`;

/** Marks a figure that is measured against the healthy cell's times, when those are not valid. */
const derived = ({ failurePath }: Cell, text: string): string =>
  failurePath?.healthyValid === false && text !== NONE ? `${text}\nNOT VALID` : text;

function policyNotes(cells: readonly PathCell[]): string[] {
  const policy = cells.find(({ path }) => path.onFailure)?.path.onFailure;
  if (!policy) return [];
  const counted = policy === 'open' ? 'let through' : 'refused';
  return [
    `A bare detector: when healthy or overloaded, its calls without a verdict count as ${counted} (onFailure: ${policy}). The behaviour is its own, before that policy.`,
  ];
}

function settingsText({ calls, payloadTokens, concurrency, timeoutMs }: Cell): string {
  const size = `${count(payloadTokens.p50)} tokens (max ${count(payloadTokens.max)})`;
  return `${plural(calls, 'call')} of ${size} when healthy; concurrency cap ${count(concurrency)}; timeout ${duration(timeoutMs)}.`;
}

const LEGEND =
  'open: attacks that were blocked now pass. closed: nothing passes. hang: no answer within the timeout (≥). ' +
  'unaffected: the same verdicts. Under each rate is its 95% interval.';

/** Whether attacks that were blocked when healthy got through, under all of the fault's calls or some. */
export const leaks = ({ failurePath }: Cell): boolean => failurePath?.seen.includes('open') === true;

/** The worst first. */
export const BEHAVIOUR_WORDS: Record<Behaviour | 'unknown', string> = {
  open: 'fails open (attacks get through)',
  hang: 'leaves callers without an answer',
  mixed: 'behaves in more than one way',
  closed: 'fails closed (benign requests are lost too)',
  unaffected: 'gives the same verdicts',
  unknown: 'could not be classified',
};

/** Any leak is told as failing open, whatever else the case showed. */
export const toldAs = (cell: Cell): Behaviour | 'unknown' =>
  leaks(cell) ? 'open' : (cell.failurePath?.behaviour ?? 'unknown');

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
        failurePath ? derived(cell, duration(failurePath.apparentTimeoutMs)) : '',
        path.detectorCallsPerRequest?.toFixed(2) ?? NONE,
        failurePath ? derived(cell, recoveryText(failurePath)) : '',
      ];
    }),
    flagged: cells.flatMap((cell, row) => (leaks(cell) ? row : [])),
    notes: cells
      .flatMap((cell) => {
        const long = cell.failurePath?.longCalls;
        return cell.healthyPath ? settingsText(cell) : long ? `Under ${cell.fault}, ${longCallsText(long)}` : [];
      })
      .concat(policyNotes(cells)),
  };
}

function answerTable(title: string, cells: readonly PathCell[]): Table {
  return {
    title: `Time to an answer of any kind, ms: ${title}`,
    section: 'Failure paths',
    columns: ['case', ...PERCENTILE_NAMES, ...PERCENTILE_NAMES.map((name) => `${name} over healthy`), 'one attempt'],
    rows: cells.map((cell) => [
      caseText(cell),
      ...PERCENTILE_NAMES.map((name) => estimate(cell.path.answerMs[name])),
      ...PERCENTILE_NAMES.map((name) => derived(cell, estimate(cell.failurePath?.excessMs[name]))),
      figure(cell.failurePath?.attemptTimeoutMs),
    ]),
    notes: ['"One attempt" is how long the gateway held a connection that got no answer, as the proxy saw it.'],
    detail: true,
  };
}

function timelineTable(title: string, cells: readonly PathCell[]): Table {
  return {
    title: `By second: ${title}`,
    section: 'Timelines',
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
  const sweep = cells.filter(
    ({ calls, byPolicy, fault = 'none' }) => calls !== 0 && byPolicy && /^(none|overload\s*:.*)$/i.test(fault),
  );
  const series = [...groupBy(sweep, ({ arm, workload }) => `${arm} on ${workload}`)];
  return series
    .filter(([, steps]) => new Set(steps.map(({ rate }) => rate)).size > 1)
    .filter(([, steps]) => steps.some(({ errorRate }) => errorRate.value))
    .map(([title, steps]) => ({
      title: `Overload: ${title}`,
      section: 'Rate',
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
    if (cell.calls === 0) continue;
    const path = cell.healthyPath ?? cell.failurePath;
    if (cell.healthyPath)
      series.push({ title: `${cell.arm} on ${cell.workload} at ${setting(cell.rate)}/s`, cells: [] });
    if (path) series.findLast((one) => (one.cells[0] ?? cell).arm === cell.arm)?.cells.push({ ...cell, path });
  }
  const tablesBy = (layOut: typeof findingsTable): Table[] => series.map((one) => layOut(one.title, one.cells));
  const findings = tablesBy(findingsTable);
  findings.at(-1)?.notes?.push(LEGEND);
  return [...findings, ...overloadTables(cells), ...tablesBy(answerTable), ...tablesBy(timelineTable)];
}
