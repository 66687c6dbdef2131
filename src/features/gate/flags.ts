import { resolve } from 'node:path';
import type { InferredOptionTypes } from 'yargs';
import type { z } from 'zod';
import { InputError } from '../../base/errors.js';
import { numberFlag, textFlag } from '../../command/flags.js';
import { plainWords, problemsOf } from '../../scenario/problems.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { type GateSpec, gateSchema, limitRuleSchema, scopeSchema } from './keys.js';

const repeatable = (describe: string): ReturnType<typeof textFlag> & { array: true } => ({
  ...textFlag(`${describe}; repeatable`),
  array: true,
});

export const ruleFlags = {
  max: repeatable('A limit such as p99=50ms, or fpr=2%,workload=rag'),
  min: repeatable('A limit such as tpr=90%, or tpr=95%,family=direct'),
  against: textFlag('A stored run or baseline file that it must not be slower than'),
  'against-arm': textFlag('An arm that the others must not be slower than'),
  tolerance: textFlag('How much slower is fine: 10% by default; with 10%,2ms, the larger'),
  on: textFlag('The percentiles that the tolerance is on: p50 by default, or such as p50,p99'),
  arm: textFlag('The arm of every rule that names none'),
  workload: textFlag('The workload of every rule that names none'),
  inconclusive: textFlag('Exit as pass or fail, not with 4, when there is too little evidence'),
} as const;
export const expectFlag = { expect: repeatable('The behaviour under a fault, such as hang=closed') } as const;

export type RuleFlags = Partial<InferredOptionTypes<typeof ruleFlags & typeof expectFlag>> & { redo?: number };

function parsed<Value>(schema: z.ZodType<Value>, given: unknown, where: (key: string) => string): Value {
  const { data, error } = schema.safeParse(given, { error: plainWords });
  if (!error) return data;
  const lines = problemsOf(error.issues).map(({ path, message }) => {
    const key = path.findLast((part) => typeof part === 'string');
    return `${where(key ?? '')}: ${message}`;
  });
  throw new InputError(lines.join('\n'));
}

/** The pairs of `a=1,b=2`. A comma starts a new pair only before a key, so a value may hold one. */
function pairsOf(text: string, flag: string, example: string): [string, string][] {
  return text.split(/,(?=[^,=]*=)/).map((pair) => {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair)?.map((part) => part.trim()) ?? [];
    if (key && value) return [key, value];
    throw new InputError(`--${flag} needs a name and a value, as in --${flag} ${example}; got "${text}".`);
  });
}

function distinct(pairs: readonly [string, string][], flag: string): Record<string, string> {
  const twice = pairs.find(([key], index) => pairs.findIndex(([other]) => other === key) < index);
  if (twice) throw new InputError(`--${flag} names ${twice[0]} twice; keep one.`);
  return Object.fromEntries(pairs);
}

function limitRule(bound: 'max' | 'min', text: string): z.output<typeof limitRuleSchema> {
  const pairs = pairsOf(text, bound, bound === 'max' ? 'p99=50ms' : 'tpr=90%');
  const part = (ofScope: boolean): Record<string, string> =>
    distinct(
      pairs.filter(([key]) => Object.hasOwn(scopeSchema.shape, key) === ofScope),
      bound,
    );
  return parsed(limitRuleSchema, { ...part(true), [bound]: part(false) }, () => `--${bound} ${text}`);
}

/** The flags as a scenario's gate block would have them. */
export function specOf(flags: RuleFlags): GateSpec {
  const { max = [], min = [], expect = [], against, tolerance, on, arm, workload, inconclusive, redo } = flags;
  const rules = [...max.map((text) => limitRule('max', text)), ...min.map((text) => limitRule('min', text))];
  const expected = expect.flatMap((text) => pairsOf(text, 'expect', 'hang=closed'));
  const given = Object.entries({
    ...{ against, againstArm: flags['against-arm'], tolerance, on, arm, workload, inconclusive, redo },
    rules: rules.length > 0 ? rules : undefined,
    expect: expected.length > 0 ? distinct(expected, 'expect') : undefined,
  }).filter(([, value]) => value !== undefined);
  return parsed(gateSchema, Object.fromEntries(given), (key) => `--${key.replace('Arm', '-arm')}`);
}

export function blockOf({ scenario: { gate = {} }, baseDir }: LoadedScenario): GateSpec {
  return gate.against === undefined ? gate : { ...gate, against: resolve(baseDir, gate.against) };
}

/** The block that a run recorded. It keeps `${NAME}` unexpanded, and does not know where its scenario lay. */
export function recordedBlock(scenario: Record<string, unknown>): GateSpec {
  const block = scenario.gate ?? {};
  if (/\$\{\w+\}/.test(JSON.stringify(block))) {
    throw new InputError("the run's gate block reads the environment; name its file with --scenario.");
  }
  return parsed(gateSchema, block, (key) => `the run's gate block, at ${key}`);
}

export const DEFAULT_REDOS = 3;

export const runGateFlags = {
  gate: { type: 'boolean', describe: "Hold the run to the scenario's gate block; any flag below implies it" },
  ...ruleFlags,
  redo: numberFlag('redo', `How many rounds may run again after this machine stalled; ${DEFAULT_REDOS} by default`),
} as const;

export const asksForGate = (flags: RuleFlags & { gate?: boolean }): boolean =>
  Boolean(flags.gate) || Object.keys(specOf(flags)).length > 0;
