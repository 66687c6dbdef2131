import { seededRandom, shuffle } from '../stats/random.js';
import type { Item } from './item.js';
import { partsOf, wholeOf } from './likeness.js';
import { apportionGroups, sum } from './sampling/apportion.js';
import { byText, groupBy } from './sampling/sample.js';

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
    for (const key of [
      wholeOf(item),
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

/** How the holdout stands in one stratum. */
interface Tally {
  wanted: number;
  undecided: number;
}

/** By how many items its strata would miss their targets for good, if a group were held out and if it were not. */
function misses(tallies: readonly Tally[]): { ifHeld: number; ifKept: number } {
  const sizes = new Map<Tally, number>();
  for (const tally of tallies) sizes.set(tally, (sizes.get(tally) ?? 0) + 1);
  return {
    ifHeld: sum([...sizes].map(([{ wanted }, size]) => Math.max(0, size - wanted))),
    ifKept: sum([...sizes].map(([{ wanted, undecided }, size]) => Math.max(0, wanted - (undecided - size)))),
  };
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
  const tallyOf = new Map<Item, Tally>();
  for (const [at, members] of labels.flat().entries()) {
    const tally = { wanted: targets[at] ?? 0, undecided: members.length };
    for (const item of members) tallyOf.set(item, tally);
  }
  const held = new Set<Item>();
  // How far the groups of several items have strayed from the share: filling up on them would hold out most variants.
  let drift = 0;
  // Large groups go first, so that single items can make up the difference.
  for (const group of shuffle(relatives(sorted), random).sort((a, b) => b.length - a.length)) {
    const tallies = group.map((item) => tallyOf.get(item) as Tally);
    const { ifHeld, ifKept } = misses(tallies);
    const weight = group.length > 1 ? group.length : 0;
    const isHeld = ifHeld + Math.abs(drift + weight * (1 - share)) <= ifKept + Math.abs(drift - weight * share);
    drift += weight * (Number(isHeld) - share);
    for (const tally of tallies) {
      tally.undecided--;
      if (isHeld) tally.wanted--;
    }
    if (isHeld) for (const item of group) held.add(item);
  }
  return {
    tuning: items.filter((item) => !held.has(item)).map((item) => ({ ...item, split: 'tuning' })),
    holdout: items.filter((item) => held.has(item)).map((item) => ({ ...item, split: 'holdout' })),
  };
}
