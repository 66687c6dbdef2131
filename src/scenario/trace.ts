import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { InputError } from '../base/errors.js';
import { duration, significant } from '../base/format.js';
import { isRecord } from '../base/json.js';
import { LogReader } from '../corpus/logs/log-reader.js';
import { isPipe } from '../corpus/rows/bytes.js';
import { readRows } from '../corpus/rows/read-rows.js';
import { type Fields, placeOf, type Row, valueAt } from '../corpus/rows/row.js';
import { textOf } from '../corpus/rows/text-stream.js';
import type { Format } from '../corpus/workload-spec.js';
import type { Arrivals } from '../load/schedule.js';
import { seededRandom } from '../stats/random.js';

export interface TraceOptions {
  speed?: number;
  column?: string;
  unit?: keyof typeof MS_PER_UNIT;
  spread?: boolean;
}

/** `reading` says in a sentence how the file was understood. */
export type Trace = Extract<Arrivals, { kind: 'trace' }> & { reading: string };

const MS_PER_UNIT = { s: 1000, ms: 1, us: 1e-3, ns: 1e-6 } as const;
const UNITS = ['s', 'ms', 'us', 'ns'] as const;
/** Two different times show no tick, and a finer one than this makes no burst that matters. */
const TICKS = { atLeast: 3, minMs: 10 };
const MAX_ARRIVALS = 10_000_000;
/** The years 1985 to 2128. */
const EPOCH_MS = { from: 5e11, to: 5e12 };
const TIME_NAMES =
  'timestamp time ts t at arrival arrivedat arrivaltime offset created createdat datetime starttime'.split(' ');
const TIME_COLUMN = new RegExp(`^(?:${TIME_NAMES.join('|')})(${UNITS.join('|')})?$`);
const ISO_TIME =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]+(\d\d?):(\d\d:\d\d)(?:[.,](\d+))?\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const NUMBER = /^[+-]?(\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const MAY_BE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

const isEpoch = (ms: number): boolean => ms > EPOCH_MS.from && ms < EPOCH_MS.to;
const lettersOf = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

/** A time without a zone is taken as UTC, which changes no gap. */
function dateMs(text: string): number {
  const [, year, month, day, hour, rest, fraction = '0', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  const two = (digits = ''): string => digits.padStart(2, '0');
  const offset = /^[+-]/.test(zone) ? zone.replace(':', '').padEnd(5, '0') : 'Z';
  return Date.parse(`${year}-${two(month)}-${two(day)}T${two(hour)}:${rest}${offset}`) + Number(`0.${fraction}`) * 1000;
}

/** Milliseconds, or what is wrong with the value. */
function timeMs(value: unknown, unit: TraceOptions['unit']): number | string {
  if (value instanceof Date) return value.getTime();
  const text = String(value ?? '').trim();
  if (!NUMBER.test(text)) {
    const ms = ISO_TIME.test(text) ? dateMs(text) : Number.NaN;
    if (!Number.isNaN(ms)) return ms;
    const found = text === '' ? 'the time is missing' : `"${text.slice(0, 40)}" is not a time`;
    return `${found}; write a plain number, or a time with the year first, like 2026-03-01T12:00:00.250Z`;
  }
  if (MAY_BE_THOUSANDS.test(text))
    return `the comma in ${text} could mark decimals or thousands; write a point or nothing`;
  const number = Number(text.replace(',', '.'));
  if (!Number.isFinite(number)) return `${text.slice(0, 40)} is too large for a time`;
  // Unix times give their unit away by their size; an offset does not.
  const known = unit ?? UNITS.find((candidate) => isEpoch(number * MS_PER_UNIT[candidate]));
  return known ? number * MS_PER_UNIT[known] : `${text} could be seconds or milliseconds; set unit: s or unit: ms`;
}

function timeColumn(fields: Fields, path: string): string {
  const names = Object.keys(fields);
  const likely = names.length === 1 ? names : names.filter((name) => TIME_COLUMN.test(lettersOf(name)));
  const [only, ...rest] = likely.length > 1 ? likely.filter((name) => lettersOf(name) !== 'starttime') : likely;
  if (only !== undefined && rest.length === 0) return only;
  // Items that were imported from a log.
  if (!only && isRecord(fields.fields))
    return `fields.${'time' in fields.fields ? 'time' : timeColumn(fields.fields, path)}`;
  throw new InputError(`${path}: which column holds the arrival times? Set column to one of: ${names.join(', ')}.`);
}

/** The unit in a name such as `offset_ms`, `offsetMs` or `time (s)`. */
function unitIn(column: string): TraceOptions['unit'] {
  const words =
    column
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  return UNITS.find((unit) => words.length > 1 && unit === words.at(-1));
}

/** A bare list of times has no header or field names, whatever the file's name ends in. */
async function formatOf(path: string): Promise<Format | undefined> {
  if (!isPipe(path) && (statSync(path).isDirectory() || /\.(xlsx|parquet)$/i.test(path))) return undefined;
  for await (const piece of textOf(path)) {
    const line = piece.trimStart().split('\n', 1)[0]?.trim() ?? '';
    if (NUMBER.test(line) || ISO_TIME.test(line)) return 'txt';
    if (/^\s*\[\s*[\d-]/.test(piece)) return 'yaml';
    break;
  }
  return /\.txt(\.gz)?$/i.test(path) ? 'csv' : undefined;
}

async function readTimesMs(path: string, options: TraceOptions): Promise<Float64Array> {
  const timesMs: number[] = [];
  let { column } = options;
  let unit: TraceOptions['unit'];
  const log = new LogReader();
  const add = (row: Row): void => {
    if (timesMs.length === 0) {
      column ??= timeColumn(row.fields, path);
      unit = options.unit ?? unitIn(column);
      if (valueAt(row.fields, column) === undefined)
        throw new InputError(`${path}: there is no column "${column}"; it has ${Object.keys(row.fields).join(', ')}.`);
    }
    const ms = timeMs(valueAt(row.fields, column ?? ''), unit);
    if (typeof ms === 'string') throw new InputError(`${path}, ${placeOf(row)}: ${ms}.`);
    if (timesMs.length > 0 && isEpoch(ms) !== isEpoch(timesMs[0] ?? 0))
      throw new InputError(`${path}, ${placeOf(row)}: dates and offsets are mixed; write every time the same way.`);
    if (timesMs.push(ms) > MAX_ARRIVALS) throw new InputError(`${path}: a trace may hold 10 million times; cut it.`);
  };
  await readRows(
    path,
    {
      columns: column ? [column] : TIME_NAMES.flatMap((name) => [name, ...UNITS.map((suffix) => name + suffix)]),
      row(row) {
        const calls = options.column ? undefined : log.callsIn(row.fields);
        if (calls) column = 'time';
        for (const fields of calls ?? [row.fields]) add({ ...row, fields });
      },
    },
    await formatOf(path),
  );
  return Float64Array.from(timesMs);
}

/** Times mostly rise or mostly fall. Gaps between calls do both about equally, and sorting them would hide the mistake. */
function looksLikeGaps(timesMs: Float64Array): boolean {
  const count = (sign: number): number =>
    timesMs.reduce((sum, ms, index) => sum + Number(Math.sign(ms - (timesMs[index - 1] ?? ms)) === sign), 0);
  const [rises, falls] = [count(1), count(-1)];
  return Math.min(rises, falls) >= Math.max(3, (rises + falls) / 3);
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** The tick that sorted times were rounded to, if that made some of them coincide; otherwise 0. */
function tickMsOf(timesMs: Float64Array, areDates: boolean): number {
  let [tickMs, distinct] = [0, 1];
  let isWhole = true;
  for (let index = 1; index < timesMs.length; index++) {
    const gapMs = (timesMs[index] ?? 0) - (timesMs[index - 1] ?? 0);
    if (gapMs === 0) continue;
    distinct++;
    isWhole &&= Math.abs(gapMs - Math.round(gapMs)) < 0.01;
    tickMs = greatestDivisor(Math.round(gapMs), tickMs);
  }
  if (distinct === timesMs.length || !isWhole) return 0;
  if (distinct >= TICKS.atLeast) return tickMs >= TICKS.minMs ? tickMs : 0;
  return areDates && timesMs.every((ms) => ms % 1000 === 0) ? 1000 : 0;
}

/** Reads recorded arrival times as the gaps between them. */
export async function readTrace(path: string, options: TraceOptions): Promise<Trace> {
  const timesMs = await readTimesMs(path, options);
  const areDates = isEpoch(timesMs[0] ?? 0);
  if (!areDates && looksLikeGaps(timesMs)) {
    throw new InputError(
      `${path}: the numbers rise and fall like gaps between calls. Give each call's time from the start, in order.`,
    );
  }
  timesMs.sort();
  if (timesMs[0] === timesMs.at(-1)) throw new InputError(`${path}: a trace needs at least two different times.`);

  // A log that rounds its times would otherwise replay as a burst on every tick.
  const tickMs = options.spread === false ? 0 : tickMsOf(timesMs, areDates);
  const random = seededRandom('trace');
  const sorted = tickMs > 0 ? timesMs.map((ms) => ms + tickMs * random()).sort() : timesMs;
  const speed = options.speed ?? 1;
  const gapsMs = sorted.subarray(1).map((ms, index) => (ms - (sorted[index] ?? 0)) / speed);
  const meanGapMs = gapsMs.reduce((sum, gapMs) => sum + gapMs, 0) / gapsMs.length;
  const seconds = significant((meanGapMs * gapsMs.length * speed) / 1000, 3);
  const spread =
    tickMs > 0
      ? ` Its times are ${tickMs === 1000 ? 'whole seconds' : `ticks of ${duration(tickMs)}`}, so each call is placed at random within its own; spread: false keeps them as bursts.`
      : '';
  return {
    kind: 'trace',
    gapsMs,
    meanGapMs,
    reading: `${basename(path)}: ${sorted.length} arrivals over ${seconds} s.${spread}`,
  };
}
