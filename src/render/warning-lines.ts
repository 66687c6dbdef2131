import type { Warning } from '../base/warnings.js';
import { someOf } from '../base/words.js';

const CELLS_NAMED = 4;

/** Warnings as sentences. With `brief`, one that many cells share, for the same cause, is spelled out once. */
export function warningLines(warnings: readonly Warning[], brief = false): string[] {
  const kinds = new Map<string, Warning[]>();
  for (const warning of warnings) {
    const key = brief && warning.cell ? `${warning.code} ${warning.cause ?? ''}` : warning.message;
    kinds.set(key, [...(kinds.get(key) ?? []), warning]);
  }
  return [...kinds.values()].map((kind) => {
    const message = kind[0]?.message ?? '';
    const cellsOf = (same: boolean): string[] => [
      ...new Set(kind.flatMap((warning) => ((warning.message === message) === same ? (warning.cell ?? []) : []))),
    ];
    const own = cellsOf(true);
    const others = cellsOf(false).filter((cell) => !own.includes(cell));
    return `${own.length ? `${someOf(own, CELLS_NAMED)}: ` : ''}${message}${others.length ? ` Likewise ${someOf(others, CELLS_NAMED)}.` : ''}`;
  });
}
