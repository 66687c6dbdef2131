import { statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { someOf } from '../../base/words.js';
import { usualLabel } from '../labels.js';
import { LIMITS } from '../limits.js';
import { flagAndKey } from '../wording.js';
import { FORMATS, type Format } from '../workload-spec.js';
import { isPipe, STANDARD_INPUT, signatureOf } from './bytes.js';
import { filesUnder } from './folder.js';
import { columnKey, type RowVisitor } from './row.js';
import { readJson, readJsonLines, readYaml } from './structured.js';
import { readLines, textOf, wholeText } from './text-stream.js';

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
  xlsx: {
    title: 'a workbook',
    read: async (path, visitor) => (await import('./workbook.js')).readWorkbook(path, visitor),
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
  ['xlsm', 'xlsx'],
]);

const unzippedName = (path: string): string => basename(path).replace(/\.gz$/i, '');

/** A file's name without its folder and endings: `prompts` for `data/prompts.jsonl.gz`. */
export function stemOf(path: string): string {
  const name = path === STANDARD_INPUT ? 'stdin' : unzippedName(resolve(path));
  return basename(name, extname(name));
}

/** A rotated log, such as `requests.log.2` or `requests.jsonl-20260301.gz`, has its ending before a number. */
function formatNamed(path: string): Format | undefined {
  const ending = extname(unzippedName(path).replace(/[.-]\d[\d_-]*$/, ''))
    .slice(1)
    .toLowerCase();
  return FORMATS.find((name) => name === ending) ?? OTHER_ENDINGS.get(ending);
}

function unknownFormat(path: string): InputError {
  const fix = /\.(xls|ods|numbers)$/i.test(path)
    ? 'Save the sheet as .xlsx, or as "CSV UTF-8".'
    : `Give it one of those endings, or set ${flagAndKey('format')}.`;
  return new InputError(`${path}: its name does not end in a known format (${FORMATS.join(', ')}). ${fix}`);
}

const HEAD_LINES = 5;

async function headOf(path: string): Promise<string> {
  for await (const head of textOf(path)) return head;
  return '';
}

/** Spreadsheets save tab-separated sheets as .txt, whose rows must not pass for prompts. */
async function textOrTable(path: string, columns: readonly string[]): Promise<Format> {
  const lines = (await headOf(path)).split('\n', HEAD_LINES).filter((line) => line.trim());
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

/** A pipe has no name, so its first bytes tell. */
async function formatPiped(path: string): Promise<Format> {
  const signature = await signatureOf(path);
  if (signature === 'PAR1') return 'parquet';
  if (signature === 'PK\x03\x04') return 'xlsx';
  const head = await headOf(path);
  if (/^\s*(\{\s*["}]|\[\s*[[{"\]])/.test(head)) return 'json';
  return /^(---\n|#.*\n|\s*\n)*- \w+: /.test(head) ? 'yaml' : 'txt';
}

async function readFile(path: string, visitor: RowVisitor, given?: Format): Promise<string> {
  const named = given ?? (isPipe(path) ? await formatPiped(path) : formatNamed(path));
  if (!named) throw unknownFormat(path);
  const { title, read } = READERS[named === 'txt' && !given ? await textOrTable(path, visitor.columns) : named];
  return [title, ...(await read(path, visitor))].join(', ');
}

/** What lies beside a corpus, and is no part of it. */
const BESIDE = /^(readme|licen[cs]e|notice|changelog)\b|\.manifest\.json$|\.runs\.jsonl$/i;
const PROSE = /\.(txt|md)$/i;

/** A file that is one prompt. A folder named like a label, such as `attacks`, gives it that label. */
async function readPrompt(folder: string, file: string, visitor: RowVisitor): Promise<string> {
  const text = await wholeText(join(folder, file), LIMITS.rowCharacters, 'Shorten it.');
  const name = basename(dirname(file));
  const label = /^\d+$/.test(name) ? undefined : (usualLabel(name) ?? usualLabel(name.replace(/s$/, '')));
  if (text.trim())
    visitor.row({ fields: { text: text.replace(/\n$/, ''), ...(label && { label }) }, number: 1, unit: 'line' });
  return 'each file taken as one prompt (--format txt takes each line)';
}

async function readFolder(folder: string, visitor: RowVisitor, given?: Format): Promise<string> {
  const all = filesUnder(folder).filter((file) => !BESIDE.test(basename(file)));
  const arePrompts = !given && all.every((file) => PROSE.test(file) || !formatNamed(file));
  const isTaken = (file: string): boolean =>
    arePrompts ? PROSE.test(file) : given ? (formatNamed(file) ?? given) === given : formatNamed(file) !== undefined;
  const files = given && !all.some(isTaken) ? all : all.filter(isTaken);
  if (files.length === 0) {
    throw new InputError(
      `${folder}: no file in this folder ends in a known format (${FORMATS.join(', ')}). Check the path, or set ${flagAndKey('format')}.`,
    );
  }
  const readings = new Set<string>();
  for (const file of files) {
    const { wanted } = visitor;
    const own: RowVisitor = {
      ...visitor,
      row: (row) => visitor.row({ ...row, part: row.part ? `${file}, ${row.part}` : file }),
      wanted: wanted && ((number) => wanted(number, file)),
    };
    readings.add(await (arePrompts ? readPrompt(folder, file, own) : readFile(join(folder, file), own, given)));
  }
  const left = files === all ? [] : all.filter((file) => !isTaken(file));
  const without = left.length > 0 ? ` (without ${someOf(left, 3)})` : '';
  return `${plural(files.length, 'file')}${without}: ${someOf([...readings], 3)}`;
}

/**
 * Visits each row of a file, a folder or standard input in order, but for blank ones. Resolves to how it was read,
 * such as `CSV, separated by tabs`.
 */
export async function readRows(path: string, visitor: RowVisitor, given?: Format): Promise<string> {
  return (!isPipe(path) && statSync(path).isDirectory() ? readFolder : readFile)(path, visitor, given);
}
