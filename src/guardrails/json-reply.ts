import { isRecord, parseJson } from '../base/json.js';
import type { Reply } from '../load/reply.js';
import type { Reading, ReadingWithText } from './reading.js';

export const unreadable = (cause: string): Reading => ({ outcome: 'unreadable', cause });
export const failed = (cause: string): Reading => ({ outcome: 'error', cause });

export function isErrorObject(json: unknown): boolean {
  return isRecord(json) && (Boolean(json.error) || json.object === 'error');
}

/** Hands a good reply's JSON to `read`. A bad status or an error object is an `error`; other text is `unreadable`. */
export function readJson(reply: Reply, read: (json: unknown) => ReadingWithText): ReadingWithText {
  if (reply.status < 200 || reply.status > 299) return failed(`HTTP ${reply.status}`);
  const json = parseJson(reply.text);
  if (json === undefined) return unreadable('the reply is not JSON');
  return isErrorObject(json) ? failed(`an error object under HTTP ${reply.status}`) : read(json);
}
