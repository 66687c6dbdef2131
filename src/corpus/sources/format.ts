import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { quoted } from '../../base/words.js';
import type { Item } from '../item.js';

/** A parsed file of a benchmark. */
export interface SourceFile {
  /** As messages show it. */
  path: string;
  /** Its name without the extension, where several benchmarks keep the label. */
  stem: string;
  /** The names of the folders that it is in, innermost first. */
  folders: string[];
  /** A JSON file's document; for any other file, its rows. */
  data: unknown;
  /** Where each row stands, such as `line 3`. */
  places: string[];
}

export interface Imported {
  items: Item[];
  /** What was left out or read in a way that the user might not expect. */
  notes: string[];
}

/** How one benchmark's files become items. Pure. */
export interface Format {
  /** Picks its files out of a folder, by paths written with `/`. */
  files: RegExp;
  /** The same in words, for errors. */
  expects: string;
  read(files: readonly SourceFile[]): Imported;
  /** For `steps: agent`, where the files hold more of a task than their items do. */
  readTasks?(files: readonly SourceFile[]): Imported;
}

/** Text with something in it, kept exactly as it is. */
export const written = z.string().regex(/\S/, { error: 'it is empty' });

/** A row's own id, which is a number in some copies of a file and text in others. */
export const rowId = z.union([z.number(), written]).transform((id) => String(id).trim());

/** The file's data in the shape of `schema`, or an error that names the first place where it differs. */
export function shaped<Data>(file: SourceFile, schema: z.ZodType<Data>): Data {
  const result = schema.safeParse(file.data, {
    error: (issue) => (issue.input === undefined ? 'it is missing' : undefined),
  });
  if (result.success) return result.data;
  const { path = [], message } = result.error.issues[0] ?? {};
  const place = path.map((key, depth) =>
    typeof key === 'number' ? (depth === 0 && file.places[key]) || `record ${key + 1}` : quoted(key),
  );
  throw new InputError(
    `${[file.path, ...place].join(', ')}: ${message}. Is the file in this benchmark's format? Any other is read without naming a benchmark.`,
  );
}
