import { InputError } from '../../base/errors.js';
import { setting } from '../../base/format.js';
import { toFraction, toMs } from '../../base/units.js';
import { boundOf, isLatencyMetric } from '../../scenario/metrics.js';
import { atFprChecks } from './at-fpr.js';
import type { Evidence, Rule } from './check.js';
import { comparedShares, type GateExtension } from './extension.js';
import { AT_FPR, COMPARED_RATES, type GateSpec, metricUnits, parsePoints, parseTolerance, type Scope } from './keys.js';
import { type Limit, limitChecks } from './limits.js';
import { type RateRegression, rateRegressionCheck } from './rate-regression.js';
import { droppedChecks, type Reference } from './reference.js';
import { type Regression, regressionCheck } from './regression.js';

export interface Gate extends Pick<GateSpec, 'against' | 'againstArm' | 'inconclusive' | 'redo'> {
  rules: Rule[];
}

const DEFAULT_TOLERANCE = '10%';
const DEFAULT_ACCURACY_TOLERANCE = '2%';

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
      const targetFpr = AT_FPR[metric];
      if (targetFpr !== undefined) return { ...limit, check: (cell) => atFprChecks(limit, targetFpr, cell) };
      return {
        ...limit,
        check: (cell, evidence) => (extra ? [extra.check(limit, cell)] : limitChecks(limit, cell, evidence)),
      };
    }),
  );
}

function regressionRules(spec: GateSpec, scope: Scope, extensions: readonly GateExtension[]): Rule[] {
  const { against, againstArm, on, tolerance = DEFAULT_TOLERANCE, accuracyTolerance } = spec;
  const referenceIn = ({ run, stored }: Evidence): Reference => ({
    run: stored ?? run,
    isStored: stored !== undefined,
    arm: againstArm,
  });
  const head = { kind: 'regression', scope, cells: 'healthy' } as const;
  const of = againstArm ?? 'the stored run';
  const named = on ?? ['p50'];
  const extras = comparedShares(extensions);
  const unnamed = on === undefined || accuracyTolerance !== undefined ? [...COMPARED_RATES, ...extras.keys()] : [];
  const rules = [...new Set([...named, ...unnamed])].map((metric): Rule => {
    if (isLatencyMetric(metric)) {
      const text = `${metric} within ${tolerance} of ${of}`;
      const rule: Regression = { ...head, metric, text, tolerance: parseTolerance(tolerance) };
      return { ...rule, check: (cell, evidence) => [regressionCheck(rule, cell, evidence.run, referenceIn(evidence))] };
    }
    const share = parsePoints(accuracyTolerance ?? DEFAULT_ACCURACY_TOLERANCE);
    const text = `${metric} within ${setting(100 * share)} ${share === 0.01 ? 'point' : 'points'} of ${of}`;
    const rule: RateRegression = {
      ...head,
      metric,
      text,
      tolerance: share,
      unnamed: !named.includes(metric),
      extra: extras.get(metric),
    };
    return { ...rule, check: (cell, evidence) => [rateRegressionCheck(rule, cell, evidence, referenceIn(evidence))] };
  });
  // One rule answers for the cells that were dropped, so that each is listed once.
  const [first] = rules;
  if (first && against !== undefined)
    first.missing = (evidence) => droppedChecks(first, evidence.run, referenceIn(evidence));
  return rules;
}

/** The scenario's block with the flags over it. A flag replaces the rule with its metric and scope; the rest stand. */
export function gateOf(block: GateSpec, flags: GateSpec = {}, extensions: readonly GateExtension[] = []): Gate {
  const { arm, workload, rate, tolerance, accuracyTolerance, on, inconclusive, redo } = { ...block, ...flags };
  const { against, againstArm } = (flags.against ?? flags.againstArm) === undefined ? block : flags;
  const within: Scope = { ...(arm && { arm }), ...(workload && { workload }), ...(rate && { rate }) };
  const hasReference = (against ?? againstArm) !== undefined;
  if (!hasReference && (tolerance ?? accuracyTolerance ?? on) !== undefined) {
    throw new InputError('a tolerance needs something to be held against: add --against RUN or --against-arm NAME.');
  }

  const rulesIn = (spec: GateSpec): Rule[] => [
    ...limitRules(spec, within, extensions),
    ...extensions.flatMap((extension) => extension.rules?.(spec, within) ?? []),
  ];
  const keyOf = ({ metric, scope }: Rule): string => JSON.stringify([metric, Object.entries(scope).sort()]);
  const replaced = new Set(rulesIn(flags).map(keyOf));
  const regressions = hasReference
    ? regressionRules({ ...block, ...flags, against, againstArm }, within, extensions)
    : [];
  const rules = [...rulesIn(block).filter((rule) => !replaced.has(keyOf(rule))), ...rulesIn(flags), ...regressions];
  if (rules.length === 0) {
    throw new InputError(
      'the gate has no rule. Give one, such as --max p99=50ms or --against RUN, or add a gate block to the scenario.',
    );
  }
  return { rules, against, againstArm, inconclusive, redo };
}
