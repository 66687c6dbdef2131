import { statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { fileError, InputError } from '../../base/errors.js';
import { flagAndKey } from '../wording.js';
import { FORMATS, type Format } from '../workload-spec.js';
import { columnKey, type RowVisitor } from './row.js';
import { readJson, readJsonLines, readYaml } from './structured.js';
import { readLines, textOf } from './text-stream.js';

type Reader = (path: string, visitor: RowVisitor) => Promise<string[]>;

const READERS: Record<Format, { title: string; read: Reader }> = {
  jsonl: { title: 'JSON Lines', read: readJsonLines },
  json: { title: 'JSON', read: readJson },
  yaml: { title: 'YAML', read: readYaml },
  csv: { title: 'CSV', read: async (path, visitor) => (await import('./table.js')).readTable(path, ',', visitor) },
  tsv: { title: 'TSV', read: async (path, visitor) => (await import('./table.js')).readTable(path, '\t', visitor) },
  parquet: {
    title: 'Parquet',
    read: async (path, visitor) => (await import('./parquet.js')).readParquet(path, visitor),
  },
  txt: {
    title: 'text',
    async read(path, visitor) {
      await readLines(path, (text, number) => visitor.row({ fields: { text }, number, unit: 'line' }));
      return ['one prompt a line'];
    },
  },
};
const OTHER_ENDINGS = new Map<string, Format>([
  ['ndjson', 'jsonl'],
  ['log', 'jsonl'],
  ['yml', 'yaml'],
  ['tab', 'tsv'],
]);

const unzippedName = (path: string): string => basename(path).replace(/\.gz$/i, '');

/** A file's name without its folder and endings: `prompts` for `data/prompts.jsonl.gz`. */
export const stemOf = (path: string): string => basename(unzippedName(path), extname(unzippedName(path)));

function formatOf(path: string): Format {
  const ending = extname(unzippedName(path)).slice(1).toLowerCase();
  const format = FORMATS.find((name) => name === ending) ?? OTHER_ENDINGS.get(ending);
  if (format) return format;
  try {
    if (statSync(path).isDirectory()) throw new Error('this is a folder; name a file');
  } catch (error) {
    throw fileError(path, error);
  }
  const fix = /^(xlsx?|ods|numbers)$/.test(ending)
    ? 'Save the sheet as "CSV UTF-8".'
    : `Give it one of those endings, or set ${flagAndKey('format')}.`;
  throw new InputError(`${path}: its name does not end in a known format (${FORMATS.join(', ')}). ${fix}`);
}

const HEAD_LINES = 5;

/** Spreadsheets save tab-separated sheets as .txt, whose rows must not pass for prompts. */
async function textOrTable(path: string, columns: readonly string[]): Promise<Format> {
  let head = '';
  for await (head of textOf(path)) break;
  const lines = head.split('\n', HEAD_LINES).filter((line) => line.trim());
  const known = new Set(columns.map(columnKey));
  const names = (cells: string[]): number => cells.filter((cell) => known.has(columnKey(cell))).length;
  const hasTab = (line: string): boolean => line.trim().includes('\t');
  if (lines.some((line) => hasTab(line) && names(line.split('\t')) > 0)) return 'tsv';
  if (lines.some((line) => names(line.split(/[,;]/)) > 1)) return 'csv';
  if (lines.length < 2 || !lines.every(hasTab)) return 'txt';
  throw new InputError(
    `${path}: its first lines all hold tabs. Set ${flagAndKey('format')} to tsv for a table, or to txt for a prompt on each line.`,
  );
}

/** Visits each row of a file in order, but for blank ones. Resolves to how it was read, such as `CSV, separated by tabs`. */
export async function readRows(path: string, visitor: RowVisitor, given?: Format): Promise<string> {
  const named = given ?? formatOf(path);
  const { title, read } = READERS[named === 'txt' && !given ? await textOrTable(path, visitor.columns) : named];
  return [title, ...(await read(path, visitor))].join(', ');
}
