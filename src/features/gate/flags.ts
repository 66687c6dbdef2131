import type { InferredOptionTypes } from 'yargs';
import { InputError } from '../../base/errors.js';
import { flagName } from '../../base/words.js';
import { numberFlag, textFlag, wordFlag } from '../../command/flags.js';
import type { Bound } from '../../scenario/metrics.js';
import type { GateExtension } from './extension.js';
import { DEFAULT_REDOS, type GateSpec, gateSchema, type LimitRule, limitRuleSchema, scopeSchema } from './keys.js';
import { checkedSpec } from './spec.js';

export const repeatedFlag = (describe: string): ReturnType<typeof textFlag> & { array: true } => ({
  ...textFlag(`${describe}; repeatable`),
  array: true,
});

export const ruleFlags = {
  max: repeatedFlag('An upper limit, such as p99=50ms or fpr=2%,workload=rag'),
  min: repeatedFlag('A lower limit, such as tpr=90%,family=direct or tpr@1%fpr=80%'),
  against: textFlag('A stored run or baseline file that the run must not be worse than'),
  'against-arm': textFlag('An arm that the others must not be worse than'),
  tolerance: textFlag('How much slower is fine: 10% by default; with 10%,2ms, the larger'),
  'accuracy-tolerance': textFlag('By how many points TPR, FPR and errors may be worse: 2% by default'),
  on: textFlag('The metrics to hold to the tolerance, such as p99,tpr; p50 by default'),
  arm: textFlag('Apply the rules that name no arm to this one only'),
  workload: textFlag('Apply the rules that name no workload to this one only'),
  inconclusive: wordFlag('With too little evidence, exit as pass or fail instead of with 4', ['pass', 'fail']),
} as const;

export type RuleFlags = Partial<InferredOptionTypes<typeof ruleFlags>> & { redo?: number };

/** The pairs of `a=1,b=2`. A comma starts a new pair only before a key, so a value may hold one. */
export function pairsOf(text: string, flag: string, example: string): [string, string][] {
  return text.split(/,(?=[^,=]*=)/).map((pair) => {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair)?.map((part) => part.trim()) ?? [];
    if (key && value) return [key, value];
    throw new InputError(`--${flag} needs a name and a value, as in --${flag} ${example}; got "${text}".`);
  });
}

export function distinctPairs(pairs: readonly [string, string][], flag: string): Record<string, string> {
  const twice = pairs.find(([key], index) => pairs.findIndex(([other]) => other === key) < index);
  if (twice) throw new InputError(`--${flag} names ${twice[0]} twice; keep one.`);
  return Object.fromEntries(pairs);
}

function limitRule(bound: Bound, text: string, extensions: readonly GateExtension[]): LimitRule {
  const pairs = pairsOf(text, bound, bound === 'max' ? 'p99=50ms' : 'tpr=90%');
  const part = (ofScope: boolean): Record<string, string> =>
    distinctPairs(
      pairs.filter(([key]) => Object.hasOwn(scopeSchema.shape, key) === ofScope),
      bound,
    );
  return checkedSpec(limitRuleSchema(extensions), { ...part(true), [bound]: part(false) }, () => `--${bound} ${text}`);
}

/** The flags as a scenario's gate block would have them. */
export function specOf(flags: RuleFlags, extensions: readonly GateExtension[]): GateSpec {
  const { max = [], min = [], against, tolerance, on, arm, workload, inconclusive, redo } = flags;
  const rules = [
    ...max.map((text) => limitRule('max', text, extensions)),
    ...min.map((text) => limitRule('min', text, extensions)),
  ];

  const given = Object.entries({
    ...{ against, againstArm: flags['against-arm'], tolerance, on, arm, workload, inconclusive, redo },
    accuracyTolerance: flags['accuracy-tolerance'],
    rules: rules.length > 0 ? rules : undefined,
    ...Object.assign({}, ...extensions.map((extension) => extension.specOf?.(flags))),
  }).filter(([, value]) => value !== undefined);
  return checkedSpec(gateSchema(extensions), Object.fromEntries(given), (key) => `--${flagName(key)}`);
}

export const runGateFlags = {
  gate: { type: 'boolean', describe: "Hold the run to the scenario's gate block; any other gate flag implies it" },
  ...ruleFlags,
  'until-decided': {
    type: 'boolean',
    describe: 'With --max-time: run for as long as the evidence needs, and no longer',
  },
  redo: numberFlag('redo', `How many rounds may run again after this machine stalled; ${DEFAULT_REDOS} by default`),
} as const;
