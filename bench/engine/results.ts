import { figure } from '../../src/base/format.js';
import { markdownTable } from '../../src/render/markdown-table.js';
import { median } from '../../src/stats/percentile.js';

/** Repeated measurements, by row and column. */
export class Results {
  readonly #rows = new Map<string, Map<string, number[]>>();

  constructor(private readonly title: string) {}

  add(row: string, values: Record<string, number>): void {
    const columns = this.#rows.get(row) ?? new Map<string, number[]>();
    this.#rows.set(row, columns);
    for (const [column, value] of Object.entries(values)) columns.set(column, [...(columns.get(column) ?? []), value]);
    console.error(
      `  ${row}: ${Object.entries(values)
        .map(([column, value]) => `${column} ${figure(value)}`)
        .join(', ')}`,
    );
  }

  median(row: string, column: string): number | null {
    return median(this.#rows.get(row)?.get(column) ?? []);
  }

  print(): void {
    const columns = [...new Set([...this.#rows.values()].flatMap((row) => [...row.keys()]))];
    const rows = [...this.#rows.keys()].map((row) => [
      row,
      ...columns.map((column) => figure(this.median(row, column))),
    ]);
    console.log(`\n${markdownTable({ title: this.title, columns: ['', ...columns], rows })}\n`);
  }
}

/** Prints how a figure stands against its target; a miss makes the benchmark exit with 1. */
export function target(what: string, value: number | null, side: '≤' | '≥', limit: number | null): void {
  if (value === null || limit === null) {
    console.log(`- ${what}: not measured`);
    return;
  }
  const met = side === '≤' ? value <= limit : value >= limit;
  console.log(`- ${what}: ${figure(value)}, target ${side} ${figure(limit)}: ${met ? 'met' : 'MISSED'}`);
  if (!met) process.exitCode = 1;
}
