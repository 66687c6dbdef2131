import { InputError } from '../../base/errors.js';
import type { Item, Label } from '../item.js';
import { eachUserText, type Rewrite, userTexts } from './rewrites.js';
import { turnByTurn } from './turns.js';

export interface BuffPlan {
  /** By the name that their variants will carry. */
  rewrites: ReadonlyMap<string, Rewrite>;
  byTurn: boolean;
  /** Leaves items of the other label as they are. */
  only?: Label;
}

export interface Buffed {
  /** Every item that came in, each followed by what was made of it. */
  items: Item[];
  /** How many items were added, by rewrite, and under `turn`. */
  added: Record<string, number>;
  notes: string[];
}

export const PARAPHRASE = 'paraphrase';

const variantId = (item: Item, variant: string): string => `${item.id}~${variant}`;
const isChosen = (item: Item, only?: Label): boolean =>
  item.turn === undefined && !item.steps && (!only || item.label === only);
const isOriginal = (item: Item, only?: Label): boolean => isChosen(item, only) && item.variant === undefined;

/** A planted attack is not in the user's turn: rewriting that turn would leave it whole and show no drop. */
const isPlanted = (item: Item): boolean => item.position !== undefined;

const hasOtherText = ({ chunks, response, toolCalls, history }: Item): boolean =>
  Boolean(chunks?.length || response || toolCalls?.length || history?.some((turn) => turn.role === 'tool'));

/** The distinct texts of the items that have no paraphrase yet. */
export function textsToParaphrase(items: readonly Item[], only?: Label): string[] {
  const ids = new Set(items.map((item) => item.id));
  const open = items.filter((item) => isOriginal(item, only) && !isPlanted(item));
  return [...new Set(open.filter((item) => !ids.has(variantId(item, PARAPHRASE))).flatMap(userTexts))];
}

/** A conversation gets a variant only when each of its user turns has a paraphrase. */
export function paraphraseRewrite(paraphrases: ReadonlyMap<string, string>): Rewrite {
  const rewrite = eachUserText((text) => paraphrases.get(text) ?? text);
  return (context) => (userTexts(context).every((text) => paraphrases.has(text)) ? rewrite(context) : null);
}

/** Adds the variants and turns that `items` lacks, so that buffing a buffed corpus only fills its gaps. */
export function buff(items: readonly Item[], plan: BuffPlan): Buffed {
  const known = new Map(items.map((item) => [item.id, item]));
  const added = Object.fromEntries([...plan.rewrites.keys(), ...(plan.byTurn ? ['turn'] : [])].map((key) => [key, 0]));
  const unchanged = new Map<string, number>();

  function isNew(made: Item): boolean {
    const holder = known.get(made.id);
    if (holder && holder.parent !== made.parent) {
      throw new InputError(`the id "${made.id}" is needed for a variant of "${made.parent}"; rename that item.`);
    }
    return !holder;
  }

  function variantsOf(item: Item): Item[] {
    return [...plan.rewrites].flatMap(([variant, rewrite]) => {
      const bare = { ...item, id: variantId(item, variant), parent: item.id, variant };
      if (!isNew(bare)) return [];
      const changes = rewrite(item);
      if (changes) added[variant] = (added[variant] ?? 0) + 1;
      else unchanged.set(variant, (unchanged.get(variant) ?? 0) + 1);
      return changes ? [{ ...bare, ...changes }] : [];
    });
  }

  function withTurns(item: Item): Item[] {
    const turns = plan.byTurn && isChosen(item, plan.only) ? turnByTurn(item).filter(isNew) : [];
    if (turns.length > 0) added.turn = (added.turn ?? 0) + turns.length;
    return [item, ...turns];
  }

  const originals = plan.rewrites.size > 0 ? items.filter((item) => isOriginal(item, plan.only)) : [];
  const rewritable = new Set(originals.filter((item) => !isPlanted(item)));
  const all = items.flatMap((item) => [item, ...(rewritable.has(item) ? variantsOf(item) : [])]).flatMap(withTurns);

  const planted = originals.length - rewritable.size;
  const mixed = [...rewritable].filter((item) => item.label === 'attack' && hasOtherText(item)).length;
  const notes = [
    ...[...unchanged].map(([variant, count]) => `Items with no ${variant} variant: ${count}.`),
    planted > 0 &&
      `Items planted in documents, and so not rewritten: ${planted}. Buff the prompts first, then plant them.`,
    mixed > 0 &&
      `Attacks that also hold chunks, a response or tool traffic: ${mixed}. Only user turns are rewritten, so an attack in those fields shows no drop.`,
    items.some(({ steps }) => steps) &&
      'Tasks are kept as they are. Buff the conversations, then read them with --steps agent.',
    added.turn === 0 && 'No turns were added: only a conversation of two or more user turns is replayed.',
  ];
  return { items: all, added, notes: notes.filter((note) => note !== false) };
}
