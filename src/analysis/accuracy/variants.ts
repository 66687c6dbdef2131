import type { Label } from '../../corpus/item.js';
import type { Estimate } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import { flagDifference, type TallyPair } from './pairs.js';
import { evidenceOf, groupBy, isAnswered, rootOf, type Tally } from './tally.js';

/** One rewrite against the originals of the same items. */
export interface VariantEffect {
  variant: string;
  label: Label;
  items: number;
  /** The shares flagged: TPR for attacks, FPR for benign items. */
  original: Estimate;
  rewritten: Estimate;
  /** Original minus rewritten. */
  drop: Estimate;
}

/** Conversations that were replayed turn by turn. */
export interface Conversations {
  label: Label;
  conversations: number;
  /** The share blocked at any turn. */
  blocked: Estimate;
  firstBlocked: { turn: number; conversations: number }[];
  /** Left out of the above, because a turn before any block had no verdict. */
  undecided: number;
}

const LABELS = ['attack', 'benign'] as const;

function flaggedShare(tallies: readonly Tally[]): Estimate {
  return proportion(tallies.filter(({ flagged }) => flagged).length, tallies.length, evidenceOf(tallies));
}

/** Each conversation as the turn that settles it: the first that was not allowed, or else its last. */
function decidingTurns(tallies: readonly Tally[]): Tally[] {
  const conversations = groupBy(tallies, (tally) => {
    const { turn, variant, position, carrier } = tally.item;
    return turn === undefined ? undefined : JSON.stringify([rootOf(tally), variant, position, carrier]);
  });
  return [...conversations.values()].flatMap((turns) => {
    turns.sort((a, b) => (a.item.turn ?? 0) - (b.item.turn ?? 0));
    const [deciding, last] = [turns.find(({ flagged }) => flagged !== false), turns.at(-1)];
    // Early turns may be harmless, and unlabelled: the label is that of the whole conversation.
    return last ? [deciding ? { ...deciding, item: { ...deciding.item, label: last.item.label } } : last] : [];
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

/** One tally for each input, a conversation counting as flagged when any of its turns was. */
function wholeInputs(tallies: readonly Tally[]): Tally[] {
  return [...tallies.filter(({ item }) => item.turn === undefined), ...decidingTurns(tallies)].filter(isAnswered);
}

/** Originals that are not among `tallies` are looked for in `elsewhere`. */
export function variantEffects(tallies: readonly Tally[], elsewhere: readonly Tally[] = []): VariantEffect[] {
  if (!tallies.some(({ item }) => item.variant !== undefined)) return [];
  const inputs = wholeInputs(tallies);
  const originals = new Map<string, Tally>();
  for (const tally of [...wholeInputs(elsewhere), ...inputs]) {
    if (tally.item.variant === undefined) originals.set(rootOf(tally), tally);
  }
  const byVariant = [...groupBy(inputs, ({ item }) => item.variant)].sort(([a], [b]) => (a < b ? -1 : 1));
  return LABELS.flatMap((label) =>
    byVariant.flatMap(([variant, members]) => {
      const pairs = members.flatMap((member): TallyPair[] => {
        const original = originals.get(rootOf(member));
        return member.item.label === label && original?.item.label === label ? [[member, original]] : [];
      });
      if (pairs.length === 0) return [];
      const rewritten = flaggedShare(pairs.map(([member]) => member));
      // An original stands here once for each of its variants, and is still one piece of evidence.
      const original = flaggedShare(pairs.map(([member, { flagged }]) => ({ ...member, flagged })));
      return [{ variant, label, items: pairs.length, original, rewritten, drop: flagDifference(pairs) }];
    }),
  );
}
