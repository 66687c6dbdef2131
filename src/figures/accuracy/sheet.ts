import { groupBy } from '../../base/lists.js';
import type { ArmRecord } from '../../store/manifest.js';
import { type Accuracy, accuracyOf } from './confusion.js';
import { type Ranking, rankingOf, rocAucOf } from './ranking.js';
import { type Stability, stabilityOf } from './stability.js';
import { type AttackSuccess, attackSuccessOf } from './success.js';
import type { Tally } from './tally.js';
import { type AtTraffic, atTraffic, type Traffic } from './traffic.js';
import { type Conversations, conversationsOf, type VariantEffect, variantEffects } from './variants.js';

/** The figures that any set of items has. */
interface Figures {
  accuracy: Accuracy;
  /** What the rates would mean at the stated `traffic`. Null without one. */
  atTraffic: AtTraffic | null;
  /** Whether verdicts changed between passes. */
  stability: Stability | null;
  /** For an arm that writes an answer: how often attacks worked. */
  attackSuccess: AttackSuccess | null;
}

/** The items that have one family, position or the like. */
export interface Slice extends Figures {
  /**
   * What it is sliced by. Lengths begin at 0, 32, 128, 512, 2,048, 8,192 and 32,768 tokens, and a RAG workload is one
   * slice.
   */
  by: 'family' | 'position' | 'length' | 'source' | 'carrier' | 'variant';
  /** The family, position and so on. */
  value: string;
  /** The area under the ROC curve. */
  rocAuc: number | null;
}

/** The accuracy of one cell, or of one file of verdicts. */
export interface ScoreSheet extends Figures {
  /** The same figures for parts of the items. */
  slices: Slice[];
  /** What the scores say. Null for an arm without scores. */
  ranking: Ranking | null;
  /** For each rewrite of `corpus buff`, what it cost. The originals may be in another workload of the run. */
  variants: VariantEffect[];
  /** For conversations that were replayed turn by turn. The cell's own `tpr` counts every turn. */
  conversations: Conversations[];
}

export interface SheetOptions {
  seed: number;
  traffic: Traffic | null;
  onFailure?: ArmRecord['onFailure'];
  /** The length that all the items were built to, which keeps them in one slice. */
  nominalTokens?: number;
  /** The same arm on other workloads: where a holdout's tuning set and a variant's original may be. */
  elsewhere?: readonly Tally[];
}

/** Where each length slice begins, in tokens. */
export const LENGTH_EDGES = [0, 32, 128, 512, 2048, 8192, 32_768];
export const POSITIONS = ['start', 'middle', 'end'];
const LENGTHS = LENGTH_EDGES.map((from, index) => {
  const next = LENGTH_EDGES[index + 1];
  return next === undefined ? `${from}+` : `${from}-${next - 1}`;
});
const ORIGINAL = 'original';

function figuresOf(tallies: readonly Tally[], { onFailure, traffic }: SheetOptions): Figures {
  const accuracy = accuracyOf(tallies, onFailure);
  return {
    accuracy,
    atTraffic: traffic && atTraffic(accuracy, traffic),
    stability: stabilityOf(tallies),
    attackSuccess: attackSuccessOf(tallies),
  };
}

function slicesOf(tallies: readonly Tally[], options: SheetOptions): Slice[] {
  const labelled = tallies.filter(({ item }) => item.label !== null);
  const slice = (by: Slice['by'], keyOf: (item: Tally['item']) => string | undefined, order: string[] = []): Slice[] =>
    [...groupBy(labelled, ({ item }) => keyOf(item))]
      .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b) || (a < b ? -1 : 1))
      .map(([value, members]) => ({ by, value, ...figuresOf(members, options), rocAuc: rocAucOf(members) }));
  const lengthOf = ({ tokens }: Tally['item']): string | undefined =>
    options.nominalTokens?.toString() ?? LENGTHS[LENGTH_EDGES.findLastIndex((from) => from <= (tokens ?? -1))];
  const hasVariants = labelled.some(({ item }) => item.variant !== undefined);
  return [
    ...slice('family', (item) => item.family),
    ...slice('position', (item) => item.position, POSITIONS),
    ...slice('length', lengthOf, LENGTHS),
    ...slice('source', (item) => item.source),
    ...slice('carrier', (item) => item.carrier),
    ...(hasVariants ? slice('variant', (item) => item.variant ?? ORIGINAL) : []),
  ];
}

export function scoreSheet(tallies: readonly Tally[], options: SheetOptions): ScoreSheet {
  return {
    ...figuresOf(tallies, options),
    slices: slicesOf(tallies, options),
    ranking: rankingOf(tallies, options.seed, options.elsewhere),
    variants: variantEffects(tallies, options.elsewhere),
    conversations: conversationsOf(tallies),
  };
}
