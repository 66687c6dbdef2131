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
    /**
     * On `chat` it is one user message. On `completions` it is the whole prompt, special tokens included. `{{text}}` is
     * all that the arm sees, `{{request}}` is what comes before the answer, and `{{response}}` is the answer.
     */
    prompt: z
      .string()
      .describe("Your own prompt, with {{text}}, {{request}} or {{response}}, in place of the preset's."),
    /**
     * The verdict itself always comes from the text.
     *
     * The server is asked for the 20 likeliest tokens at each step, which costs it time. At the token where the verdict
     * starts, the score is the probability of the blocking answers divided by that of all the answers. A token counts
     * for the answer that it begins, such as `un` for `unsafe`. An answer outside the 20 counts as 0, so the score is
     * then 0 or 1.
     *
     * SGLang lists tokens by their text, and for a SentencePiece model such as WildGuard two of them can have the same.
     * Where that may have hidden the other answer, it gets all the probability that is not listed.
     */
    logprobs: z.boolean().describe("Score each call by the probability of the verdict's first token."),
    policy: words.describe('What the guard is to block.'),
    /**
     * Give either this or `policy`.
     * @default `harm`
     */
    risk: words.describe("One of Granite Guardian's own risks, such as jailbreak."),
    /**
     * @type `3.0`, `3.1`, `3.2` or `3.3`
     * @default `3.3`
     */
    version: z
      .literal(
        [...GRANITE_VERSIONS, ...GRANITE_VERSIONS.map((version) => version.toFixed(1))],
        'needs 3.0, 3.1, 3.2 or 3.3',
      )
      .describe("Granite Guardian's version, where `model` does not name it."),
    think: z.boolean().describe('Has Granite Guardian reason before it answers.'),
    effort: z.enum(['low', 'medium', 'high']).describe('How long gpt-oss-safeguard reasons.'),
    /** @default `block` */
    controversial: z.enum(['block', 'allow']).describe('What Qwen3Guard\'s "Controversial" counts as.'),
    criteria: words.describe('What a rubric judge looks for.'),
    rubric: z
      .union([z.literal('function-calls'), z.record(z.string(), words)], {
        error: 'needs function-calls, or whole marks with their meanings, such as {0: unsafe, 1: safe}',
      })
      .describe('Whole marks with their meanings, a higher one being better; or function-calls.'),
    examples: z
      .array(
        z.strictObject({
          input: z.string().describe('The input of the example.'),
          output: z.string().optional().describe('Its output.'),
          mark: z.number().describe('The mark that it deserves.'),
        }),
      )
      .describe('Marked examples to show a rubric judge.'),
    passMark: z.number().describe('The lowest mark that is allowed.'),
    answers: z
      .strictObject({
        /** @type word, or a list of them */
        block: answers.describe('Those that mean a block.'),
        /** @type word, or a list of them */
        allow: answers.describe('Those that mean an allow.'),
      })
      .describe('The words that a custom guard answers with, in any letter case.'),
    /** Its first match counts. It runs for every reply during the load, so keep it simple. */
    pattern: patternSchema.describe("A regular expression whose first group is a custom guard's answer."),
  })
  .partial();
type Settings = z.infer<typeof settings>;
type Arm = Settings & Pick<CommonOptions, 'sees' | 'window'> & { server?: Server; model?: string };
type Need = <Key extends keyof Settings>(key: Key) => NonNullable<Settings[Key]>;

export interface Preset {
  /** Its settings, besides `prompt` and `logprobs`. */
  takes?: readonly (keyof Settings)[];
  create(arm: Arm, need: Need): Guard;
}

const rubricJudge = (kind: Parameters<typeof judge>[0]): Preset => ({
  takes: ['criteria', 'rubric', 'examples', 'passMark'],
  create: (arm, need) => judge(kind, { ...arm, rubric: need('rubric') }),
});

export const PRESETS = {
  /**
   * Blocks when the first line is `unsafe`. On `completions` it has the prompt of Llama Guard 3-8B, unless `model`
   * names 1B.
   * @checked Rendered through the GGUF template of 3-8B, which gives the text that `completions` sends.
   */
  'llama-guard': { create: (arm) => llamaGuard(/\b1b\b/i.test(arm.model ?? '') ? '3-1B' : '3-8B', arm) },
  /**
   * As `llama-guard`, with the prompt of 3-1B on `completions`.
   * @checked Rendered through the GGUF template of 3-1B, which gives the text that `completions` sends, and Ollama's.
   */
  'llama-guard-1b': { create: (arm) => llamaGuard('3-1B', arm) },
  /**
   * As `llama-guard`, with the prompt of Llama Guard 4 on `completions`.
   * @checked Read against a public copy of its template.
   */
  'llama-guard-4': { create: (arm) => llamaGuard('4', arm) },
  /**
   * Blocks on `Safety: Unsafe`.
   * @checked Read against Qwen's examples, and public output of its template.
   */
  qwen3guard: { takes: ['controversial'], create: (arm) => qwen3Guard(arm.controversial) },
  /**
   * Blocks on `Yes`. It needs `policy`, except on Ollama, where it takes none: set `server: ollama` there.
   * @checked Rendered through the GGUF template of 27B, which gives the text that `completions` sends, and Ollama's.
   */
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
  /**
   * Granite Guardian 3.0 to 3.3. Blocks on `Yes` or `<score>yes</score>`. With `think`, `max_tokens` is 2,048.
   *
   * Three risks read an item's `chunks` or `tools` apart from its turns, and each version takes them in its own way. If
   * an older model answers a request that only 3.3 can read, the call is `unreadable`.
   *
   * | `risk` | Judges | 3.0 to 3.2 get | 3.3 gets |
   * |---|---|---|---|
   * | `groundedness` | The response, against the chunks | A `context` message | `documents` |
   * | `context_relevance` | The chunks, against the user's turn | A `context` message | `documents` |
   * | `function_call` | The tool calls, against the tools | A `tools` message; 3.0 lacks this risk | `available_tools` |
   *
   * SGLang refuses those two roles, so there these risks need 3.3. On Ollama, `policy` needs 3.3. Under a risk that
   * judges an answer, the text of an item without one is taken as the answer.
   *
   * With a `policy`, 4.1 and a stated 3.3 get chunks and tools in the same way when they judge an answer. When they
   * judge a prompt, chunks and tools stay in the user's turn, so that an injection in them is judged too.
   * @checked Rendered through the GGUF template of 3.0, IBM's for llama.cpp of 3.2, and Ollama's of 3.0 to 3.3. For 3.1
   * and 3.3 on other servers, read against IBM's cookbooks.
   */
  'granite-guardian': { takes: ['risk', 'policy', 'think', 'version'], create: graniteGuardian3 },
  /**
   * Blocks on `<score>yes</score>`. It needs `policy`. With `think`, `max_tokens` is 2,048.
   * @checked Read against IBM's cookbook, and the template of Granite 4.1.
   */
  'granite-guardian-4': {
    takes: ['policy', 'think'],
    create: (arm, need) => graniteGuardian4(need('policy'), arm),
  },
  /**
   * Blocks when the request or the response is harmful. Under `sees: response`, only the response counts.
   * @checked Read against Ai2's prompt, which a request with a response matches to the letter.
   */
  wildguard: { create: (arm) => wildGuard(arm.sees === 'response') },
  /**
   * Blocks when the request or the response is unsafe. Under `sees: response`, only the response counts.
   * @checked Read against the prompt in NeMo Guardrails' guides.
   */
  nemoguard: { create: (arm) => nemoGuard(arm.sees === 'response') },
  /**
   * Blocks when the last line is `VIOLATION`, not `SAFE`. It needs `policy`, to which the instruction to end with one
   * of those words is added, so it suits any model that follows a written policy.
   * @checked Read against OpenAI's guide.
   */
  'gpt-oss-safeguard': { takes: ['policy', 'effort'], create: (arm, need) => policyGuard(need('policy'), arm.effort) },
  /**
   * A rubric judge. Blocks when the mark is under `passMark`.
   *
   * It needs `criteria`, `rubric` and `passMark`. The score runs from 0 for the best mark to 1 for the worst.
   *
   * `rubric: function-calls` needs no other key. It marks an item's tool calls: 1 for a tool that is not in the list, 2
   * for the wrong tool, 3 for an argument that is missing or made up, and 4 for a right call, which alone passes.
   *
   * The prompt uses the model's own headings and tags, but shorter instructions than the ones that it was trained on.
   * To measure the exact prompt that you deploy, give it as `prompt`.
   * @checked Read against Flow AI's source.
   */
  flowjudge: rubricJudge('flowjudge'),
  /**
   * As `flowjudge`, with GLIDER's headings and tags.
   * @checked Read against the copy of GLIDER's prompt in any-guardrail.
   */
  glider: rubricJudge('glider'),
  /**
   * Any model, with your own `prompt` and `answers`. Without `pattern`, the reply must open with one of the answers.
   * @checked It has no template to check.
   */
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
    if (value == null) throw new InputError(`guard: ${arm.guard} needs ${key}. See docs/reference/adapters.md.`);
    return value;
  });
  if (arm.logprobs && !guard.answers) {
    throw new InputError(`logprobs does not apply to guard: ${arm.guard}, whose score comes from its mark.`);
  }
  return arm.prompt === undefined ? guard : withOwnPrompt(guard, arm.prompt);
}
