import { groupBy } from '../base/lists.js';
import { inputDigest, sha256 } from './digest.js';
import type { Context } from './item.js';
import type { SizedItem } from './workload.js';

/**
 * For each item that repeats an earlier one's input, the id of that one. Conversations may well open or close alike,
 * so a turn is a repeat only when its whole conversation is. `seen` gives the part of an item that counts.
 */
export function repeatsAmong(
  items: readonly SizedItem[],
  seen = (item: Context): Context => item,
): Map<SizedItem, string> {
  const digestOf = (item: SizedItem): string => item.planted ?? inputDigest(item.steps ? item : seen(item));
  const conversations = groupBy(items, ({ parent, turn }) => (turn === undefined ? undefined : parent));
  const wholes = new Map([...conversations].map(([id, turns]) => [id, sha256(turns.map(digestOf).sort().join())]));
  const firsts = new Map<string | undefined, SizedItem>();
  const repeats = new Map<SizedItem, string>();
  for (const item of items) {
    const isTurn = item.turn !== undefined;
    const key = isTurn ? wholes.get(item.parent ?? '') : digestOf(item);
    const first = firsts.get(key);
    if (!first) firsts.set(key, item);
    else if (!isTurn || first.parent !== item.parent) repeats.set(item, first.id);
  }
  return repeats;
}
