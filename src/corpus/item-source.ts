import { InputError } from '../base/errors.js';
import { plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { contextText } from './context-text.js';
import type { Item } from './item.js';
import { likelyColumns } from './mapping/columns.js';
import { ItemReader, type LabelAgreement } from './mapping/item-reader.js';
import { readRows } from './rows/read-rows.js';
import type { Row, RowVisitor } from './rows/row.js';
import { flagAndKey } from './wording.js';
import { type Mapping, mappingSchema } from './workload-spec.js';

/** What was learned in going through a file. */
export interface Pass {
  /** What its places are called. */
  unit: string;
  /** Phrases, and then whole sentences, on how it was read. */
  reading: string[];
  notes?: string[];
  agreement: LabelAgreement | null;
  likelyLabelColumn?: string;
  responsesFrom?: string;
  warnings: Warning[];
}

/** Goes through the items, or only those at the `wanted` places, with the text of each one's whole context. */
export type ItemSource = (
  visit: (item: Item, text: string, place: number) => void,
  wanted?: (place: number) => boolean,
) => Promise<Pass>;

export type Reading = Mapping & Pick<RowVisitor, 'foldsReturns'>;

function fileSource(path: string, mapping: Reading, keptFields: readonly string[]): ItemSource {
  return async (visit, wanted) => {
    const reader = new ItemReader(path, mapping, keptFields);
    let unit = 'line';
    let [good, bad] = [0, 0];
    let firstProblem: InputError | undefined;
    const skip = (error: unknown): void => {
      if (!mapping.skipBadRows || !(error instanceof InputError)) throw error;
      firstProblem ??= error;
      bad++;
    };
    const row = (next: Row): void => {
      if (wanted && !wanted(next.number)) return;
      unit = next.unit;
      let read: ReturnType<ItemReader['read']> | undefined;
      try {
        read = reader.read(next);
        good++;
      } catch (error) {
        skip(error);
      }
      if (read) visit(read.item, read.text, next.number);
    };
    const format = await readRows(
      path,
      { columns: likelyColumns(mapping), row, wanted, badRow: skip, foldsReturns: mapping.foldsReturns },
      mapping.format,
    );
    if (firstProblem && good === 0) throw firstProblem;
    if (!wanted && good > 0) reader.checkWhole();
    const warnings = reader.warnings();
    if (firstProblem) {
      const message = `${path}: left out ${plural(bad, 'row')} that could not be read. The reading names the first; mend them to have them counted.`;
      warnings.unshift({ code: 'rows-skipped', message });
    }
    const reading = [format, ...reader.reading()];
    // The problem may quote a row, so it is for the terminal and not for a report.
    const notes = firstProblem ? [`The first row left out: ${firstProblem.message}`] : [];
    return {
      unit,
      reading,
      notes,
      agreement: reader.agreement(),
      likelyLabelColumn: reader.likelyLabelColumn(),
      responsesFrom: reader.responsesFrom,
      warnings,
    };
  };
}

function benchmarkSource(path: string, { benchmark = '', ...mapping }: Mapping): ItemSource {
  const unused = mappingSchema.keyof().options.find((key) => key !== 'benchmark' && mapping[key] !== undefined);
  if (unused)
    throw new InputError(`${path}: a benchmark is read in its own layout, so leave out ${flagAndKey(unused)}.`);
  return async (visit, wanted) => {
    const { readBenchmark } = await import('./sources/read-benchmark.js');
    const { items, notes } = await readBenchmark(benchmark, path);
    for (const [at, item] of items.entries()) if (!wanted || wanted(at + 1)) visit(item, contextText(item), at + 1);
    return { unit: 'item', reading: [`in the layout of ${benchmark}`], notes, agreement: null, warnings: [] };
  };
}

/** `keptFields` are dotted paths whose values each item keeps in its `fields`. */
export function itemSource(path: string, mapping: Reading, keptFields: readonly string[]): ItemSource {
  return mapping.benchmark ? benchmarkSource(path, mapping) : fileSource(path, mapping, keptFields);
}
