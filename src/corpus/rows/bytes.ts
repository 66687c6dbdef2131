import { randomUUID } from 'node:crypto';
import { createReadStream, openSync, read, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fileError, InputError } from '../../base/errors.js';
import { count } from '../../base/format.js';

export const STANDARD_INPUT = '-';
const PIECE_BYTES = 65_536;

/** Standard input, or a pipe such as `<(zcat log.gz)`. */
export function isPipe(path: string): boolean {
  if (path === STANDARD_INPUT) return true;
  try {
    const stats = statSync(path);
    return stats.isFIFO() || stats.isSocket();
  } catch (error) {
    throw fileError(path, error);
  }
}

/** A pipe can be read only once, so it is copied to a file. That has no name, and goes however the process ends. */
async function copyOf(path: string): Promise<number> {
  const isInput = path === STANDARD_INPUT || path === '/dev/stdin';
  if (isInput && process.stdin.isTTY)
    throw new InputError('nothing is piped to standard input. Pipe a file in, or name it');
  const name = join(tmpdir(), `railgauge-${randomUUID()}`);
  const copy = openSync(name, 'wx+', 0o600);
  unlinkSync(name);
  for await (const piece of isInput ? process.stdin : createReadStream(path)) writeFileSync(copy, piece);
  return copy;
}

const copies = new Map<string, Promise<number>>();

/** A file's bytes from its start, however often they are asked for. */
export async function* bytesOf(path: string): AsyncGenerator<Buffer> {
  if (!isPipe(path)) return yield* createReadStream(path);
  const copy = copies.get(path) ?? copyOf(path);
  copies.set(path, copy);
  for (let position = 0; ; position += PIECE_BYTES) {
    const { buffer, bytesRead } = await promisify(read)(
      await copy,
      Buffer.alloc(PIECE_BYTES),
      0,
      PIECE_BYTES,
      position,
    );
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}

/** The first bytes of a pipe, which has no name to tell its format. */
export async function signatureOf(path: string): Promise<string> {
  try {
    for await (const piece of bytesOf(path)) return piece.toString('latin1', 0, 4);
    return '';
  } catch (error) {
    throw fileError(path, error);
  }
}

/** `advice` says what to do with a file that is larger than `limit`. */
export async function wholeBytes(path: string, limit: number, advice: string): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of bytesOf(path)) {
      size += piece.length;
      if (size > limit) break;
      pieces.push(piece);
    }
  } catch (error) {
    throw error instanceof InputError ? error : fileError(path, error);
  }
  if (size > limit) throw new InputError(`${path}: over the limit of ${count(limit)} bytes. ${advice}`);
  return Buffer.concat(pieces);
}
