import { figure, NONE, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { ALL_MEASURES, MEASURES } from '../../figures/measures.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import type { CsvField } from '../../render/csv.js';
import { estimate, value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import type { RowAddition } from '../../render/terminal-cell.js';
import { markedTime } from '../../render/terminal-marks.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import { rulesOf } from '../../store/purpose.js';
import { sourceWords } from './events.js';
import type { Background } from './figures.js';

function rowsOf(cell: CellSummary, source: Background): string[][] {
  const state = source.delivered ? (source.saturated ? ' (falls behind)' : '') : ' (NOT DELIVERED)';
  const rest = [figure(source.deliveredRate), percent(source.errorRate.value)];
  return ALL_MEASURES.filter((measure) => source[measure]).map((measure, index) => {
    const { label, added } = MEASURES[measure];
    const figures = PERCENTILE_NAMES.map((name) => {
      const cost = source[added] ? `adds ${estimate(source[added][name], figure, '\n')}` : NONE;
      return `${value(source.alone?.[measure]?.[name])} → ${value(source[measure]?.[name])}\n${cost}`;
    });
    return index === 0 ? [`${cell.id}${state}\n  ${label}`, ...figures, ...rest] : [`  ${label}`, ...figures, '', ''];
  });
}

/** A table for each source, with what each cell cost it. */
export function backgroundTables({ cells }: Summary): Table[] {
  const pairs = cells
    .filter((cell) => rulesOf(cell).reported && cell.calls > 0)
    .flatMap((cell) => (cell.background ?? []).map((source) => ({ cell, source })));
  return [...groupBy(pairs, ({ source }) => sourceWords(source))].map(([words, own]) => ({
    title: `What it costs the background load, ${words}`,
    columns: ['beside', 'p50 ms', 'p95 ms', 'p99 ms', 'delivered/s', 'errors'],
    rows: own.flatMap(({ cell, source }) => rowsOf(cell, source)),
    notes: ['Each figure is the background alone → beside that cell, and then the difference with its 95% interval.'],
    section: 'Latency',
  }));
}

export function backgroundRow({ background = [] }: CellSummary): RowAddition | undefined {
  if (background.length === 0) return undefined;
  const costOf = ({ delivered, valid, saturated, addedMs }: Background): string =>
    delivered && valid ? markedTime(addedMs?.p50, { saturated }) : NONE;
  const names = [...new Set(background.map(({ arm }) => arm))];
  const costsTo = (name: string): string =>
    background.flatMap((one) => (one.arm === name ? costOf(one) : [])).join(', ');
  return {
    columns: Object.fromEntries(names.map((name) => [`costs ${name}`, costsTo(name)])),
    note: '"Costs" is the ms added to the median of the background load.',
  };
}

export function backgroundColumns({ background = [] }: CellSummary): [string, CsvField][] {
  return background.flatMap((source, index): [string, CsvField][] => {
    const { arm, rate, deliveredRate, delivered, errorRate, latencyMs, addedMs } = source;
    const times = PERCENTILE_NAMES.flatMap((name) => [
      [`latencyMs.${name}.value`, latencyMs[name].value],
      [`addedMs.${name}.value`, addedMs?.[name].value ?? null],
    ]);
    const fields = { arm, rate, deliveredRate, delivered, 'errorRate.value': errorRate.value };
    return Object.entries({ ...fields, ...Object.fromEntries(times) }).map(([name, field]) => [
      `background.${index}.${name}`,
      field as CsvField,
    ]);
  });
}
