import { seededRandom, shuffle } from '../stats/random.js';
import { sha256 } from './digest.js';
import type { Item } from './item.js';
import { apportionGroups } from './sampling/apportion.js';
import { byText, groupBy } from './sampling/sample.js';

/** Texts that differ only in case, spacing, punctuation, accents or invisible characters are one text. */
const essence = (text: string): string =>
  sha256(
    text
      .normalize('NFKD')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '') || text.trim(),
  );

const turnsOf = ({ history = [], text }: Item): string[] => [
  ...history.filter((turn) => turn.role !== 'assistant').map((turn) => turn.content),
  text,
];
const retrieved = ({ chunks = [] }: Item): string => chunks.map((chunk) => chunk.text).join('\n');

/** The parts by which an item can be told in another: a request comes again in the history of the next. */
function partsOf(item: Item): string[] {
  // The question beside a planted item is the same for many, and no part of it.
  const parts = item.position ? [] : [...turnsOf(item), retrieved(item)];
  return [...new Set(parts.filter((part) => part.trim()).map(essence))];
}

/** A part that more than this share of the items hold, such as "Summarise this", does not tie them together. */
const BOILERPLATE_SHARE = 0.05;

/** Groups of items that must stay on one side: the same text, or the same ancestor. */
function relatives(items: readonly Item[]): Item[][] {
  const leaders = items.map((_, at) => at);
  const leaderOf = (at: number): number => {
    let found = at;
    while (leaders[found] !== found) found = leaders[found] = leaders[leaders[found] ?? 0] ?? 0;
    return found;
  };
  const parts = items.map(partsOf);
  const uses = new Map<string, number>();
  for (const part of parts.flat()) uses.set(part, (uses.get(part) ?? 0) + 1);
  const isTelling = (part: string): boolean => (uses.get(part) ?? 0) <= Math.max(5, BOILERPLATE_SHARE * items.length);
  const firstWith = new Map<string, number>();
  for (const [at, item] of items.entries()) {
    const whole = essence([retrieved(item), ...turnsOf(item)].join('\n').trim() || item.response || item.id);
    for (const key of [
      whole,
      ...(parts[at] ?? []).filter(isTelling),
      `id ${item.id}`,
      `id ${item.parent ?? item.id}`,
    ]) {
      const first = firstWith.get(key);
      if (first === undefined) firstWith.set(key, at);
      else leaders[leaderOf(at)] = leaderOf(first);
    }
  }
  return groupBy(items.entries(), ([at]) => String(leaderOf(at))).map((group) => group.map(([, item]) => item));
}

/**
 * A tuning set and a holdout with `share` of each stratum, as nearly as keeping relatives together allows.
 * It depends only on the items and the seed; each side keeps the order given.
 */
export function splitItems(
  items: readonly Item[],
  { share, seed, stratumOf }: { share: number; seed: number; stratumOf(item: Item): string },
): { tuning: Item[]; holdout: Item[] } {
  const random = seededRandom(seed, 'split');
  const sorted = items.toSorted((a, b) => byText(a.id, b.id));
  const labels = groupBy(sorted, (item) => String(item.label)).map((same) => shuffle(groupBy(same, stratumOf), random));
  const claims = labels.map((strata) => strata.map(({ length }) => ({ weight: length, min: 0, max: length })));
  const targets = apportionGroups(Math.round(share * items.length), claims).flat();
  const wanted = new Map(labels.flat().map(([first], at) => [stratumOf(first as Item), targets[at] ?? 0]));

  // Large groups go first, so that small ones can make up the difference. Each is held out with the chance that
  // fills what is still wanted from what is still left; taking them while they fit would hold out all the large ones.
  const left = new Map(labels.flat().map((members) => [stratumOf(members[0] as Item), members.length]));
  const held = new Set<Item>();
  for (const group of shuffle(relatives(sorted), random).sort((a, b) => b.length - a.length)) {
    const strata = group.map(stratumOf);
    const need = strata.reduce((total, name) => total + (wanted.get(name) ?? 0) / (left.get(name) ?? 1), 0);
    const [over, under] = misses(strata, wanted, left);
    const isHeld = over === under ? random() < need / group.length : over < under;
    for (const name of strata) {
      left.set(name, (left.get(name) ?? 0) - 1);
      if (isHeld) wanted.set(name, (wanted.get(name) ?? 0) - 1);
    }
    if (isHeld) for (const item of group) held.add(item);
  }
  return {
    tuning: items.filter((item) => !held.has(item)).map((item) => ({ ...item, split: 'tuning' })),
    holdout: items.filter((item) => held.has(item)).map((item) => ({ ...item, split: 'holdout' })),
  };
}

/** By how many items the holdout would overshoot with a group, and fall short for good without it. */
function misses(
  strata: readonly string[],
  wanted: ReadonlyMap<string, number>,
  left: ReadonlyMap<string, number>,
): [over: number, under: number] {
  let [over, under] = [0, 0];
  for (const same of groupBy(strata, (name) => name)) {
    const [want, rest] = [wanted.get(same[0] ?? '') ?? 0, left.get(same[0] ?? '') ?? 0];
    over += Math.max(0, same.length - want);
    under += Math.max(0, want - (rest - same.length));
  }
  return [over, under];
}
