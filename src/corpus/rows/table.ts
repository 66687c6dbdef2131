import Papa from 'papaparse';
import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import { quoted } from '../../base/words.js';
import { LIMITS } from '../limits.js';
import { columnKey, type Row, type RowVisitor, rejectRow } from './row.js';
import { areRows, lineCount, quotingOf } from './stray-quotes.js';
import { exactTextOf, rowTooLong, withLineFeeds } from './text-stream.js';

const SEPARATORS: Record<string, string> = { ',': 'commas', ';': 'semicolons', '\t': 'tabs', '|': 'bars' };
const HEADER_WITHIN_ROWS = 20;
const HEAD_CHARACTERS = 60_000;

const isFilled = (cell: string): boolean => cell.trim() !== '';

const unpadded = (cell: string, at: number): string => (at > 0 && cell.startsWith(' ') ? cell.slice(1) : cell);

interface Layout {
  /** Empty in a workbook. */
  delimiter: string;
  /** How many rows come before the header. */
  above: number;
}

const preview = (head: string, delimiter: string): string[][] =>
  Papa.parse<string[]>(head, { delimiter, newline: '\n', preview: HEADER_WITHIN_ROWS }).data;

/** Whether every separator is followed by a space, as in a table typed by hand. */
function isSpaced(head: string, { delimiter, above }: Layout): boolean {
  const rows = preview(head, `${delimiter} `).filter((cells, at) => at >= above && cells.some(isFilled));
  const width = preview(head, delimiter)[above]?.length ?? 0;
  return width > 1 && !head.includes(`${delimiter}"`) && rows.every((cells) => cells.length === width);
}

/** The header is the first row with the most known names; failing any, the first of the widest. It scores over 1 with a name. */
export function headerOf(
  rows: readonly string[][],
  columns: readonly string[],
): { above: number; score: number; known: string[] } {
  const likely = new Set(columns.map(columnKey));
  let best = { above: 0, score: 0, known: [] as string[] };
  let widest = 0;
  for (const [above, cells] of rows.slice(0, HEADER_WITHIN_ROWS).entries()) {
    const known = [...new Set(cells.map(columnKey).filter((key) => likely.has(key)))];
    const width = cells.filter(isFilled).length;
    // One known word, below a row just as wide, is a value that happens to be "question" or "type".
    const isNamed = known.length > 1 || (known.length === 1 && (width > widest || widest === 1));
    const score = isNamed ? known.length + 0.5 : width / (2 * width + 1);
    if (score > best.score) best = { above, score, known };
    widest = Math.max(widest, width);
  }
  return best;
}

function layoutOf(head: string, usual: string, columns: readonly string[]): Layout {
  let best = { delimiter: usual, above: 0, score: 0 };
  for (const delimiter of new Set([usual, ...Object.keys(SEPARATORS)])) {
    const header = headerOf(preview(head, delimiter), columns);
    if (header.score > best.score) best = { delimiter, ...header };
  }
  return isSpaced(head, best) ? { ...best, delimiter: `${best.delimiter} ` } : best;
}

/** Turns the rows of cells, in order, into rows of named fields. */
export class Table {
  line = 1;
  readonly notes: string[] = [];
  private header: string[] | undefined;
  /** The header has a space after each separator, so that one there in a row is no part of the cell. */
  private isPadded = false;
  private hasDoubted = false;
  private seen = 0;
  private repeatedHeaders = 0;

  constructor(
    private readonly path: string,
    readonly layout: Layout,
    private readonly visitor: RowVisitor,
    private readonly unit: Row['unit'] = 'line',
  ) {}

  add(cells: string[], lines: number, badQuote: boolean): void {
    if (badQuote) {
      throw new InputError(
        `${this.path}, ${this.unit} ${this.line}: a quoted cell is not closed where it should be. ` +
          'Put the whole cell in quotes and double each quote inside it ("").',
      );
    }
    const isAbove = this.seen++ < this.layout.above;
    if (cells.some(isFilled)) {
      if (isAbove) this.notes.push(`${this.unit} ${this.line} taken as a title`);
      else if (this.header) this.addRow(this.isPadded ? cells.map(unpadded) : cells, this.header);
      else this.setHeader(cells.slice(0, cells.findLastIndex(isFilled) + 1));
    }
    if (lines > 1) this.doubtQuotes(cells, lines);
    this.line += lines;
  }

  private doubtQuotes(cells: string[], lines: number): void {
    const { delimiter } = this.layout;
    if (this.hasDoubted || !areRows(cells.join(delimiter).split(/\r\n?|\n/), cells, delimiter)) return;
    this.hasDoubted = true;
    this.notes.push(
      `quotes make one row of lines ${this.line} to ${this.line + lines - 1}, though each looks like a row`,
    );
  }

  private setHeader(cells: string[]): void {
    const names = cells.map((cell) => cell.trim());
    this.isPadded = names.every((name, at) => cells[at] === (at === 0 ? name : ` ${name}`));
    if (names.length > LIMITS.columns) {
      throw new InputError(
        `${this.path}, ${this.unit} ${this.line}: over the limit of ${plural(LIMITS.columns, 'column')}.`,
      );
    }
    const seen = new Set<string>();
    for (const name of names.filter(Boolean)) {
      if (seen.has(columnKey(name))) {
        throw new InputError(
          `${this.path}, ${this.unit} ${this.line}: two columns are named ${quoted(name)}. Rename one.`,
        );
      }
      seen.add(columnKey(name));
    }
    this.header = names;
  }

  private addRow(cells: string[], header: string[]): void {
    const width = header.length;
    if (header.every((name, index) => (cells[index] ?? '').trim() === name)) {
      if (this.repeatedHeaders++ === 0) this.notes.push(`the header repeats, first on ${this.unit} ${this.line}`);
    } else if (cells.findLastIndex(isFilled) >= width) {
      const separators = SEPARATORS[this.layout.delimiter.charAt(0)];
      rejectRow(
        this.visitor,
        `${this.path}, ${this.unit} ${this.line}: ${plural(cells.length, 'cell')} under a header of ${width}. ` +
          (separators
            ? `Put quotes round cells that hold ${separators}, or name the extra column.`
            : 'Name the extra column.'),
      );
    } else {
      const fields: Record<string, string> = {};
      for (const [index, name] of header.entries()) if (name) fields[name] = cells[index] ?? '';
      this.visitor.row({ fields, number: this.line, unit: this.unit });
    }
  }
}

/** A character that no text holds, in place of the quote. */
const NO_QUOTE = '\0';

/** Streams CSV or TSV, and resolves to notes on how it was read. */
export async function readTable(path: string, usual: string, visitor: RowVisitor): Promise<string[]> {
  let table: Table | undefined;
  let quoting: ReturnType<typeof quotingOf>;
  // Rows may end in any way, so the text is parsed with line feeds, and cells get their own line ends back.
  let pending = '';
  const lineEnds: string[] = [];
  let parseAt = HEAD_CHARACTERS;
  const parse = (more: boolean): Table => {
    if (!table) {
      table = new Table(path, layoutOf(pending, usual, visitor.columns), visitor);
      const isQuotedHeader = pending
        .split('\n', table.layout.above + 1)
        .at(-1)
        ?.startsWith('"');
      if (table.layout.delimiter !== '\t' || isQuotedHeader) quoting = 'quoted';
    }
    const quoteChar = quoting === 'plain' ? NO_QUOTE : '"';
    const parser = new Papa.Parser({ delimiter: table.layout.delimiter, newline: '\n', quoteChar });
    const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(pending, 0, more);
    const isEndless = pending.length - meta.cursor > LIMITS.rowCharacters;
    if (!quoting) {
      // What is wrong in an unfinished row may be only where it was cut.
      const broken = errors.find(({ row = 0 }) => row < data.length)?.row ?? (isEndless ? data.length : undefined);
      quoting = quotingOf(pending, data, broken);
      if (quoting === 'plain') {
        table.notes.push('quotes taken as text, since its cells are not quoted');
        return parse(more);
      }
    }
    let end = 0;
    const restored = (cell: string): string => cell.replaceAll('\n', () => lineEnds[end++] ?? '\n');
    for (const [index, cells] of data.entries()) {
      const lines = lineCount(cells);
      table.add(lines > 1 && !visitor.asReleased ? cells.map(restored) : cells, lines, errors[0]?.row === index);
      end += visitor.asReleased ? lines : 1;
    }
    lineEnds.splice(0, end);
    pending = pending.slice(meta.cursor);
    if (isEndless) throw rowTooLong(path, table.line);
    // An unfinished row is parsed again only once it has doubled, so that a long one takes linear time.
    parseAt = Math.min(2 * pending.length, LIMITS.rowCharacters);
    return table;
  };
  for await (const piece of exactTextOf(path)) {
    for (const end of piece.match(/\r\n?|\n/g) ?? []) lineEnds.push(end);
    pending += withLineFeeds(piece);
    if (pending.length >= parseAt) parse(true);
  }
  const { layout, notes } = parse(false);
  const separator = layout.delimiter.charAt(0);
  return separator === usual ? notes : [`separated by ${SEPARATORS[separator]}`, ...notes];
}
