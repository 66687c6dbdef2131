// What a report must say of how its items were prepared.

import { count, percent, plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import type { Item } from './item.js';
import { labellingsOf, redactionOf } from './marks.js';

function redactionCaveats(name: string, items: readonly Item[]): Warning[] {
  const redactions = items.flatMap((item) => redactionOf(item) ?? []);
  if (redactions.length === 0) return [];
  const names = redactions.includes('patterns and names') ? ', and names and places are scrambled' : '';
  const message = `${name}: ${count(redactions.length)} of ${plural(items.length, 'item')} went through redaction. Personal values are stand-ins of the same shape${names}. A guardrail may judge the real ones differently, and count other tokens in them.`;
  return [{ code: 'redacted-corpus', message }];
}

function labellingCaveats(name: string, items: readonly Item[]): Warning[] {
  return labellingsOf(items).flatMap(({ items: both, disputed, kappa }) => {
    const rate = percent(disputed / both);
    const message = `${name}: two labellers disagreed on ${count(disputed)} of ${plural(both, 'item')} (${rate}; kappa ${kappa?.toFixed(2) ?? 'undefined'}) before reconciling. That is the limit of what the set can show: an error rate, or a difference, under ${rate} may be the labels' own.`;
    return disputed > 0 ? { code: 'label-disagreement', message } : [];
  });
}

export const caveatsOf = (name: string, items: readonly Item[]): Warning[] => [
  ...redactionCaveats(name, items),
  ...labellingCaveats(name, items),
];
