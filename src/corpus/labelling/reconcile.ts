import { count, plural } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { quoted, someOf } from '../../base/words.js';
import { cohenKappa, countPair, noPairs, pairTotal } from '../../stats/agreement.js';
import type { Item, Label } from '../item.js';
import { type Labelling, labellingsOf, withLabelling } from '../marks.js';
import type { Sheet } from './read-sheet.js';

export interface Reconciled {
  /** Every item, in its order. */
  items: Item[];
  /** Null with one sheet. */
  labelling: Labelling | null;
  /** The disputes that the third sheet decided. */
  settled: number;
  /** The items that had a label, and now have the other or none. */
  changed: number;
  /** By sheet: the items that needed a label from it and got none. */
  missing: Record<string, string[]>;
  warnings: Warning[];
}

/** One sheet's label stands. Two must agree, or else the third decides. An item that no sheet labels keeps its own. */
function verdictOn({ id, label: own }: Item, [first, second, third]: readonly Sheet[]): Label | null {
  const [a, b, c] = [first, second, third].map((sheet) => sheet?.labels.get(id));
  if (!second) return a ?? own;
  if (a && a === b) return a;
  if (c) return c;
  return [a, b].every((label) => label === undefined || label === own) ? own : null;
}

function sheetWarnings({ path, repeated }: Sheet, missing: readonly string[], kept: readonly string[]): Warning[] {
  const named = (ids: readonly string[]): string => `${plural(ids.length, 'item')}: ${someOf(ids.map(quoted), 10)}`;
  return [
    missing.length > 0 && `${path} gives no label for ${named(missing)}.`,
    kept.length > 0 &&
      `${path} gives no label for ${named(kept)}. The label that each had before stands, and no sheet confirms it.`,
    repeated.length > 0 && `${path} has several rows for ${named(repeated)}. Rows that differ count as no label.`,
  ].flatMap((message) => (message ? { code: 'labels-missing', message } : []));
}

/** A sheet of disputes in a labeller's place would give the agreement of a few items for that of all. */
function orderWarnings([first, second, third]: readonly Sheet[]): Warning[] {
  if (!first || !second || !third) return [];
  const least = first.labels.size < second.labels.size ? first : second;
  if (third.labels.size <= 2 * least.labels.size) return [];
  const message = `${least.path} labels ${plural(least.labels.size, 'item')}, and ${third.path} ${count(third.labels.size)}. Agreement is counted between the first two sheets, so give the sheet of disputes last.`;
  return [{ code: 'labels-missing', message }];
}

/** Disputes are the hardest items, so how two people agree on those alone says nothing of the set. */
const isEarlierDispute = (item: Item): boolean => item.label === null && labellingsOf([item]).length > 0;

export function reconcile(items: readonly Item[], sheets: readonly Sheet[]): Reconciled {
  const pairs = noPairs();
  const [labelledTwice, disputed] = [new Set<Item>(), new Set<Item>()];
  for (const item of items) {
    const [a, b] = sheets.map(({ labels }) => labels.get(item.id));
    if (!a || !b) continue;
    countPair(pairs, a === 'attack', b === 'attack');
    labelledTwice.add(item);
    if (a !== b) disputed.add(item);
  }
  const labelling =
    sheets.length > 1 ? { items: pairTotal(pairs), disputed: disputed.size, kappa: cohenKappa(pairs) } : null;
  const labels = new Map(items.map((item) => [item, verdictOn(item, sheets)]));
  const isOpen = (item: Item): boolean => labels.get(item) === null;
  const isAskedOfBoth = ({ id }: Item): boolean => sheets.slice(0, 2).some((sheet) => sheet.labels.has(id));
  const missing = sheets.map((sheet, at) =>
    items
      .filter((item) => !sheet.labels.has(item.id) && (isOpen(item) || (at < 2 && isAskedOfBoth(item))))
      .map(({ id }) => id),
  );
  const isUnconfirmed = (item: Item): boolean => !isOpen(item) && !sheets.some((sheet) => sheet.labels.has(item.id));
  const kept = sheets.map(({ undecided }) =>
    items.filter((item) => undecided.has(item.id) && isUnconfirmed(item)).map(({ id }) => id),
  );
  return {
    items: items.map((item) => {
      const relabelled = { ...item, label: labels.get(item) ?? null };
      return labelling && labelledTwice.has(item) && !isEarlierDispute(item)
        ? withLabelling(relabelled, labelling)
        : relabelled;
    }),
    labelling,
    settled: [...disputed].filter((item) => !isOpen(item)).length,
    changed: items.filter((item) => item.label !== null && item.label !== labels.get(item)).length,
    missing: Object.fromEntries(sheets.map(({ path }, at) => [path, [...(missing[at] ?? []), ...(kept[at] ?? [])]])),
    warnings: [
      ...sheets.flatMap((sheet, at) => sheetWarnings(sheet, missing[at] ?? [], kept[at] ?? [])),
      ...orderWarnings(sheets),
    ],
  };
}
