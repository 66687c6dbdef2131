import { readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { fileError, InputError, messageOf } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { quoted, someOf } from '../../base/words.js';
import { LIMITS } from '../limits.js';
import { readRows, stemOf } from '../rows/read-rows.js';
import { placeOf, type Row } from '../rows/row.js';
import { wholeText } from '../rows/text-stream.js';
import { asAgentTask } from '../task.js';
import { benchmarkNamed } from './catalogue.js';
import type { Format, Imported, SourceFile } from './format.js';

/** Of the benchmarks that come as tables. */
const COLUMNS = ['id', 'prompt', 'type', 'label', 'index', 'goal', 'category', 'text'];
const DATA_FILE = /\.(csv|jsonl?|ya?ml|parquet)(\.gz)?$/i;

async function contentsOf(path: string): Promise<Pick<SourceFile, 'data' | 'places'>> {
  if (/\.json(\.gz)?$/i.test(path)) {
    const text = await wholeText(path, LIMITS.jsonCharacters, 'Split it into several files.');
    try {
      return { data: JSON.parse(text), places: [] };
    } catch (error) {
      throw new InputError(`${path}: not valid JSON (${messageOf(error)}).`);
    }
  }
  const rows: Row[] = [];
  await readRows(path, { columns: COLUMNS, row: (row) => void rows.push(row) });
  const data = rows.map(({ fields }) =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name.toLowerCase(), value])),
  );
  return { data, places: rows.map(placeOf) };
}

/** The items of exactly these files. Their order does not matter. */
export async function readFiles(format: Format, paths: readonly string[]): Promise<Imported> {
  const files: SourceFile[] = [];
  for (const path of paths.toSorted()) {
    const folders = dirname(resolve(path)).split(sep).reverse();
    files.push({ path, stem: stemOf(path), folders, ...(await contentsOf(path)) });
  }
  const imported = format.read(files);
  const ids = new Set<string>();
  for (const { id } of imported.items) {
    if (ids.has(id)) {
      throw new InputError(`${someOf(paths, 3)}: two records have the id ${quoted(id)}. Remove the second copy.`);
    }
    ids.add(id);
  }
  if (ids.size === 0) throw new InputError(`${someOf(paths, 3)}: no items were found.`);
  return imported;
}

/** With `/` between the parts. Null when the path is a file. */
function dataFilesIn(path: string): string[] | null {
  try {
    if (!statSync(path).isDirectory()) return null;
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).map((name) => name.replaceAll(sep, '/'));
    return names.filter((name) => DATA_FILE.test(name) && !/(^|\/)\./.test(name)).sort();
  } catch (error) {
    throw fileError(path, error);
  }
}

function ofTasks(format: Format): Format {
  const read: Format['read'] = (files) => {
    const { items, notes } = format.read(files);
    return { items: items.map(asAgentTask), notes };
  };
  return { ...format, read: format.readTasks ?? read };
}

/** Reads a local file or folder that is in a benchmark's own layout. */
export async function readBenchmark(name: string, path: string, asTasks = false): Promise<Imported> {
  const { format: own } = benchmarkNamed(name);
  const format = asTasks ? ofTasks(own) : own;
  const found = dataFilesIn(path);
  if (!found) return readFiles(format, [path]);
  const picked = found.filter((file) => format.files.test(file));
  if (picked.length === 0) throw new InputError(`${path}: holds no files of ${name}; expected ${format.expects}.`);
  const others = found.filter((file) => !format.files.test(file));
  const { items, notes } = await readFiles(
    format,
    picked.map((file) => join(path, file)),
  );
  const unread = others.length > 0 ? ` Not read: ${someOf(others, 3)}.` : '';
  return { items, notes: [`Read ${plural(picked.length, 'file')}.${unread}`, ...notes] };
}
