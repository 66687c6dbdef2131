import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError, InputError } from '../base/errors.js';
import type { Item } from './item.js';

const alreadyExists = (path: string): InputError =>
  new InputError(`${path} already exists, and is never overwritten. Remove it, or choose another --out.`);

export function checkNewFile(path: string): void {
  if (existsSync(path)) throw alreadyExists(path);
}

/** Throws now what `writeItems` would throw after a long job, as far as that can be foreseen. */
export function checkNewCorpus(path: string): void {
  checkNewFile(path);
  if (!/\.(jsonl|ndjson)$/i.test(path))
    throw new InputError(`${path}: items are written as JSON Lines; end the name in .jsonl.`);
}

/** Node's recursive mkdir never returns under some virtual file systems. */
function makeFolders(path: string): void {
  if (existsSync(path) || path === dirname(path)) return;
  makeFolders(dirname(path));
  mkdirSync(path);
}

/** Writes the pieces to a file that does not exist yet, and leaves no part of it behind on failure. */
export function writeNewFile(path: string, pieces: Iterable<string | Uint8Array>): void {
  let file: number;
  try {
    makeFolders(dirname(path));
    file = openSync(path, 'wx');
  } catch (error) {
    throw existsSync(path) ? alreadyExists(path) : fileError(path, error);
  }
  try {
    for (const piece of pieces) writeFileSync(file, piece);
  } catch (error) {
    rmSync(path, { force: true });
    throw error instanceof InputError ? error : fileError(path, error);
  } finally {
    closeSync(file);
  }
}

function* linesOf(items: Iterable<Item>): Generator<string> {
  for (const item of items) yield `${JSON.stringify(item)}\n`;
}

/** Writes a new corpus file, as JSON Lines. */
export function writeItems(path: string, items: Iterable<Item>): void {
  checkNewCorpus(path);
  writeNewFile(path, linesOf(items));
}
