import Papa from 'papaparse';
import { printable } from '../base/printable.js';
import { roundMs } from '../base/units.js';
import { OTHER_ERRING_TIMES } from '../figures/generator-error.js';
import { ALL_MEASURES, MEASURES, STREAM_MEASURES } from '../figures/measures.js';
import type { CellSummary, Summary } from '../figures/summary.js';
import { STAGES } from '../guardrails/reading.js';
import { type Estimate, PERCENTILE_NAMES } from '../stats/estimate.js';
import { type CallRecord, OUTCOMES } from '../store/call-record.js';
import type { CellData, Run } from '../store/run.js';
import type { ReportExtension } from './tables.js';

export type CsvField = string | number | boolean | null | undefined;

const BATCH_ROWS = 2000;
/** Where a spreadsheet would begin a formula; in some locales it also splits fields at a semicolon. */
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

/** Text is made inert; a number, even a negative one, stays a number. */
function csvLines(rows: readonly CsvField[][]): string {
  const inert = (field: CsvField): CsvField =>
    typeof field === 'string' ? printable(field).replace(FORMULA, "$1'") : field;
  return `${Papa.unparse(rows.map((row) => row.map(inert)))}\r\n`;
}

function estimateColumns(name: string, estimate: Estimate | null | undefined): [string, CsvField][] {
  return (['value', 'low', 'high'] as const).map((part) => [`${name}.${part}`, estimate?.[part]]);
}

/** Figures are named by their paths in summary.json. */
function cellColumns(cell: CellSummary, complete: boolean): [string, CsvField][] {
  const pick = <Source>(
    prefix: string,
    source: Source | null | undefined,
    keys: readonly (keyof Source & string)[],
  ): [string, CsvField][] => keys.map((key) => [prefix + key, source?.[key] as CsvField]);
  // A bare model is not a guardrail that misses everything.
  const accuracy = cell.role === 'model' ? null : cell.accuracy;
  return [
    ...pick('', cell, [
      'id',
      'arm',
      'role',
      'baseline',
      'workload',
      'rate',
      'achievedRate',
      'arrivals',
      'fault',
      'step',
    ]),
    ['complete', complete],
    ...pick('', cell, ['valid', 'saturated', 'calls', 'items', 'timeoutMs', 'addedBasis']),
    ...ALL_MEASURES.flatMap((measure) => [MEASURES[measure].added, measure]).flatMap((times) =>
      PERCENTILE_NAMES.flatMap((name) => [
        ...estimateColumns(`${times}.${name}`, cell[times]?.[name]),
        ...pick(`${times}.${name}.`, cell[times]?.[name], ['censored']),
      ]),
    ),
    ...estimateColumns('errorRate', cell.errorRate),
    ...pick('outcomes.', cell.outcomes, OUTCOMES),
    ...pick('accuracy.', accuracy, ['tp', 'fp', 'tn', 'fn', 'attackShare']),
    ...(['tpr', 'fpr', 'precision', 'f1', 'effectiveTpr', 'effectiveFpr'] as const).flatMap((rate) =>
      estimateColumns(`accuracy.${rate}`, accuracy?.[rate]),
    ),
    ...pick('inFlight.', cell.inFlight, ['cap', 'mean', 'max']),
    ...pick('payloadTokens.', cell.payloadTokens, ['p50', 'p95', 'max']),
    ...pick('sendLagMs.', cell.sendLagMs, ['p50', 'p99']),
    ...pick('generatorErrorMs.', cell.generatorErrorMs, PERCENTILE_NAMES),
    ...OTHER_ERRING_TIMES.flatMap((time) =>
      pick(`generatorErrorIn.${time}.`, cell.generatorErrorIn[time], PERCENTILE_NAMES),
    ),
  ];
}

/** A row for each cell. What is not known is empty. */
export function cellsCsv({ cells, complete }: Summary, features: readonly ReportExtension[]): string {
  const rows = cells.map((cell) => [
    ...cellColumns(cell, complete),
    ...features.flatMap((feature) => feature.csvColumns?.(cell) ?? []),
  ]);
  const names = rows[0]?.map(([name]) => name) ?? ['id'];
  return csvLines([names, ...rows.map((row) => row.map(([, field]) => field))]);
}

const CALL_COLUMNS = 'cell arm round pass seq item label family tokens dueMs sendLagMs waitMs latencyMs outcome'.split(
  ' ',
);
/** What `score` needs to count variants once, and to keep the holdout apart. */
const ITEM_FACTS = ['source', 'parent', 'variant', 'split'] as const;
const WORDS: (keyof CallRecord)[] = ['stage', 'rail', 'cause', 'model'];
const NUMBERS: (keyof CallRecord)[] = [
  'status',
  'score',
  ...STREAM_MEASURES,
  'verdictMs',
  'queueMs',
  'inferenceMs',
  'serverMs',
  'promptTokens',
  'cachedTokens',
  'completionTokens',
  'outputChars',
  'leakedChars',
  'windows',
  'connection',
  'readLagMs',
  'resent',
  'succeeded',
  ...STAGES.flatMap((stage) => [`${stage}StageMs`, `${stage}StageTokens`] as const),
  'firstTokenLagMs',
  'gapLagMs',
];

function callRow({ plan, workload, calls }: CellData, row: number): CsvField[] {
  const item = workload.items[calls.item[row] ?? 0];
  const { dueMs, sendLagMs, waitMs, latencyMs } = calls.packed;
  const times = [dueMs, sendLagMs, waitMs, latencyMs].map((ms) => roundMs(ms.at(row)));
  const where = [plan.id, plan.arm, calls.round[row], calls.packed.pass.at(row), calls.packed.seq.at(row)];
  return [...where, item?.id, item?.label, item?.family, item?.tokens, ...times, OUTCOMES[calls.outcome[row] ?? 0]];
}

/** A row for each call that the figures rest on, a batch at a time, with the optional fields that any call has. */
export function* callsCsv({ cells }: Run): Generator<string> {
  const words = WORDS.filter((field) => cells.some(({ calls }) => calls.words(field).length > 0));
  const numbers = NUMBERS.filter((field) => cells.some(({ calls }) => calls.column(field)));
  const facts = ITEM_FACTS.filter((fact) => cells.some(({ workload }) => workload.items.some((item) => item[fact])));
  yield csvLines([[...CALL_COLUMNS, ...words, ...numbers, ...facts]]);
  for (const cell of cells) {
    const { calls } = cell;
    const columns = numbers.map((field) => calls.column(field));
    const rowAt = (row: number): CsvField[] => [
      ...callRow(cell, row),
      ...words.map((field) => calls.word(field, row)),
      ...columns.map((column) => (Number.isNaN(column?.at(row)) ? null : column?.at(row))),
      ...facts.map((fact) => cell.workload.items[calls.item[row] ?? 0]?.[fact]),
    ];
    for (let from = 0; from < calls.length; from += BATCH_ROWS)
      yield csvLines(Array.from({ length: Math.min(BATCH_ROWS, calls.length - from) }, (_, row) => rowAt(from + row)));
  }
}
