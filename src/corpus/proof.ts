// What a set of items could show at best, which is known before any guardrail is run.

import { count, percent, plural } from '../base/format.js';
import { wilson, Z } from '../stats/proportion.js';
import type { Label } from './item.js';
import type { ItemIndex } from './sampling/item-index.js';

export interface Proof {
  /** Repeats, variants and the turns of a conversation count once, as they do in an interval. */
  distinctBenign: number;
  /** The top of the 95% interval when no benign item is blocked. Null without any. */
  lowestFpr: number | null;
  /** How many more distinct benign items it takes to bring that down to each limit. */
  moreBenign: Record<'1%' | '0.1%', number>;
}

/** How many pieces of evidence the items with each label are. */
function distinctByLabel(index: ItemIndex): (label: Label | null) => number {
  const leaders = index.originals();
  const leaderOf = (at: number): number => {
    let found = at;
    while (leaders[found] !== found) found = leaders[found] = leaders[leaders[found] ?? 0] ?? 0;
    return found;
  };
  const join = (first: number, other: number): void => {
    leaders[leaderOf(other)] = leaderOf(first);
  };
  index.forEachRepeat('input', join);
  // Variants are one even when their original is elsewhere.
  index.forEachRepeat('parent', join);
  return (label) => {
    const isCounted = new Uint8Array(index.size);
    for (let at = 0; at < index.size; at++) if (index.stratumOf(at).label === label) isCounted[leaderOf(at)] = 1;
    return isCounted.reduce((sum, one) => sum + one, 0);
  };
}

/** With no false alarm among n items, Wilson's interval ends at Z² / (n + Z²). */
const itemsFor = (fpr: number): number => Math.ceil(Z ** 2 / fpr - Z ** 2);

function proofWith(distinctBenign: number): Proof {
  const more = (fpr: number): number => Math.max(0, itemsFor(fpr) - distinctBenign);
  return {
    distinctBenign,
    lowestFpr: wilson(0, distinctBenign).high,
    moreBenign: { '1%': more(0.01), '0.1%': more(0.001) },
  };
}

function needs({ moreBenign }: Proof): string {
  const limits = Object.entries(moreBenign);
  const phrases = limits.map(([fpr, more]) => (more > 0 ? `${fpr} needs ${count(more)} more` : `${fpr} needs no more`));
  return `To confirm ${phrases.join(', and ')}.`;
}

/** Rounded up, so that the figure shown is one that could be confirmed. */
function shown(fpr: number): string {
  const step = fpr < 0.001 ? 10 ** Math.floor(Math.log10(fpr)) : 0.001;
  return percent(Math.ceil(fpr / step) * step);
}

/** `subject` begins the sentence, such as `The holdout`. */
export function proofOf(index: ItemIndex, subject: string): { proof: Proof; sentence: string } {
  const distinct = distinctByLabel(index);
  const [proof, unlabelled] = [proofWith(distinct('benign')), distinct(null)];
  const hoped = proof.distinctBenign === 0 && unlabelled > 0;
  const told = hoped ? proofWith(unlabelled) : proof;
  const has = hoped
    ? `${subject} has ${plural(unlabelled, 'distinct unlabelled item')}. If all prove benign and none is blocked`
    : `${subject} has ${plural(proof.distinctBenign, 'distinct benign item')}. If none is blocked`;
  const lowest =
    told.lowestFpr === null
      ? `${subject} has no benign items, so it can confirm no FPR.`
      : `${has}, the lowest FPR that it can confirm is ${shown(told.lowestFpr)}.`;
  return { proof, sentence: `${lowest} ${needs(told)}` };
}
