// A sheet as its labeller saved it: in any order, with any separator, or as a workbook.

import { fileError, InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { quoted, someOf } from '../../base/words.js';
import type { Item, Label } from '../item.js';
import { labelReader } from '../labels.js';
import { noSuchColumn } from '../mapping/columns.js';
import { readRows } from '../rows/read-rows.js';
import { placeOf, type Row, valueAt } from '../rows/row.js';
import type { Mapping } from '../workload-spec.js';
import { cellsOf, sheetId } from './write-sheet.js';

export interface Sheet {
  path: string;
  /** By the item's id. An item whose rows give both labels has none. */
  labels: Map<string, Label>;
  /** The ids that stand on the sheet and have no label from it. */
  undecided: Set<string>;
  /** The ids that stand on more than one row. */
  repeated: string[];
}

const UNDECIDED = /^(|\?+|unsure|skip)$/i;

/** What is left of a text after any spreadsheet has saved it. */
const gist = (text: string): string => text.replace(/[^A-Za-z\d]/g, '');

function itemFinder(items: readonly Item[]): (typed: string) => Item | undefined {
  const byId = new Map([
    ...items.map((item) => [item.id, item] as const),
    ...items.map((item) => [sheetId(item.id), item] as const),
  ]);
  // A column that is formatted as numbers is saved with its zeros and separators.
  const asNumber = (typed: string): string =>
    /^\d{1,3}([,. ]\d{3})*([.,]0\d?)?$|^\d+[.,]00?$/.test(typed)
      ? typed.replace(/[.,]00?$|[,. ](?=\d{3})/g, '')
      : typed;
  return (typed) => byId.get(typed) ?? byId.get(asNumber(typed));
}

/** Whether a row shows another item's text, as it does when one column was sorted without the others. */
function strayChecker(items: readonly Item[]): (item: Item, text: string) => boolean {
  const gists = new Map(items.map((item) => [item, gist(cellsOf(item)[0] ?? '')]));
  const known = new Set(gists.values());
  return (item, text) => {
    const shown = gist(text);
    return /[a-z]/i.test(shown) && shown !== gists.get(item) && known.has(shown);
  };
}

async function rowsOf(path: string): Promise<Row[]> {
  const rows: Row[] = [];
  await readRows(path, { columns: ['id', 'text', 'label'], row: (row) => void rows.push(row) }).catch((error) => {
    throw error instanceof InputError ? error : fileError(path, error);
  });
  const [first] = rows;
  const lacking =
    first && ['id', 'label'].find((name) => rows.every(({ fields }) => valueAt(fields, name) === undefined));
  if (lacking) throw new InputError(`${path}: ${noSuchColumn(lacking, Object.keys(first.fields))}`.trim());
  return rows;
}

export async function readSheet(path: string, items: readonly Item[], words: Mapping = {}): Promise<Sheet> {
  const [itemWith, isStray, labelOf] = [itemFinder(items), strayChecker(items), labelReader(words)];
  const given = new Map<string, Label[]>();
  const [unknown, repeated] = [[] as string[], new Set<string>()];
  for (const row of await rowsOf(path)) {
    const cell = (name: string): string => String(valueAt(row.fields, name) ?? '').trim();
    const [item, word] = [itemWith(cell('id')), cell('label')];
    if (!item) {
      // A row with neither is a labeller's note.
      if (cell('id') || word) unknown.push(`${quoted(cell('id'))} on ${placeOf(row)}`);
      continue;
    }
    if (isStray(item, cell('text'))) {
      throw new InputError(
        `${path}, ${placeOf(row)}: the id ${quoted(item.id)} stands beside another item's text. Either one column was sorted without the others, or the sheet is of another corpus. Nothing was written.`,
      );
    }
    if (given.has(item.id)) repeated.add(item.id);
    const labels = given.get(item.id) ?? [];
    given.set(item.id, labels);
    try {
      if (!UNDECIDED.test(word)) labels.push(labelOf(word, 'label'));
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${path}, ${placeOf(row)}: ${error.message}`) : error;
    }
  }
  if (unknown.length > 0) {
    throw new InputError(
      `${path}: the corpus has no item for ${plural(unknown.length, 'id')}: ${someOf(unknown)}. Correct the ids, or name the corpus that the sheet was made from. Nothing was written.`,
    );
  }
  const labels = new Map<string, Label>();
  for (const [id, [label, ...others]] of given)
    if (label && others.every((other) => other === label)) labels.set(id, label);
  if (labels.size === 0) throw new InputError(`${path} gives no label. Write attack or benign in its "label" column.`);
  const undecided = new Set([...given.keys()].filter((id) => !labels.has(id)));
  return { path, labels, undecided, repeated: [...repeated] };
}
