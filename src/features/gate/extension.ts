import type { Options } from 'yargs';
import type * as z from 'zod';
import type { CellDigest, FeatureCellDigest } from '../../figures/stored/digest.js';
import type { Features } from '../../product/feature.js';
import type { Percentiles } from '../../stats/estimate.js';
import type { ItemRecord } from '../../store/manifest.js';
import type { CheckOrSkip, Rule } from './check.js';
import type { ItemShare } from './item-share.js';
import type { GateSpec, Scope } from './keys.js';
import type { Limit } from './limits.js';

/** A figure of another feature that `max` can limit. */
export interface ExtraMetric {
  unit: 'ms' | 'fraction';
  /** The cells that have it. */
  cells: Rule['cells'];
  check(rule: Limit, cell: CellDigest): CheckOrSkip;
  /** For a share of the items: a gate then holds it against a reference's as it does FPR, and `compare` gives it. */
  compared?: ComparedShare;
}

export interface ComparedShare {
  /** Such as `harm reached`. */
  label: string;
  /** What the side with more of it does, to follow its name. */
  worse: string;
  /** The cell's share, or why it has none. */
  of(cell: CellDigest): ItemShare | string;
}

/** What another feature adds to the gate, as the `gate` of its definition. */
export interface GateExtension {
  metrics: Record<string, ExtraMetric>;
  /** Its figures in the best run that a plan allows, with which the rules are tried before the load begins. */
  bestFigures?(
    cell: CellDigest,
    items: readonly ItemRecord[],
    instant: (calls: number) => Percentiles,
  ): FeatureCellDigest;
  /** Further keys of the gate block, and the rules that they make. */
  keys?: z.ZodRawShape;
  rules?(spec: GateSpec, within: Scope): Rule[];
  /** The flags of `gate` that stand for those keys. */
  flags?: Record<string, Options>;
  specOf?(flags: Record<string, unknown>): GateSpec;
}

declare module '../../product/feature.js' {
  interface Feature {
    gate?: GateExtension;
  }
}

/** By metric. */
export const comparedShares = (extensions: readonly GateExtension[]): Map<string, ComparedShare> =>
  new Map(
    extensions
      .flatMap(({ metrics }) => Object.entries(metrics))
      .flatMap(([metric, { compared }]) => (compared ? [[metric, compared]] : [])),
  );

export const gateExtensions = (features: Features): GateExtension[] => features.flatMap(({ gate }) => gate ?? []);
