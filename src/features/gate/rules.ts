import { InputError } from '../../base/errors.js';
import { toFraction, toMs } from '../../base/units.js';
import { boundOf, type LatencyMetric } from '../../scenario/metrics.js';
import type { Rule } from './check.js';
import type { GateExtension } from './extension.js';
import { type GateSpec, metricUnits, parseTolerance, type Scope } from './keys.js';
import { type Limit, limitChecks } from './limits.js';
import { type Regression, regressionCheck } from './regression.js';

export interface Gate extends Pick<GateSpec, 'against' | 'againstArm' | 'inconclusive' | 'redo'> {
  rules: Rule[];
}

const DEFAULT_TOLERANCE = '10%';

function limitRules({ max, min, rules = [] }: GateSpec, within: Scope, extensions: readonly GateExtension[]): Rule[] {
  const units = metricUnits(extensions);
  const extras: Partial<GateExtension['metrics']> = Object.assign({}, ...extensions.map(({ metrics }) => metrics));
  return [{ max, min }, ...rules].flatMap(({ max, min, ...scope }) =>
    Object.entries({ ...max, ...min }).flatMap(([metric, typed]): Rule | [] => {
      if (typed === undefined) return [];
      const extra = extras[metric];
      if ('family' in scope && extra) throw new InputError(`${metric} is not known by family.`);
      const unit = units[metric] ?? 'fraction';
      const limit: Limit = {
        kind: 'limit',
        metric,
        unit,
        limit: unit === 'ms' ? toMs(String(typed)) : toFraction(typed),
        text: `${metric} ${boundOf(metric) === 'max' ? '≤' : '≥'} ${typed}`,
        scope: { ...within, ...scope },
        cells: extra?.cells ?? 'healthy',
      };
      return {
        ...limit,
        check: (cell, { familyTimes }) => (extra ? [extra.check(limit, cell)] : limitChecks(limit, cell, familyTimes)),
      };
    }),
  );
}

/** The scenario's block with the flags over it. A flag replaces the rule with its metric and scope; the rest stand. */
export function gateOf(block: GateSpec, flags: GateSpec = {}, extensions: readonly GateExtension[] = []): Gate {
  const { arm, workload, tolerance, on, inconclusive, redo } = { ...block, ...flags };
  const { against, againstArm } = (flags.against ?? flags.againstArm) === undefined ? block : flags;
  const within: Scope = { ...(arm && { arm }), ...(workload && { workload }) };
  const hasReference = (against ?? againstArm) !== undefined;
  if (!hasReference && (tolerance ?? on) !== undefined) {
    throw new InputError('a tolerance needs something to be held against: add --against RUN or --against-arm NAME.');
  }

  const rulesIn = (spec: GateSpec): Rule[] => [
    ...limitRules(spec, within, extensions),
    ...extensions.flatMap((extension) => extension.rules?.(spec, within) ?? []),
  ];
  const keyOf = ({ metric, scope }: Rule): string => JSON.stringify([metric, Object.entries(scope).sort()]);
  const replaced = new Set(rulesIn(flags).map(keyOf));
  const regressions = [...new Set<LatencyMetric>(hasReference ? (on ?? ['p50']) : [])].map((metric): Rule => {
    const text = `${metric} within ${tolerance ?? DEFAULT_TOLERANCE} of ${againstArm ?? 'the stored run'}`;
    const rule: Regression = {
      kind: 'regression',
      metric,
      tolerance: parseTolerance(tolerance ?? DEFAULT_TOLERANCE),
      text,
      scope: within,
      cells: 'healthy',
    };
    return {
      ...rule,
      check: (cell, { run, stored }) => [
        regressionCheck(rule, cell, run, { run: stored ?? run, isStored: stored !== undefined, arm: againstArm }),
      ],
    };
  });
  const rules = [...rulesIn(block).filter((rule) => !replaced.has(keyOf(rule))), ...rulesIn(flags), ...regressions];
  if (rules.length === 0) {
    throw new InputError(
      'the gate has no rule. Give one, such as --max p99=50ms or --against RUN, or add a gate block to the scenario.',
    );
  }
  return { rules, against, againstArm, inconclusive, redo };
}
