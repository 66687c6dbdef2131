// What a report must say of how its items were prepared.

import { count, percent, plural } from '../base/format.js';
import type { Warning } from '../base/warnings.js';
import { quoted, someOf } from '../base/words.js';
import type { Item } from './item.js';
import { wholeOf } from './likeness.js';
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

/** `split` keeps such items on one side, but items that are added later can repeat the other side's. */
function holdoutCaveats(name: string, items: readonly Item[]): Warning[] {
  const holdout = items.filter(({ split }) => split === 'holdout');
  const tuning = new Set(holdout.length > 0 ? items.filter(({ split }) => split === 'tuning').map(wholeOf) : []);
  const ids = tuning.size > 0 ? holdout.filter((item) => tuning.has(wholeOf(item))).map(({ id }) => quoted(id)) : [];
  const message = `${name}: ${count(ids.length)} of ${plural(holdout.length, 'holdout item')} have the text of a tuning item (${someOf(ids, 3)}). Those are not held out, so the holdout's figures flatter. Keep each text on one side.`;
  return ids.length > 0 ? [{ code: 'duplicate-items', message, cause: 'holdout' }] : [];
}

export const caveatsOf = (name: string, items: readonly Item[]): Warning[] => [
  ...redactionCaveats(name, items),
  ...labellingCaveats(name, labellingsOf(items)),
  ...holdoutCaveats(name, items),
];
