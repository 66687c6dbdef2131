import { count, figure, NONE, plural, setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed } from '../../base/words.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import { value } from '../../render/estimate-text.js';
import { payloadOf, scorecardColumns, scorecardRows } from '../../render/scorecard.js';
import type { Table } from '../../render/table.js';
import { rulesOf } from '../../store/purpose.js';

const distinct = (cells: readonly CellSummary[], of: (cell: CellSummary) => string): string[] => [
  ...new Set(cells.map(of)),
];

const rateOf = ({ rate, mostSteps }: CellSummary): string => `${setting(rate)}${mostSteps ? ' tasks' : ''}/s`;

/** What sets a cell's load apart from that of the others. */
function loadOf(cell: CellSummary, all: readonly CellSummary[]): string {
  const rate = rateOf(cell);
  if (cell.pace)
    return cell.inFlight.target === undefined ? rate : `${cell.pace}\n${cell.pastCapacity ? 'past capacity' : rate}`;
  const varies = (key: 'rate' | 'concurrency'): boolean => all.some((other) => other[key] !== cell[key]);
  return [varies('rate') && rate, varies('concurrency') && `cap ${count(cell.concurrency)}`].filter(Boolean).join('\n');
}

function rowsOf(cell: CellSummary, all: readonly CellSummary[], showErrors: boolean): string[][] {
  const rows = scorecardRows(cell, showErrors);
  // It was measured under a lighter load than the row names.
  if (cell.pastCapacity) return [[loadOf(cell, all), cell.arm, ...(rows[0] ?? []).slice(1).map(() => NONE)]];
  return rows.map((row, index) => [index === 0 ? loadOf(cell, all) : '', ...row]);
}

/** Where each arm stops keeping up. */
function limitNotes(cells: readonly CellSummary[]): string[] {
  return [...groupBy(cells, ({ arm }) => arm).values()].flatMap((own) => {
    const [first] = own.filter((cell) => cell.pastCapacity ?? (cell.saturated && !cell.pace));
    if (!first) return [];
    const { arm, inFlight, addedMs, latencyMs } = first;
    if (!first.pace) return `${arm} falls behind at ${loadOf(first, cells).replace('\n', ', ')}.`;
    if (first.saturated) return `${arm} falls behind at ${rateOf(first)}, before it holds ${first.pace}.`;
    return (
      `${arm} stops keeping up just above ${rateOf(first)}, where it has ${figure(inFlight.mean)} in flight and a p99 of ` +
      `${value((addedMs ?? latencyMs).p99)} ms. More calls only queue or fail.`
    );
  });
}

function tableOf(cells: readonly CellSummary[], first: CellSummary, complete: boolean): Table {
  const showErrors = cells.some(({ errorRate }) => errorRate.value !== 0);
  const [rates, caps] = [
    distinct(cells, ({ rate }) => setting(rate)),
    distinct(cells, (cell) => count(cell.concurrency)),
  ];
  const conditions = [
    `${rates.length === 1 && !first.pace ? `${rates[0]}${first.mostSteps ? ' tasks' : ''} a second, ` : ''}${first.arrivals} arrivals`,
    caps.length === 1 && `concurrency cap ${caps[0]}`,
    payloadOf(first),
  ];
  const by = first.pace ? ['calls in flight'] : [rates.length > 1 && 'rate', caps.length > 1 && 'cap'];
  const calls = cells.map((cell) => cell.calls);
  const sizes = [...new Set([Math.min(...calls), Math.max(...calls)])].map(count).join(' to ');
  const redone = [...new Map(cells.map((cell) => [cell.group, cell.redoneRounds])).values()].reduce((a, b) => a + b);
  const remarks = [
    `${sizes} ${first.mostSteps ? 'tasks' : 'calls'} a cell`,
    cells.some(({ addedBasis, addedCalls, calls }) => addedBasis === 'baseline' && (addedCalls ?? calls) < calls) &&
      'what is added over a baseline rests on the calls that were not blocked',
    redone > 0 && `${plural(redone, 'round')} redone after a stall`,
    complete ? !showErrors && 'no errors' : 'incomplete',
    `tokens by ${first.tokenizer}`,
  ];
  return {
    title: `${first.workload} by ${listed(by.filter((word) => word !== false))}: ${conditions.filter(Boolean).join(', ')}`,
    columns: ['load', ...scorecardColumns(showErrors)],
    rows: cells.flatMap((cell) => rowsOf(cell, cells, showErrors)),
    notes: [...limitNotes(cells), `${remarks.filter(Boolean).join('; ')}.`],
    section: 'Rate',
    standsFor: distinct(cells, ({ group }) => group),
  };
}

/** One table for each workload that was run at several rates or caps, or at stated numbers of calls in flight. */
export function sweepTables({ cells, kind, complete }: Summary): Table[] {
  const shown = kind === 'run' ? cells.filter((cell) => rulesOf(cell).reported && cell.calls > 0) : [];
  return [...groupBy(shown, ({ workload }) => workload).values()].flatMap((own) => {
    const [first] = own;
    const isSweep = first && (first.pace || own.some(({ group }) => group !== first.group));
    return isSweep ? tableOf(own, first, complete) : [];
  });
}
