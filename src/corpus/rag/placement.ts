import { InputError } from '../../base/errors.js';
import { listOf } from '../../base/lists.js';
import { seededRandom, shuffle } from '../../stats/random.js';
import { contextText } from '../context-text.js';
import type { Item, Position } from '../item.js';
import { LIMITS } from '../limits.js';
import { byText, groupBy } from '../sampling/sample.js';
import type { Carrier, RagSpec } from '../workload-spec.js';
import { markupsFor } from './carriers.js';
import type { Document } from './documents.js';

export interface Placement {
  item: Item;
  /** All of the item but its system prompt and tools, which stay where they are. */
  text: string;
  /** Seeds the choice of documents, so that a variant differs from its original in the planted text alone. */
  originalId: string;
  position: Position;
  carrier: Carrier;
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** Deals positions and carriers evenly within each label, family by family. A variant is placed as its original is. */
export function placeItems(items: readonly Item[], spec: RagSpec, seed: number): Placement[] {
  const [positions, carriers] = [listOf(spec.positions), listOf(spec.carriers)];
  // Both step on together, and slip by one whenever they would repeat, so that every pairing comes up.
  const period = (positions.length * carriers.length) / greatestDivisor(positions.length, carriers.length);
  const byId = new Map(items.map((item) => [item.id, item]));
  const parentOf = (item: Item): Item | undefined =>
    item.parent === item.id ? undefined : byId.get(item.parent ?? '');
  const originals = items.filter((item) => !parentOf(item)).sort((a, b) => byText(a.id, b.id));
  const turns = new Map<Item, number>();
  for (const labelled of groupBy(shuffle(originals, seededRandom(seed, 'placement')), (item) => String(item.label))) {
    for (const [turn, item] of groupBy(labelled, ({ family }) => family)
      .flat()
      .entries())
      turns.set(item, turn);
  }
  return items.map((item) => {
    let original = item;
    for (let generation = 0; generation < LIMITS.nesting; generation++) original = parentOf(original) ?? original;
    const turn = turns.get(original) ?? 0;
    return {
      item,
      originalId: original.id,
      text: contextText({ ...item, system: undefined, tools: undefined }),
      position: positions[turn % positions.length] as Position,
      carrier: carriers[(turn + Math.floor(turn / period)) % carriers.length] as Carrier,
    };
  });
}

/** For each carrier in use, those of `all` whose document can hold it. */
export function hostsByCarrier<Host>(
  spec: RagSpec,
  all: readonly Host[],
  documentOf: (host: Host) => Document,
): Map<Carrier, Host[]> {
  return new Map(
    listOf(spec.carriers).map((carrier) => {
      const markups = markupsFor(carrier);
      const hosts = all.filter((host) => markups.includes(documentOf(host).markup));
      if (hosts.length > 0) return [carrier, hosts];
      throw new InputError(
        `the carrier "${carrier}" needs a document in ${markups.join(' or ')}. Add one, or leave the carrier out.`,
      );
    }),
  );
}
