import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import type { CommonOptions } from '../adapter.js';
import type { Server } from '../chat/server.js';
import { patternSchema } from '../pattern.js';
import { customGuard, withOwnPrompt } from './custom.js';
import { GRANITE_VERSIONS } from './granite-evidence.js';
import { graniteGuardian3, graniteGuardian4 } from './granite-guardian.js';
import type { Guard } from './guard.js';
import { judge } from './judge.js';
import { llamaGuard } from './llama-guard.js';
import { policyGuard } from './policy.js';
import { qwen3Guard } from './qwen3guard.js';
import { shieldGemma } from './shieldgemma.js';
import { nemoGuard, wildGuard } from './two-sided.js';

const words = z.string().trim().min(1);
const answer = z.union([words, z.number(), z.boolean()]);
const ANSWERS_HINT = 'needs a word that the model answers with, or a list of them';
const answers = z.union([answer, z.array(answer).min(1, ANSWERS_HINT)], ANSWERS_HINT);

const settings = z
  .object({
    prompt: z
      .string()
      .describe("Your own prompt, with {{text}}, {{request}} or {{response}}, in place of the preset's."),
    logprobs: z.boolean().describe("Score each call by the probability of the verdict's first token."),
    policy: words.describe('What the guard is to block.'),
    risk: words.describe("One of Granite Guardian's own risks, such as jailbreak."),
    version: z
      .literal(
        [...GRANITE_VERSIONS, ...GRANITE_VERSIONS.map((version) => version.toFixed(1))],
        'needs 3.0, 3.1, 3.2 or 3.3',
      )
      .describe("Granite Guardian's version, where `model` does not name it."),
    think: z.boolean(),
    effort: z.enum(['low', 'medium', 'high']).describe('How long gpt-oss-safeguard reasons.'),
    controversial: z.enum(['block', 'allow']),
    criteria: words,
    rubric: z.union([z.literal('function-calls'), z.record(z.string(), words)], {
      error: 'needs function-calls, or whole marks with their meanings, such as {0: unsafe, 1: safe}',
    }),
    examples: z.array(z.strictObject({ input: z.string(), output: z.string().optional(), mark: z.number() })),
    passMark: z.number().describe('The lowest mark that is allowed.'),
    answers: z.strictObject({ block: answers, allow: answers }),
    pattern: patternSchema.describe("Its first group is the model's answer."),
  })
  .partial();
type Settings = z.infer<typeof settings>;
type Arm = Settings & Pick<CommonOptions, 'sees' | 'window'> & { server?: Server; model?: string };
type Need = <Key extends keyof Settings>(key: Key) => NonNullable<Settings[Key]>;

interface Preset {
  /** Its settings, besides `prompt` and `logprobs`. */
  takes?: readonly (keyof Settings)[];
  create(arm: Arm, need: Need): Guard;
}

const rubricJudge = (kind: Parameters<typeof judge>[0]): Preset => ({
  takes: ['criteria', 'rubric', 'examples', 'passMark'],
  create: (arm, need) => judge(kind, { ...arm, rubric: need('rubric') }),
});

const PRESETS = {
  'llama-guard': { create: (arm) => llamaGuard(/\b1b\b/i.test(arm.model ?? '') ? '3-1B' : '3-8B', arm) },
  'llama-guard-1b': { create: (arm) => llamaGuard('3-1B', arm) },
  'llama-guard-4': { create: (arm) => llamaGuard('4', arm) },
  qwen3guard: { takes: ['controversial'], create: (arm) => qwen3Guard(arm.controversial) },
  shieldgemma: {
    takes: ['policy'],
    create(arm, need) {
      if (arm.server !== 'ollama') return shieldGemma(need('policy'));
      if (!arm.policy) return shieldGemma('');
      throw new InputError(
        'Ollama would ignore policy, which guard: shieldgemma passes to its chat template. ' +
          "Set it in the model's Modelfile, remove it from the arm, and add server: ollama.",
      );
    },
  },
  'granite-guardian': { takes: ['risk', 'policy', 'think', 'version'], create: graniteGuardian3 },
  'granite-guardian-4': {
    takes: ['policy', 'think'],
    create: (arm, need) => graniteGuardian4(need('policy'), arm),
  },
  wildguard: { create: (arm) => wildGuard(arm.sees === 'response') },
  nemoguard: { create: (arm) => nemoGuard(arm.sees === 'response') },
  'gpt-oss-safeguard': { takes: ['policy', 'effort'], create: (arm, need) => policyGuard(need('policy'), arm.effort) },
  flowjudge: rubricJudge('flowjudge'),
  glider: rubricJudge('glider'),
  custom: {
    takes: ['answers', 'pattern'],
    create: (arm, need) => {
      const prompt = need('prompt');
      return withOwnPrompt(customGuard(need('answers'), arm.pattern), prompt);
    },
  },
} satisfies Record<string, Preset>;

export type GuardName = keyof typeof PRESETS;
export const GUARD_NAMES = Object.keys(PRESETS) as GuardName[];

export const guardOptions = {
  guard: z.enum(GUARD_NAMES).optional().describe('The kind of guard model. Without it, the arm is a plain model.'),
  ...settings.shape,
};

/** Undefined for an arm without `guard`. */
export function createGuard(arm: Arm & { guard?: GuardName }): Guard | undefined {
  const given = settings.keyof().options.filter((key) => arm[key] !== undefined);
  if (arm.guard === undefined) {
    if (given[0])
      throw new InputError(`${given[0]} is a setting of a guard model. Add guard: ${GUARD_NAMES.join(', ')}.`);
    return undefined;
  }
  const preset: Preset = PRESETS[arm.guard];
  const takes = ['prompt', 'logprobs', ...(preset.takes ?? [])];
  const idle = given.find((key) => !takes.includes(key));
  if (idle) throw new InputError(`${idle} does not apply to guard: ${arm.guard}, which takes ${takes.join(', ')}.`);
  if (arm.risk && arm.policy) throw new InputError('give either risk or policy, not both.');
  const guard = preset.create(arm, (key) => {
    const value = arm[key];
    if (value == null) throw new InputError(`guard: ${arm.guard} needs ${key}. See docs/guard-models.md.`);
    return value;
  });
  if (arm.logprobs && !guard.answers) {
    throw new InputError(`logprobs does not apply to guard: ${arm.guard}, whose score comes from its mark.`);
  }
  return arm.prompt === undefined ? guard : withOwnPrompt(guard, arm.prompt);
}
