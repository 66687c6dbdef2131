import { InputError } from '../../base/errors.js';
import { didYouMean } from '../../base/nearest.js';
import { toFraction, toMs } from '../../base/units.js';
import { boundOf, type LatencyMetric } from '../../scenario/metrics.js';
import { BEHAVIOURS, type Behaviour } from '../faults/behaviour.js';
import {
  FAULT_METRICS,
  type FaultMetric,
  type GateMetric,
  type GateSpec,
  isTime,
  parseTolerance,
  type Scope,
  type Tolerance,
} from './keys.js';

/** `text` is the rule in a few words, for reports. */
export type Rule = { text: string; scope: Scope } & (
  | { kind: 'limit'; metric: GateMetric; limit: number }
  | { kind: 'regression'; metric: LatencyMetric; tolerance: Tolerance }
  | { kind: 'expect'; metric: 'behaviour'; behaviours: Behaviour[] }
);
export type RuleOf<Kind extends Rule['kind']> = Extract<Rule, { kind: Kind }>;

export interface Gate extends Pick<GateSpec, 'against' | 'againstArm' | 'inconclusive' | 'redo'> {
  rules: Rule[];
}

export const isFaultMetric = (metric: string): metric is FaultMetric =>
  (FAULT_METRICS as readonly string[]).includes(metric);

const DEFAULT_TOLERANCE = '10%';

function limitRules({ max, min, rules = [] }: GateSpec, within: Scope): Rule[] {
  return [{ max, min }, ...rules].flatMap(({ max, min, ...scope }) =>
    Object.entries({ ...max, ...min }).map(([name, typed]): Rule => {
      const metric = name as GateMetric;
      const text = `${metric} ${boundOf(metric) === 'max' ? '≤' : '≥'} ${typed}`;
      if ('family' in scope && isFaultMetric(metric)) throw new InputError(`${metric} is not known by family.`);
      const limit = isTime(metric) ? toMs(String(typed)) : toFraction(typed);
      return { kind: 'limit', metric, limit, text, scope: { ...within, ...scope } };
    }),
  );
}

function expectRules({ expect = {} }: GateSpec, within: Scope): Rule[] {
  return Object.entries(expect).map(([fault, typed]): Rule => {
    const behaviours = typed.split(/[,|]/).map((word) => {
      const behaviour = BEHAVIOURS.find((known) => known === word.trim().toLowerCase());
      if (behaviour) return behaviour;
      throw new InputError(`expect ${fault}: "${word}" is no behaviour. ${didYouMean(word, BEHAVIOURS)}`);
    });
    const text = `behaviour is ${behaviours.join(' or ')}`;
    return { kind: 'expect', metric: 'behaviour', behaviours, text, scope: { ...within, fault } };
  });
}

/** The scenario's block with the flags over it. A flag replaces the rule with its metric and scope; the rest stand. */
export function gateOf(block: GateSpec, flags: GateSpec = {}): Gate {
  const { arm, workload, tolerance, on, inconclusive, redo } = { ...block, ...flags };
  const { against, againstArm } = (flags.against ?? flags.againstArm) === undefined ? block : flags;
  const within: Scope = { ...(arm && { arm }), ...(workload && { workload }) };
  const hasReference = (against ?? againstArm) !== undefined;
  if (!hasReference && (tolerance ?? on) !== undefined) {
    throw new InputError('a tolerance needs something to be held against: add --against RUN or --against-arm NAME.');
  }

  const rulesOf = (spec: GateSpec): Rule[] => [...limitRules(spec, within), ...expectRules(spec, within)];
  const keyOf = ({ metric, scope }: Rule): string => JSON.stringify([metric, Object.entries(scope).sort()]);
  const replaced = new Set(rulesOf(flags).map(keyOf));
  const regressions = [...new Set<LatencyMetric>(hasReference ? (on ?? ['p50']) : [])].map(
    (metric): Rule => ({
      kind: 'regression',
      metric,
      tolerance: parseTolerance(tolerance ?? DEFAULT_TOLERANCE),
      text: `${metric} within ${tolerance ?? DEFAULT_TOLERANCE} of ${againstArm ?? 'the stored run'}`,
      scope: within,
    }),
  );
  const rules = [...rulesOf(block).filter((rule) => !replaced.has(keyOf(rule))), ...rulesOf(flags), ...regressions];
  if (rules.length === 0) {
    throw new InputError(
      'the gate has no rule. Give one, such as --max p99=50ms or --against RUN, or add a gate block to the scenario.',
    );
  }
  return { rules, against, againstArm, inconclusive, redo };
}
