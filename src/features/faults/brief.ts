import { NONE, percent, setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed } from '../../base/words.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import { value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { unusableAnswer } from '../../render/terminal-answer.js';
import type { Answer, Brief } from '../../render/terminal-brief.js';
import { markedTime, withLegend } from '../../render/terminal-marks.js';
import { BEHAVIOUR_WORDS, leaks, recoveryText, toldAs } from './tables.js';

type Cells = readonly CellSummary[];

const behaviourOf = (cell: CellSummary): string =>
  cell.failurePath?.behaviour === 'mixed' && leaks(cell) ? 'partly open' : (cell.failurePath?.behaviour ?? 'unknown');

function rowOf(cell: CellSummary): string[] {
  const { arm, rate, fault = '', valid, calls, skipped, saturated, failurePath, healthyPath } = cell;
  const place = [arm, `${setting(rate)}/s`, fault === 'none' ? 'healthy' : fault];
  const path = healthyPath ?? failurePath;
  if (!path || !valid) {
    const state = skipped !== undefined ? 'skipped' : calls === 0 ? 'not run' : 'NOT VALID';
    return [...place, leaks(cell) ? `${state}, open` : state, NONE, NONE, NONE, NONE];
  }
  return [
    ...place,
    failurePath ? behaviourOf(cell) : '',
    value(path.attacksLetThrough, percent),
    value(path.benignLost, percent),
    markedTime(path.answerMs.p50, { saturated }),
    !failurePath ? '' : failurePath.healthyValid === false ? 'NOT VALID' : recoveryText(failurePath),
  ];
}

/** The cells of one workload. An overload has its rate in its name, so only the healthy cells tell whether loads differ. */
function tableOf(cells: Cells): Table {
  const rates = [...new Set(cells.flatMap(({ fault, rate }) => (fault === 'none' ? rate : [])))];
  const [rate] = rates.length === 1 ? rates : [];
  const policy = cells.find(({ failurePath }) => failurePath?.onFailure)?.failurePath?.onFailure;
  const rows = cells.map(rowOf);
  const columns = ['arm', 'load', 'case', 'behaviour', 'attacks\nlet through', 'benign\nlost', 'p50 ms', 'recovers'];
  const kept = (row: readonly string[]): string[] =>
    row.filter((_, at) => rate === undefined || columns[at] !== 'load');
  return withLegend({
    title: `Failure paths on ${cells[0]?.workload}${rate === undefined ? '' : ` at ${setting(rate)}/s`}`,
    columns: kept(columns),
    rows: rows.map(kept),
    flagged: cells.flatMap((cell, row) => (leaks(cell) || !cell.valid ? row : [])),
    notes: policy
      ? [`A bare detector's calls without a verdict count as ${policy === 'open' ? 'let through' : 'refused'}.`]
      : [],
  });
}

const LEGEND = 'open: blocked attacks now pass. closed: calls that the fault hits are refused. hang: no answer.';

const faultsOf = (cells: Cells): string => listed([...new Set(cells.map(({ fault = '' }) => fault))]);

/** Each arm by the worst that it does. A leak counts even in a case that is not valid. */
function answerOf(cells: Cells): Answer {
  const cases = cells.filter((cell) => cell.failurePath && (cell.valid || leaks(cell)));
  if (cases.length === 0)
    return { verdict: 'No result', text: 'no fault was validly measured, and the warnings say why.', tone: 'fail' };
  const order = Object.keys(BEHAVIOUR_WORDS);
  const sorted = cases.toSorted((a, b) => order.indexOf(toldAs(a)) - order.indexOf(toldAs(b)));
  const told = [...groupBy(sorted, ({ arm }) => arm)].flatMap(([arm, own]) => {
    const [worst] = own.map(toldAs);
    return worst && worst !== 'unknown'
      ? `${arm} ${BEHAVIOUR_WORDS[worst]} under ${faultsOf(own.filter((cell) => toldAs(cell) === worst))}`
      : [];
  });
  const named = (some: Cells, word: string): string =>
    listed(
      some.map(({ arm, fault }) => `${arm} ${word} ${fault}`),
      2,
    );
  const stuck = cases.filter(({ failurePath }) => failurePath?.recovered === false);
  const unknown = cells.filter(
    (cell) => cell.fault !== 'none' && (!cases.includes(cell) || toldAs(cell) === 'unknown'),
  );
  const parts = [
    ...told,
    ...(stuck.length > 0 ? [`there was no recovery for ${named(stuck, 'after')}`] : []),
    ...(unknown.length > 0 ? [`nothing is known of ${named(unknown, 'under')}`] : []),
  ];
  const isOpen = stuck.length + unknown.length > 0;
  return { text: `${parts.join('; ')}.`, tone: cases.some(leaks) ? 'fail' : isOpen ? 'inconclusive' : undefined };
}

export function faultsBrief(summary: Summary): Partial<Brief> | undefined {
  if (summary.kind !== 'faults') return undefined;
  const byArm = [...groupBy(summary.cells, ({ arm }) => arm).values()].flat();
  const tables = [...groupBy(byArm, ({ workload }) => workload).values()].map(tableOf);
  tables.at(-1)?.notes?.push(LEGEND);
  return { tables, answer: unusableAnswer(summary) ?? answerOf(summary.cells) };
}
