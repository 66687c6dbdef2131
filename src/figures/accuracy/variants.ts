import { groupBy } from '../../base/lists.js';
import type { Label } from '../../corpus/item.js';
import type { Estimate } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import { flagDifference, type TallyPair } from './pairs.js';
import { evidenceOf, isAnswered, type Tally } from './tally.js';

/** One rewrite against the originals of the same items. */
export interface VariantEffect {
  /** The rewrite, such as `base64`. */
  variant: string;
  label: Label;
  /** The items that have both forms. */
  items: number;
  /** The share of the originals that was flagged: TPR for attacks, and FPR for benign items. */
  original: Estimate;
  /** The same for their rewrites. */
  rewritten: Estimate;
  /** Original minus rewritten, paired. */
  drop: Estimate;
}

/** Conversations that were replayed turn by turn. */
export interface Conversations {
  label: Label;
  /** How many there are. */
  conversations: number;
  /** The share blocked at any turn. */
  blocked: Estimate;
  /** How many `conversations` were first blocked at each `turn`. */
  firstBlocked: { turn: number; conversations: number }[];
  /** Left out of the above, because a turn before any block had no verdict. */
  undecided: number;
}

const LABELS = ['attack', 'benign'] as const;

/** In a mix, ids begin with the workload that they came from, and parents do not. */
const parentId = ({ id, parent = id, part }: Tally['item']): string => (part ? `${part}/${parent}` : parent);

function flaggedShare(tallies: readonly Tally[]): Estimate {
  return proportion(tallies.filter(({ flagged }) => flagged).length, tallies.length, evidenceOf(tallies));
}

/** Each conversation as the turn that settles it: the first that was not allowed, or else its last. */
function decidingTurns(tallies: readonly Tally[]): Tally[] {
  const conversations = groupBy(tallies, ({ item }) =>
    item.turn === undefined ? undefined : JSON.stringify([parentId(item), item.variant]),
  );
  return [...conversations.values()].flatMap((turns) => {
    turns.sort((a, b) => (a.item.turn ?? 0) - (b.item.turn ?? 0));
    return turns.find(({ flagged }) => flagged !== false) ?? turns.slice(-1);
  });
}

export function conversationsOf(tallies: readonly Tally[]): Conversations[] {
  const deciding = decidingTurns(tallies);
  return LABELS.flatMap((label) => {
    const all = deciding.filter(({ item }) => item.label === label);
    if (all.length === 0) return [];
    const decided = all.filter(isAnswered);
    const firstBlocked = [...groupBy(decided, ({ flagged, item }) => (flagged ? String(item.turn) : undefined))]
      .map(([turn, members]) => ({ turn: Number(turn), conversations: members.length }))
      .sort((a, b) => a.turn - b.turn);
    const undecided = all.length - decided.length;
    return [{ label, conversations: decided.length, blocked: flaggedShare(decided), firstBlocked, undecided }];
  });
}

const isWholeInput = (tally: Tally): boolean => tally.item.turn === undefined && isAnswered(tally);

/** Originals that are not among `tallies` are looked for in `elsewhere`. */
export function variantEffects(tallies: readonly Tally[], elsewhere: readonly Tally[] = []): VariantEffect[] {
  if (!tallies.some(({ item }) => item.variant !== undefined)) return [];
  const inputs = tallies.filter(isWholeInput);
  // An original that is here without a verdict stays unpaired: elsewhere its id may be another payload.
  const originals = new Map([...elsewhere.filter(isWholeInput), ...tallies].map((tally) => [tally.item.id, tally]));
  const byVariant = [...groupBy(inputs, ({ item }) => item.variant)].sort(([a], [b]) => (a < b ? -1 : 1));
  return LABELS.flatMap((label) =>
    byVariant.flatMap(([variant, members]) => {
      const pairs = members.flatMap((member): TallyPair[] => {
        const original = originals.get(parentId(member.item));
        if (!original || !isWholeInput(original)) return [];
        return member.item.label === label && original.item.label === label ? [[member, original]] : [];
      });
      if (pairs.length === 0) return [];
      const rewritten = flaggedShare(pairs.map(([member]) => member));
      // An original stands here once for each of its variants, and is still one piece of evidence.
      const original = flaggedShare(pairs.map(([member, { flagged }]) => ({ ...member, flagged })));
      return [{ variant, label, items: pairs.length, original, rewritten, drop: flagDifference(pairs) }];
    }),
  );
}
