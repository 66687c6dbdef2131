import { InputError } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import type { Path } from './problems.js';

const MAX_DEPTH = 64;

/** A copy of JSON-like data with `change` applied to each value that is no list or map. */
export function mapLeaves(value: unknown, change: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (path.length > MAX_DEPTH) throw new InputError(`is nested over ${MAX_DEPTH} levels deep, or refers to itself.`);
  if (Array.isArray(value)) return value.map((entry, index) => mapLeaves(entry, change, [...path, index]));
  if (!isRecord(value)) return change(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => [key, mapLeaves(entry, change, [...path, key])]),
  );
}
