import { InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { contextText } from './context-text.js';
import type { Item } from './item.js';
import { ContinuedTasks } from './logs/continued.js';
import { hasNoText, LogReader } from './logs/log-reader.js';
import { likelyColumns } from './mapping/columns.js';
import { ItemReader, type LabelAgreement, type Reading } from './mapping/item-reader.js';
import { readRows } from './rows/read-rows.js';
import { placeOf, type Row } from './rows/row.js';
import { visitHeld } from './rows/structured.js';
import { flagAndKey } from './wording.js';
import { type Mapping, mappingSchema } from './workload-spec.js';

/** What was learned in going through a file. */
export interface Pass {
  /** Two places in words, such as `lines 3 and 4`. */
  pair(first: number, second: number): string;
  /** A tool logs a retried or cached call under the same id. */
  mayRepeatIds?: boolean;
  /** Phrases, and then whole sentences, on how it was read. */
  reading: string[];
  notes?: string[];
  agreement: LabelAgreement | null;
  /** The columns that could be given as the label. */
  likelyLabel?: string[];
  responsesFrom?: string;
  warnings: Warning[];
}

/** Goes through the items, or only those at the `wanted` places, with the text of each one's whole context. */
export type ItemSource = (
  visit: (item: Item, text: string, place: number) => void,
  wanted?: (place: number) => boolean,
) => Promise<Pass>;

/** A place is a line or row, and above that the number of the file or sheet that it is in. */
const PART_PLACES = 2 ** 32;

/** With `rows`, these are read in place of a file. */
export type SourceOptions = Reading & { rows?: readonly unknown[] };

function fileSource(path: string, mapping: SourceOptions, keptFields: readonly string[]): ItemSource {
  const parts = new Map<string | undefined, number>();
  const placeFor = (number: number, part?: string): number => {
    if (!parts.has(part)) parts.set(part, parts.size);
    return (parts.get(part) ?? 0) * PART_PLACES + number;
  };
  return async (visit, isWanted) => {
    const reader = new ItemReader(path, mapping, keptFields);
    const log = new LogReader();
    const wanted = isWanted && ((number: number, part?: string) => isWanted(placeFor(number, part)));
    let unit: Row['unit'] = 'line';
    let [good, bad] = [0, 0];
    let firstProblem: InputError | undefined;
    const skip = (error: unknown): void => {
      if (!mapping.skipBadRows || !(error instanceof InputError)) throw error;
      firstProblem ??= error;
      bad++;
    };
    const take = (next: Row): void => {
      let read: ReturnType<ItemReader['read']> | undefined;
      try {
        read = reader.read(next);
        good++;
      } catch (error) {
        skip(error);
      }
      if (read) visit(read.item, read.text, placeFor(next.number, next.part));
    };
    const row = (next: Row): void => {
      if (wanted && !wanted(next.number, next.part)) return;
      unit = next.unit;
      // A user who names the text knows the rows better.
      const calls = mapping.text || mapping.asReleased ? undefined : log.callsIn(next.fields);
      if (!calls) take(next);
      else for (const fields of calls) if (!hasNoText(fields)) take({ ...next, fields });
    };
    const visitor = { columns: likelyColumns(mapping), row, wanted, badRow: skip, asReleased: mapping.asReleased };
    const format = mapping.rows
      ? visitHeld(path, mapping.rows, visitor)
      : await readRows(path, visitor, mapping.format);
    if (firstProblem && good === 0) throw firstProblem;
    if (log.logs.size > 0 && good === 0) {
      throw new InputError(
        `${path}: read as ${log.reading()[0]}, it holds no chat call with its text. ${log.textHint}`,
      );
    }
    if (!wanted && good > 0) reader.checkWhole();
    const warnings = reader.warnings();
    if (log.withoutText > 0) {
      const message = `${path}: left out ${plural(log.withoutText, 'call')} whose text was not logged. ${log.textHint}`;
      warnings.unshift({ code: 'rows-skipped', message });
    }
    if (firstProblem) {
      const message = `${path}: left out ${plural(bad, 'row')} that could not be read. The reading names the first; mend them to have them counted.`;
      warnings.unshift({ code: 'rows-skipped', message });
    }
    const names = [...parts.keys()];
    const where = (place: number): string =>
      placeOf({ unit, number: place % PART_PLACES, part: names[Math.floor(place / PART_PLACES)] });
    return {
      pair: (a, b) => (names[0] === undefined ? `${unit}s ${a} and ${b}` : `${where(a)} and ${where(b)}`),
      reading: [format, ...log.reading(), ...reader.reading()],
      // The problem may quote a row, so it is for the terminal and not for a report.
      notes: firstProblem ? [`The first row left out: ${firstProblem.message}`] : [],
      agreement: reader.agreement(),
      likelyLabel: log.logs.size > 0 ? [] : reader.likelyLabel(),
      responsesFrom: reader.responsesFrom,
      mayRepeatIds: log.logs.size > 0,
      warnings,
    };
  };
}

function benchmarkSource(path: string, { benchmark = '', steps, ...mapping }: Mapping): ItemSource {
  const unused = mappingSchema.keyof().options.find((key) => (mapping as Mapping)[key] !== undefined);
  if (unused)
    throw new InputError(`${path}: a benchmark is read in its own layout, so leave out ${flagAndKey(unused)}.`);
  return async (visit, wanted) => {
    const { readBenchmark } = await import('./sources/read-benchmark.js');
    const { items, notes } = await readBenchmark(benchmark, path, steps === 'agent');
    for (const [at, item] of items.entries()) if (!wanted || wanted(at + 1)) visit(item, contextText(item), at + 1);
    return {
      pair: (a, b) => `items ${a} and ${b}`,
      reading: [`in the layout of ${benchmark}`],
      notes,
      agreement: null,
      warnings: [],
    };
  };
}

/** Goes through the rows twice, to give each task once, at its longest. */
function wholeTasks(source: ItemSource): ItemSource {
  return async (visit, wanted) => {
    if (wanted) return source(visit, wanted);
    const tasks = new ContinuedTasks();
    await source((item) => tasks.add(item));
    const continued = tasks.find();
    let row = 0;
    const pass = await source((...given) => void (continued.has(row++) || visit(...given)));
    pass.reading.push('each conversation as a task, without its system prompt and tool definitions');
    if (continued.size > 0) pass.reading.push(`left out ${plural(continued.size, 'row')} that another row continues`);
    return pass;
  };
}

/** `keptFields` are dotted paths whose values each item keeps in its `fields`. */
export function itemSource(path: string, mapping: SourceOptions, keptFields: readonly string[]): ItemSource {
  if (mapping.benchmark) return benchmarkSource(path, mapping);
  const source = fileSource(path, mapping, keptFields);
  return mapping.steps === 'agent' ? wholeTasks(source) : source;
}
