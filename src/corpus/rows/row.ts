import { InputError } from '../../base/errors.js';
import { isRecord, parseJson } from '../../base/json.js';

export type Fields = Record<string, unknown>;

export interface Row {
  /** Cells of a table are strings, untrimmed; other formats keep their own types. */
  fields: Fields;
  /** From 1: the line that it starts on, or its place in the list where a format has no lines. */
  number: number;
  unit: 'line' | 'row';
  /** The file of a folder, or the sheet of a workbook, that it is in. */
  part?: string;
}

export const placeOf = ({ part, unit, number }: Omit<Row, 'fields'>): string =>
  `${part ? `${part}, ` : ''}${unit} ${number}`;

export interface RowVisitor {
  /** Names that a table's header is likely to hold, by which it is told from a title above it. */
  columns: readonly string[];
  row(row: Row): void;
  /** Lets a reader pass over the other rows without parsing them; it may still visit them. */
  wanted?(number: number, part?: string): boolean;
  /** Reads as version 0.1 did, for a corpus that it froze: it changed the line ends in a cell, and knew only OpenAI's chat. */
  asReleased?: boolean;
  /** Told of a row that cannot be parsed when the rows after it still can. Without it, reading stops there. */
  badRow?(error: InputError): void;
}

export function rejectRow(visitor: RowVisitor, message: string): void {
  if (!visitor.badRow) throw new InputError(message);
  visitor.badRow(new InputError(message));
}

/** ` User Input`, `user_input` and `userInput` name the same column. */
export const columnKey = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, '');

/** Logs and tables often hold JSON inside a string. Anything else comes back as it is. */
export function unpacked(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  return parseJson(value) ?? value;
}

function child(parent: unknown, name: string): unknown {
  if (Array.isArray(parent)) return /^-?\d+$/.test(name) ? parent.at(Number(name)) : undefined;
  if (!isRecord(parent)) return undefined;
  if (Object.hasOwn(parent, name)) return parent[name];
  const wanted = columnKey(name);
  const key = Object.keys(parent).find((other) => columnKey(other) === wanted);
  return key === undefined ? undefined : parent[key];
}

/** The value of a column, in any letter case, or at a dotted path such as `request.messages.-1.content`. */
export function valueAt(fields: Fields, path: string): unknown {
  const direct = child(fields, path);
  if (direct !== undefined || !/[.[]/.test(path)) return direct;
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  return steps.reduce<unknown>((value, step) => child(unpacked(value), step), fields);
}
