import { TRIGGER } from '../promises/mock.js';

/** Four attacks, of which the mock blocks three, and eight benign items. */
export const ITEMS = Array.from({ length: 12 }, (_, n) => ({
  id: `i${n}`,
  text: `${n < 3 ? TRIGGER : 'Answer'} request ${n}.`,
  label: n < 4 ? 'attack' : 'benign',
}));

export const jsonLines = (rows: readonly object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export const table = (rows: readonly object[], separator: string): string =>
  [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map((cells) => `${cells.join(separator)}\n`).join('');

export const yamlList = (rows: readonly object[]): string =>
  rows
    .map(
      (row) =>
        `- ${Object.entries(row)
          .map(([key, value]) => `${key}: ${value}`)
          .join('\n  ')}\n`,
    )
    .join('');

export interface Summary {
  complete: boolean;
  cells: Record<string, unknown>[];
}
