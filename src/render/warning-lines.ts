import type { Warning } from '../base/warnings.js';

const CELLS_NAMED = 4;

function named(cells: readonly string[]): string {
  const more = cells.length - CELLS_NAMED;
  return cells.slice(0, CELLS_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Warnings as sentences. With `brief`, one kind that many cells share is spelled out once. */
export function warningLines(warnings: readonly Warning[], brief = false): string[] {
  const kinds = new Map<string, Warning[]>();
  for (const warning of warnings) {
    const key = brief && warning.cell ? warning.code : warning.message;
    kinds.set(key, [...(kinds.get(key) ?? []), warning]);
  }
  return [...kinds.values()].map((kind) => {
    const message = kind[0]?.message ?? '';
    const cellsOf = (same: boolean): string[] => [
      ...new Set(kind.flatMap((warning) => ((warning.message === message) === same ? (warning.cell ?? []) : []))),
    ];
    const own = cellsOf(true);
    const others = cellsOf(false).filter((cell) => !own.includes(cell));
    return `${own.length ? `${named(own)}: ` : ''}${message}${others.length ? ` Likewise ${named(others)}.` : ''}`;
  });
}
