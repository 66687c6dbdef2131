// What has been done to an item is kept among its fields, so that it survives an import, a split and a sample.

import type { Item } from './item.js';

const marked = (item: Item, name: string, value: string): Item => ({
  ...item,
  fields: { ...item.fields, [name]: value },
});

const REDACTIONS = ['patterns', 'patterns and names'] as const;
export type Redaction = (typeof REDACTIONS)[number];

export const withRedaction = (item: Item, how: Redaction): Item => marked(item, 'standIns', how);
export const redactionOf = ({ fields }: Item): Redaction | undefined =>
  REDACTIONS.find((how) => how === fields?.standIns);

/** How two labellers agreed on all that both labelled, before any dispute was settled. */
export interface Labelling {
  items: number;
  disputed: number;
  kappa: number | null;
}

/** Each item has the whole figure, so that leaving out the disputed ones does not better it. */
export const withLabelling = (item: Item, { items, disputed, kappa }: Labelling): Item =>
  marked(item, 'labelling', `${disputed} of ${items} disputed, kappa ${kappa?.toFixed(3) ?? 'undefined'}`);

/** One for each time that some of these items were labelled. */
export function labellingsOf(items: readonly Item[]): Labelling[] {
  return [...new Set(items.map(({ fields }) => fields?.labelling ?? ''))].flatMap((mark) => {
    const [, disputed, both, kappa] = /^(\d+) of ([1-9]\d*) disputed, kappa (-?\d\.\d+|undefined)$/.exec(mark) ?? [];
    return both
      ? { items: Number(both), disputed: Number(disputed), kappa: kappa === 'undefined' ? null : Number(kappa) }
      : [];
  });
}

/** The version of a frozen corpus that added the item. */
export const withVersion = (item: Item, version: number): Item => marked(item, 'addedInVersion', String(version));
export const versionOf = ({ fields }: Item): number => Number(fields?.addedInVersion ?? 1);
