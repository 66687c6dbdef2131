import { InputError, messageOf } from '../../base/errors.js';
import { isRecord } from '../../base/json.js';
import { quoted, someOf } from '../../base/words.js';
import { LIMITS } from '../limits.js';
import { type RowVisitor, rejectRow, visitValue } from './row.js';
import { readLines, wholeText } from './text-stream.js';

const USE_LINES = 'Save it as JSON Lines, which is streamed.';

const notJson = (error: unknown): string => `not valid JSON (${messageOf(error).replace(/\s+/g, ' ')})`;

export async function readJsonLines(path: string, visitor: RowVisitor): Promise<string[]> {
  await readLines(path, (line, number) => {
    if (visitor.wanted?.(number) === false) return;
    let value: unknown;
    try {
      value = JSON.parse(line);
    } catch (error) {
      const fix = 'Each line must be one whole JSON object; for a single JSON document, name the file .json.';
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
  if (Array.isArray(document)) return visitAll(document);
  if (document === null) return [];
  if (!isRecord(document)) throw new InputError(`${path}: expected a list of rows, but found ${quoted(document)}.`);
  const lists = Object.entries(document).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  const isRow = 'messages' in document || typeof document.text === 'string';
  if (isRow || !lists[0]) return visitAll([document]);
  if (lists.length === 1) return visitAll(lists[0][1], `rows from ${quoted(lists[0][0])}`);
  if (lists.every(([, list]) => list.every((text) => typeof text === 'string'))) {
    const rows = lists.flatMap(([family, texts]) => texts.map((text) => ({ text, family })));
    return visitAll(rows, 'each key taken as a family');
  }
  const names = someOf(lists.map(([key]) => quoted(key)));
  throw new InputError(`${path}: holds several lists (${names}). Save the one that you want as a file of its own.`);
}

export async function readJson(path: string, visitor: RowVisitor): Promise<string[]> {
  const text = await wholeText(path, LIMITS.jsonCharacters, USE_LINES);
  let document: unknown;
  try {
    document = JSON.parse(text.trim() ? text : 'null');
  } catch (error) {
    // Exports from pandas and Hugging Face write JSON Lines under the name .json.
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
