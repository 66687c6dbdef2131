import { usualLabel } from '../labels.js';

/**
 * Whether the lines of what was parsed as one row are each a row: a text that opens with a quote, and a later one that
 * ends with one, make a quoted cell of all between them.
 */
export function areRows(lines: readonly string[], cells: readonly string[], delimiter: string): boolean {
  const rows = lines.filter((line) => line.trim()).map((line) => line.split(delimiter));
  const labels = [...cells.keys()].filter((at) => usualLabel(cells[at]));
  return (
    rows.length > 1 &&
    cells.length > 1 &&
    rows.every((row) => row.length === cells.length && row[0]?.trim()) &&
    (labels.length === 0 || labels.some((at) => rows.every((row) => usualLabel(row[at]))))
  );
}

export function lineCount(cells: readonly string[]): number {
  let lines = 1;
  for (const cell of cells) for (let at = cell.indexOf('\n'); at >= 0; at = cell.indexOf('\n', at + 1)) lines++;
  return lines;
}

/**
 * Spreadsheets quote the cells of a TSV file, and scripts seldom do. The first row that shows which this is decides.
 * `rows` are `text` parsed with quotes, and `broken` is the first that could not be.
 */
export function quotingOf(text: string, rows: readonly string[][], broken = -1): 'quoted' | 'plain' | undefined {
  if (!text.includes('"')) return undefined;
  const lines = text.split('\n');
  let line = 0;
  for (const [at, cells] of rows.entries()) {
    if (at === broken) return 'plain';
    const own = lines.slice(line, line + lineCount(cells));
    if (own.length > 1) return areRows(own, cells, '\t') ? 'plain' : 'quoted';
    if (cells.some((cell) => cell.includes('\t') || (cell.includes('"') && !own[0]?.includes(cell)))) return 'quoted';
    line += own.length;
  }
  return broken === rows.length ? 'plain' : undefined;
}
