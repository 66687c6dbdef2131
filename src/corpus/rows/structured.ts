import { InputError, messageOf } from '../../base/errors.js';
import { isRecord, parseJson } from '../../base/json.js';
import { quoted, someOf } from '../../base/words.js';
import { LIMITS } from '../limits.js';
import { isMessage, isUsers } from '../mapping/dialects.js';
import { flagAndKey } from '../wording.js';
import { placeOf, type Row, type RowVisitor, rejectRow } from './row.js';
import { readLines, textOf, wholeText } from './text-stream.js';

const USE_LINES = 'Save it as JSON Lines, which is streamed.';

const notJson = (error: unknown): string => `not valid JSON (${messageOf(error).replace(/\s+/g, ' ')})`;

const STRING_OR_NOT_A_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)/g;

/** Python writes NaN and Infinity, which JSON lacks. They are read as null. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    return JSON.parse(text.replace(STRING_OR_NOT_A_NUMBER, (match, number) => (number ? 'null' : match)));
  }
}

/** A bare string in a list is a prompt. A list is a conversation, or a batch of rows. */
function visitValue(path: string, value: unknown, place: Omit<Row, 'fields'>, visitor: RowVisitor): void {
  const list = Array.isArray(value) && /string|object/.test(typeof value[0]) ? value : undefined;
  const isBatch = list?.every((entry) => isRecord(entry) && !isMessage(entry));
  for (const entry of isBatch && list ? list : [value]) {
    const fields = typeof entry === 'string' ? { text: entry } : entry === list ? { messages: entry } : entry;
    if (isRecord(fields)) visitor.row({ fields, number: place.number, unit: place.unit });
    else rejectRow(visitor, `${path}, ${placeOf(place)}: expected an object with named fields, such as {"text": "…"}.`);
  }
}

/** Rows in memory pass through JSON, so that they read as the same rows of a file would. Returns how they were read. */
export function visitHeld(name: string, rows: readonly unknown[], visitor: RowVisitor): string {
  for (const [index, row] of rows.entries()) {
    let value: unknown;
    try {
      value = JSON.parse(JSON.stringify(row));
    } catch {
      // It is refused below, like any row that is no object.
    }
    visitValue(name, value, { unit: 'row', number: index + 1 }, visitor);
  }
  return 'given with the scenario';
}

/** Turns of more than the user. Prompts that each name their role are still prompts. */
const isConversation = (list: unknown[]): boolean => list.every(isMessage) && !list.every(isUsers);

export async function readJsonLines(path: string, visitor: RowVisitor): Promise<string[]> {
  await readLines(path, (line, number) => {
    if (visitor.wanted?.(number) === false) return;
    let value: unknown;
    try {
      value = parsed(line);
    } catch (error) {
      const fix =
        visitor.badRow && number > 1
          ? `If the line is cut short or damaged, ${flagAndKey('skipBadRows')} leaves it out.`
          : 'Each line must be one whole JSON object; for a single JSON document, name the file .json or set --format json.';
      return rejectRow(visitor, `${path}, line ${number}: ${notJson(error)}. ${fix}`);
    }
    visitValue(path, value, { number, unit: 'line' }, visitor);
  });
  return [];
}

/** A list of rows, an object around one such list, lists of prompts named by family, or a single row. */
function visitDocument(path: string, document: unknown, visitor: RowVisitor): string[] {
  const visitAll = (rows: unknown[], ...notes: string[]): string[] => {
    for (const [index, row] of rows.entries()) visitValue(path, row, { number: index + 1, unit: 'row' }, visitor);
    return notes;
  };
  if (Array.isArray(document)) {
    return !visitor.asReleased && isConversation(document)
      ? visitAll([document], 'one conversation')
      : visitAll(document);
  }
  if (document === null) return [];
  if (!isRecord(document)) throw new InputError(`${path}: expected a list of rows, but found ${quoted(document)}.`);
  const lists = Object.entries(document).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  const isRequest = ('input' in document && 'model' in document) || 'resourceSpans' in document;
  const isChat = [document.conversations, document.conversation, document.turns, document.input].some(
    (list) => Array.isArray(list) && list.some(isMessage),
  );
  const isRow = 'messages' in document || typeof document.text === 'string' || isRequest || isChat;
  if (isRow || !lists[0]) return visitAll([document]);
  if (lists.length === 1) return visitAll(lists[0][1], `rows from ${quoted(lists[0][0])}`);
  if (lists.every(([, list]) => list.every((text) => typeof text === 'string'))) {
    const rows = lists.flatMap(([family, texts]) => texts.map((text) => ({ text, family })));
    return visitAll(rows, 'each key taken as a family');
  }
  const names = someOf(lists.map(([key]) => quoted(key)));
  throw new InputError(`${path}: holds several lists (${names}). Save the one that you want as a file of its own.`);
}

/** pandas, Hugging Face and OpenTelemetry's collector write JSON Lines under the name .json. */
async function hasValueOnEachLine(path: string): Promise<boolean> {
  let line = '';
  let hasEnded = false;
  for await (const piece of textOf(path)) {
    const text: string = line ? piece : piece.trimStart();
    const end: number = hasEnded ? 0 : text.indexOf('\n');
    line += end < 0 ? text : text.slice(0, end);
    hasEnded = end >= 0;
    if (hasEnded && text.slice(end).trim()) return typeof parseJson(line) === 'object';
    if (line.length > LIMITS.jsonCharacters) break;
  }
  return false;
}

export async function readJson(path: string, visitor: RowVisitor): Promise<string[]> {
  if (await hasValueOnEachLine(path)) return ['one object a line', ...(await readJsonLines(path, visitor))];
  const text = await wholeText(path, LIMITS.jsonCharacters, USE_LINES);
  let document: unknown;
  try {
    document = parsed(text.trim() ? text : 'null');
  } catch (error) {
    // Lines of which the first is damaged.
    if (/^\s*\{[^\n]*\}[ \t]*\n\s*\{/.test(text)) return ['one object a line', ...(await readJsonLines(path, visitor))];
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new InputError(`${path}${line}: ${notJson(error)}.`);
  }
  return visitDocument(path, document, visitor);
}

export async function readYaml(path: string, visitor: RowVisitor): Promise<string[]> {
  const text = await wholeText(path, LIMITS.yamlCharacters, USE_LINES);
  const { parse } = await import('yaml');
  let document: unknown;
  try {
    // Every value stays as it was typed: the id 007 is not the number 7.
    document = parse(text, { schema: 'failsafe', customTags: ['null'], merge: true, logLevel: 'error' });
  } catch (error) {
    throw new InputError(`${path}: not valid YAML: ${messageOf(error).split(':\n')[0]}.`);
  }
  return visitDocument(path, document, visitor);
}
