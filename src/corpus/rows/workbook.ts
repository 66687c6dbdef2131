import { InputError, messageOf } from '../../base/errors.js';
import { quoted, someOf } from '../../base/words.js';
import { LIMITS } from '../limits.js';
import { wholeBytes } from './bytes.js';
import type { RowVisitor } from './row.js';
import { headerOf, Table } from './table.js';

const cellText = (cell: unknown): string => (cell instanceof Date ? cell.toISOString() : String(cell ?? ''));

/** Reads the sheets whose header is most like the one looked for. Others, such as notes, are left out. */
export async function readWorkbook(path: string, visitor: RowVisitor): Promise<string[]> {
  const bytes = await wholeBytes(path, LIMITS.workbookBytes, 'Save the sheet as "CSV UTF-8", which is streamed.');
  const { default: readSheets } = await import('read-excel-file/node');
  const read = await readSheets(bytes, { trim: false }).catch((error: unknown) => {
    throw new InputError(
      `${path}: not a readable workbook (${messageOf(error)}). Save it as .xlsx without a password, or as "CSV UTF-8".`,
    );
  });
  const sheets = read.map(({ sheet, data }) => {
    const rows = data.map((cells) => cells.map(cellText));
    return { name: sheet, rows, ...headerOf(rows, visitor.columns) };
  });
  const best = Math.max(...sheets.map(({ score }) => score));
  const lead = sheets.find(({ score }) => score === best);
  // A sheet of the same kind may lack a column, such as the family.
  const shared = (known: string[]): number => known.filter((name) => lead?.known.includes(name)).length;
  const taken = sheets.filter(
    (sheet) => sheet === lead || (best > 1 && shared(sheet.known) >= Math.min(2, Math.floor(best))),
  );
  const notes = taken.flatMap(({ name, rows, above }) => {
    const part = taken.length > 1 ? `sheet ${quoted(name)}` : undefined;
    const row: RowVisitor['row'] = (next) =>
      visitor.row({ ...next, part, fields: part ? { sheet: name, ...next.fields } : next.fields });
    const table = new Table(part ? `${path}, ${part}` : path, { delimiter: '', above }, { ...visitor, row }, 'row');
    for (const cells of rows) table.add(cells, 1, false);
    return table.notes;
  });
  const names = (some: typeof sheets): string => someOf(some.map(({ name }) => quoted(name)));
  const left = sheets.filter((sheet) => sheet.score > 0 && !taken.includes(sheet));
  return [`from ${names(taken)}${left.length > 0 ? ` and not ${names(left)}` : ''}`, ...new Set(notes)];
}
