import { type Random, seededRandom, shuffle } from '../stats/random.js';

/** The calls of one round. The nth has `seq` firstSeq + n and replays the item at `items[n]`. */
export interface RoundOrder {
  firstSeq: number;
  items: Uint32Array;
}

/** Item indexes in an order in which every stretch holds each stratum in about its share. */
export function interleave(strata: readonly string[], random: Random): number[] {
  const members = new Map<string, number[]>();
  for (const [index, stratum] of strata.entries()) {
    if (!members.get(stratum)?.push(index)) members.set(stratum, [index]);
  }
  const placed = [...members.values()].flatMap((indexes) => {
    const offset = random();
    return shuffle(indexes, random).map((index, rank) => ({ index, place: (rank + offset) / indexes.length }));
  });
  return placed.sort((a, b) => a.place - b.place).map(({ index }) => index);
}

/** Cuts `passes` passes over the items into equal, stratified rounds, and gives one of them. `strata` has one entry an item. */
export function roundOrder(
  strata: readonly string[],
  { passes, rounds }: { passes: number; rounds: number },
  round: number,
  key: readonly (string | number)[],
): RoundOrder {
  const size = strata.length;
  const edge = (index: number): number => Math.floor((index * passes * size) / rounds);
  const [firstSeq, endSeq] = [edge(round), edge(round + 1)];
  const items = new Uint32Array(endSeq - firstSeq);
  const random = seededRandom(...key, 'round', round);
  const everyItem = Uint32Array.from(strata.keys());
  for (let passSeq = firstSeq - (firstSeq % size); passSeq < endSeq; passSeq += size) {
    const [from, to] = [Math.max(firstSeq, passSeq), Math.min(endSeq, passSeq + size)];
    // Only a pass that is shared between rounds needs dealing out; each of those rounds deals it the same way.
    const part =
      to - from === size
        ? everyItem
        : interleave(strata, seededRandom(...key, 'pass', passSeq)).slice(from - passSeq, to - passSeq);
    items.set(part, from - firstSeq);
    shuffle(items.subarray(from - firstSeq, to - firstSeq), random);
  }
  return { firstSeq, items };
}

/** The order in which arms take their turns in a round: a seeded one that rotates. */
export function armOrder<Arm>(arms: readonly Arm[], round: number, key: readonly (string | number)[]): Arm[] {
  const first = shuffle([...arms], seededRandom(...key, 'arms'));
  const shift = round % first.length;
  return [...first.slice(shift), ...first.slice(0, shift)];
}
