import type { Decision } from '../../figures/decide.js';
import type { CellDigest, Digest } from '../../figures/stored/digest.js';
import type { StoredRun } from '../../figures/stored/read.js';
import type { Bound } from '../../scenario/metrics.js';
import type { Estimate, PercentileEstimate } from '../../stats/estimate.js';
import type { FamilyTimes } from './families.js';
import type { Scope } from './keys.js';

/** What a rule is about. */
export interface RuleHead {
  kind: 'limit' | 'regression' | 'expect';
  metric: string;
  /** The rule in a few words, for reports. */
  text: string;
  scope: Scope;
  /** The cells that it is held against, unless its scope names a fault. */
  cells: 'healthy' | 'broken';
  /** Nobody asked for it by name, so it can fail, but needs no evidence to pass and need match no cell. */
  unnamed?: boolean;
}

export interface Rule extends RuleHead {
  check(cell: CellDigest, evidence: Evidence): CheckOrSkip[];
  /** Checks of the cells that the run should have, and lacks. */
  missing?(evidence: Evidence): Check[];
}

export interface Evidence {
  run: Digest;
  /** The run that `gate.against` names. */
  stored?: Digest;
  familyTimes?: FamilyTimes;
  /** A workload's items, where the run's folder is at hand. */
  itemsOf?: StoredRun['itemsOf'];
}

/** What would settle an inconclusive check, were its estimate to stay where it is. */
export interface Shortfall {
  /** Why it is inconclusive. */
  reason: string | null;
  /** About how many more rounds of the same size would settle it, if its estimate stayed where it is. */
  moreRounds: number | null;
  /** The same in distinct items, of the label that the rate is about. */
  moreItems: number | null;
  /** Whether it only lacks evidence. A figure that is missing, censored or growing does not, and cannot be waived. */
  waivable: boolean;
}

/** One rule on one cell. */
export interface Check extends Shortfall {
  /** The rule, in words. */
  rule: string;
  /** A limit, a regression against a reference, or an expected behaviour. */
  kind: Rule['kind'];
  /** The [metric](scenario.md#metrics) that it holds. */
  metric: Rule['metric'];
  cell: string;
  arm: string;
  workload: string;
  rate: number;
  /** The family of items that it is narrowed to, if any. */
  family: string | null;
  /**
   * It passes when the whole interval is within the limit. It fails when the whole interval is beyond it, or a censored
   * percentile already is.
   */
  decision: Decision;
  /** The figure, in `unit`. For a regression, the cell's figure minus the reference's. */
  estimate: Estimate | PercentileEstimate | null;
  /** Whether the limit is an upper or a lower one. */
  bound: Bound | null;
  /** In `unit`. For a regression, how much is tolerated. */
  limit: number | null;
  /** Of `estimate` and `limit`. */
  unit: 'ms' | 'fraction' | null;
  /** For a regression: the `cell` that it is held against, with its time as `valueMs` or its rate as `share`. */
  reference: { cell: string; valueMs: number | null; share?: number | null } | null;
  /** For TPR and FPR against a reference: the items that are `nowWrong` and `nowRight`, by id or by place, as `#17`. */
  flipped?: { nowWrong: string[]; nowRight: string[] };
  /** For `expect`: what was seen. */
  behaviour: string | null;
}

/** A cell in a rule's scope that cannot have the figure, by the way the run was set up. */
export interface Skipped {
  /** The rule, in words. */
  rule: string;
  cell: string;
  /** Why, such as that a baseline adds no latency. */
  reason: string;
}

export type CheckOrSkip = Check | Skipped;
export const isCheck = (result: CheckOrSkip): result is Check => 'decision' in result;

export const skip = (rule: RuleHead, cell: CellDigest, reason: string): Skipped => ({
  rule: rule.text,
  cell: cell.id,
  reason,
});

export function newCheck(rule: RuleHead, cell: CellDigest, found: Partial<Check> & Pick<Check, 'decision'>): Check {
  const { arm, workload, rate } = cell;
  const subject = { rule: rule.text, kind: rule.kind, metric: rule.metric, cell: cell.id, arm, workload, rate };
  const figures = { family: null, estimate: null, bound: null, limit: null, unit: null, reference: null };
  const shortfall = { reason: null, moreRounds: null, moreItems: null, waivable: false };
  return { ...subject, ...figures, behaviour: null, ...shortfall, ...found };
}
