import { isRecord } from '../../base/json.js';
import type { Digest } from '../../figures/stored/digest.js';
import { type Bound, boundOf } from '../../scenario/metrics.js';
import type { CellPlan } from '../../store/manifest.js';
import {
  type Gate,
  type GateExtension,
  type GateSpec,
  gateOf,
  isWithin,
  type Limit,
  type Rule,
  recordedBlock,
} from '../gate/index.js';

/** The limits that a run states for itself: its `slo`, or else those of its gate block. */
function recordedLimits(scenario: Digest['scenario'], extensions: readonly GateExtension[]): GateSpec {
  const limits = Object.entries(isRecord(scenario.slo) ? scenario.slo : {});
  const side = (bound: Bound): object => Object.fromEntries(limits.filter(([metric]) => boundOf(metric) === bound));
  const { max, min, rules } = recordedBlock(
    limits.length > 0 ? { gate: { max: side('max'), min: side('min') } } : scenario,
    extensions,
  );
  return { max, min, rules };
}

const hasLimits = ({ max, min, rules = [] }: GateSpec): boolean =>
  Object.keys({ ...max, ...min }).length + rules.length > 0;

/** The limits that were given, or else the run's own. Null when there are neither. */
export function budgetOf(
  given: GateSpec,
  scenario: Digest['scenario'],
  extensions: readonly GateExtension[],
): Gate | null {
  const spec = hasLimits(given) ? given : recordedLimits(scenario, extensions);
  return hasLimits(spec) ? gateOf(spec, {}, extensions) : null;
}

/** The tightest limit on the false alarms of a whole cell, if the budget has one. */
export function fprLimitOf({ rules }: Gate, plan: CellPlan): number | undefined {
  const limits = rules.flatMap((rule) => {
    const applies = isWithin(plan, rule.scope) && rule.scope.family === undefined;
    return applies && ['fpr', 'effectiveFpr'].includes(rule.metric) ? (rule as Rule & Limit).limit : [];
  });
  return limits.length > 0 ? Math.min(...limits) : undefined;
}
