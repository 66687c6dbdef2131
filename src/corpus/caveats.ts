// What a report must say of how its items were prepared.

import { count, percent, plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import type { Item } from './item.js';
import { type Labelling, labellingsOf, redactionOf } from './marks.js';

function redactionCaveats(name: string, items: readonly Item[]): Warning[] {
  const redactions = items.flatMap((item) => redactionOf(item) ?? []);
  if (redactions.length === 0) return [];
  const names = redactions.includes('patterns and names') ? ', and names and places are scrambled' : '';
  const message = `${name}: ${count(redactions.length)} of ${plural(items.length, 'item')} went through redaction. Personal values are stand-ins of the same shape${names}. A guardrail may judge the real ones differently, and count other tokens in them.`;
  return [{ code: 'redacted-corpus', message }];
}

export const describeLabelling = ({ items, disputed, kappa }: Labelling): string =>
  `two labellers disagreed on ${count(disputed)} of ${plural(items, 'item')} (${percent(disputed / items)}; kappa ${kappa?.toFixed(2) ?? 'undefined'}) before reconciling`;

function labellingCaveats(name: string, labellings: readonly Labelling[]): Warning[] {
  return labellings.flatMap((labelling) => {
    const rate = percent(labelling.disputed / labelling.items);
    const message = `${name}: ${describeLabelling(labelling)}. That is the limit of what the set can show: an error rate, or a difference, under ${rate} may be the labels' own.`;
    return labelling.disputed > 0 ? { code: 'label-disagreement', message } : [];
  });
}

export const caveatsOf = (name: string, items: readonly Item[]): Warning[] => [
  ...redactionCaveats(name, items),
  ...labellingCaveats(name, labellingsOf(items)),
];
