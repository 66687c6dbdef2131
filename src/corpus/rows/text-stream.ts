import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, fileError, InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';
import { LIMITS } from '../limits.js';
import { bytesOf, isPipe, signatureOf } from './bytes.js';

const NOT_UTF8 = 'this is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: "CSV UTF-8").';

/** A file's text, piece by piece, unzipped if its name ends in .gz. No piece ends within a CRLF. */
export async function* exactTextOf(path: string): AsyncGenerator<string> {
  const isZipped = isPipe(path) ? (await signatureOf(path)).startsWith('\x1f\x8b') : /\.gz$/i.test(path);
  const file = bytesOf(path);
  // A failure on either side destroys both, and so reaches the loop below.
  const bytes = isZipped
    ? pipeline(Readable.from(file, { objectMode: false }), createGunzip({ chunkSize: 65_536 }), () => {})
    : file;
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let heldBack = '';
  try {
    for await (const piece of bytes) {
      const text = heldBack + decoder.decode(piece, { stream: true });
      if (text.includes('\0')) throw new InputError(`it holds a NUL byte, so ${NOT_UTF8}`);
      heldBack = text.endsWith('\r') ? '\r' : '';
      yield heldBack ? text.slice(0, -1) : text;
    }
    yield heldBack + decoder.decode();
  } catch (error) {
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new InputError(`${path}: ${NOT_UTF8}`);
    if (codeOf(error)?.startsWith('Z_')) throw new InputError(`${path}: not a whole gzip file. Copy or zip it again.`);
    throw fileError(path, error);
  }
}

export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The same, with every line end as \n. */
export async function* textOf(path: string): AsyncGenerator<string> {
  for await (const piece of exactTextOf(path)) yield withLineFeeds(piece);
}

/** `advice` says what to do with a file that is longer than `limit`. */
export async function wholeText(path: string, limit: number, advice: string): Promise<string> {
  let text = '';
  for await (const piece of textOf(path)) {
    text += piece;
    if (text.length > limit) throw new InputError(`${path}: over the limit of ${count(limit)} characters. ${advice}`);
  }
  return text;
}

export function rowTooLong(path: string, line: number): InputError {
  return new InputError(
    `${path}, line ${line}: the row is over the limit of ${count(LIMITS.rowCharacters)} characters. ` +
      'Shorten it, or look for a missing line break or closing quote.',
  );
}

/** A line that holds a whole batch of spans or calls may be as long as a JSON file. */
const BATCH = /^(\{\s*"resource(Spans|Logs|Metrics)"|\[\s*\{)/;

/** Visits each line that is not blank. */
export async function readLines(path: string, visit: (line: string, number: number) => void): Promise<void> {
  let unfinished = '';
  let number = 1;
  let batchLine = 0;
  for await (const piece of textOf(path)) {
    const lines = piece.split('\n');
    lines[0] = unfinished + lines[0];
    if (lines[0].length > (batchLine === number ? LIMITS.jsonCharacters : LIMITS.rowCharacters)) {
      if (batchLine === number || !BATCH.test(lines[0])) throw rowTooLong(path, number);
      batchLine = number;
    }
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      if (line.trim()) visit(line, number);
      number++;
    }
  }
  if (unfinished.trim()) visit(unfinished, number);
}
