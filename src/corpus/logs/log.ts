import type { Fields } from '../rows/row.js';

/** What one row of a tool's log records. */
export interface Entries {
  /** Calls to a chat model, each with `time` and `route`. One whose text was not logged has no `messages`. */
  calls: Fields[];
  /** How many other things, such as embeddings. */
  others: number;
}

/** A tool whose logs are read as they come. */
export interface Log {
  title: string;
  /** How to have it log the text of calls. */
  textHint: string;
  /** Undefined for a row that is not this tool's. */
  entriesOf(fields: Fields): Entries | undefined;
}

export const ANOTHER_ENTRY: Entries = { calls: [], others: 1 };

/** Unix seconds as an ISO time, to the microsecond. Any other value is left as it is. */
export function isoTime(seconds: unknown): unknown {
  const us = Math.round(Number(seconds || Number.NaN) * 1e6);
  if (seconds instanceof Date) return seconds.toISOString();
  if (!(us > 0 && us < 1e16)) return seconds;
  return `${new Date(Math.floor(us / 1000)).toISOString().slice(0, -1)}${String(us % 1000).padStart(3, '0')}Z`;
}
