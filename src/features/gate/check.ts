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
  reason: string | null;
  /** Rounds of the same size, or distinct items of the label that the rate is about. */
  moreRounds: number | null;
  moreItems: number | null;
  /** Whether it only lacks evidence. A figure that is missing, censored or growing does not, and cannot be waived. */
  waivable: boolean;
}

/** One rule on one cell. */
export interface Check extends Shortfall {
  rule: string;
  kind: Rule['kind'];
  metric: Rule['metric'];
  cell: string;
  arm: string;
  workload: string;
  rate: number;
  family: string | null;
  decision: Decision;
  /** In `unit`. For a regression, the cell's figure minus the reference's, and how much is tolerated. */
  estimate: Estimate | PercentileEstimate | null;
  bound: Bound | null;
  limit: number | null;
  unit: 'ms' | 'fraction' | null;
  reference: { cell: string; valueMs: number | null; share?: number | null } | null;
  /** For TPR and FPR against a reference: the items whose verdict changed, by id, or else by place, as `#17`. */
  flipped?: { nowWrong: string[]; nowRight: string[] };
  /** For `expect`: what was seen. */
  behaviour: string | null;
}

/** A cell in a rule's scope that cannot have the figure, by the way the run was set up. */
export interface Skipped {
  rule: string;
  cell: string;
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
