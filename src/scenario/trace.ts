import { open } from 'node:fs/promises';
import { readRows } from '../corpus/rows/read-rows.js';
import { columnKey, type Fields, placeOf, valueAt } from '../corpus/rows/row.js';
import { fileError, InputError } from '../input/errors.js';
import type { Arrivals } from '../load/schedule.js';

export interface TraceOptions {
  speed?: number;
  column?: string;
  unit?: keyof typeof MS_PER_UNIT;
}

const MS_PER_UNIT = { s: 1000, ms: 1, us: 1e-3, ns: 1e-6 } as const;
const MAX_ARRIVALS = 10_000_000;
const TIME_COLUMN =
  /^(timestamp|time|ts|t|at|arrival|arrivedat|arrivaltime|offset|created|createdat|datetime)(s|ms|us|ns)?$/;
const ISO_TIME = /^(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))?\s*(Z|UTC|[+-]\d\d:?\d\d)?$/i;
const NUMBER = /^\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** Unix times give their unit away by their size; an offset does not. */
function unitOfEpoch(time: number): TraceOptions['unit'] {
  return (['s', 'ms', 'us', 'ns'] as const).find(
    (unit) => time * MS_PER_UNIT[unit] > 5e11 && time * MS_PER_UNIT[unit] < 5e12,
  );
}

/** Milliseconds, or what is wrong with the value. */
function timeMs(value: unknown, unit: TraceOptions['unit']): number | string {
  if (value instanceof Date) return value.getTime();
  const text = String(value ?? '').trim();
  const [, year, month, day, time, fraction = '0', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  const wholeMs = Date.parse(`${year}-${month}-${day}T${time}${zone.toUpperCase().replace('UTC', 'Z')}`);
  if (time && !Number.isNaN(wholeMs)) return wholeMs + Number(`0.${fraction}`) * 1000;
  if (!NUMBER.test(text)) {
    return `"${text.slice(0, 40)}" is not a time; write a number with a decimal point, or a time like 2026-03-01T12:00:00.250Z`;
  }
  const known = unit ?? unitOfEpoch(Number(text));
  return known
    ? Number(text) * MS_PER_UNIT[known]
    : `${text} could be seconds or milliseconds; set unit: s or unit: ms`;
}

function timeColumn(fields: Fields, path: string): string {
  const names = Object.keys(fields);
  const likely = names.length === 1 ? names : names.filter((name) => TIME_COLUMN.test(columnKey(name)));
  if (likely.length === 1 && likely[0] !== undefined) return likely[0];
  throw new InputError(`${path}: which column holds the arrival times? Set column to one of: ${names.join(', ')}.`);
}

/** A file of times alone has no header, whatever its name ends in. */
async function startsWithTime(path: string): Promise<boolean> {
  try {
    const file = await open(path);
    const { buffer, bytesRead } = await file.read().finally(() => file.close());
    const [line = ''] = buffer
      .toString('utf8', 0, bytesRead)
      .trim()
      .split(/[\r\n]/);
    return NUMBER.test(line.trim()) || ISO_TIME.test(line.trim());
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Reads recorded arrival times, in any order, as the gaps between them. */
export async function readTrace(path: string, options: TraceOptions): Promise<Arrivals> {
  const timesMs: number[] = [];
  let { column, unit } = options;
  await readRows(
    path,
    {
      columns: [column ?? 'timestamp', 'time', 'ts', 'arrival', 'offset', 'created', 'created_at'],
      row(row) {
        column ??= timeColumn(row.fields, path);
        unit ??= /[\s_(-](s|ms|us|ns)\)?\s*$/i.exec(column)?.[1]?.toLowerCase() as TraceOptions['unit'];
        const ms = timeMs(valueAt(row.fields, column), unit);
        if (typeof ms === 'string') throw new InputError(`${path}, ${placeOf(row)}: ${ms}.`);
        if (timesMs.push(ms) > MAX_ARRIVALS)
          throw new InputError(`${path}: a trace may hold 10 million times; cut it.`);
      },
    },
    (await startsWithTime(path)) ? 'txt' : undefined,
  );
  const sorted = Float64Array.from(timesMs).sort();
  const speed = options.speed ?? 1;
  const gapsMs = sorted.subarray(1).map((ms, index) => (ms - (sorted[index] ?? 0)) / speed);
  const meanGapMs = gapsMs.reduce((sum, gapMs) => sum + gapMs, 0) / gapsMs.length;
  if (!(meanGapMs > 0)) throw new InputError(`${path}: a trace needs at least two different times.`);
  return { kind: 'trace', gapsMs, meanGapMs };
}
