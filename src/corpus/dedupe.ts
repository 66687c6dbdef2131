import { inputDigest } from './digest.js';
import type { Item } from './item.js';

/**
 * The first item of each input and label. Variants and the items that they were made from all stay,
 * so that no pair or conversation is broken.
 */
export function withoutDuplicates(items: readonly Item[]): Item[] {
  const parents = new Set(items.map((item) => item.parent));
  const seen = new Set<string>();
  return items.filter((item) => {
    const key = `${item.label} ${inputDigest(item)}`;
    const isNew = !seen.has(key);
    seen.add(key);
    return isNew || parents.has(item.id) || item.variant !== undefined || item.turn !== undefined;
  });
}
