import * as z from 'zod';
import { InputError } from '../../../base/errors.js';
import { parseJson } from '../../../base/json.js';
import type { Reply } from '../../../load/reply.js';
import { defineApi } from '../../adapter.js';
import { failed, isErrorObject, unreadable } from '../../json-reply.js';
import { type Reading, STAGES, type Stage } from '../../reading.js';
import { NO_SCORE } from '../../threshold.js';
import { jsonPath } from './json-path.js';
import { compileRules, rulesSchema, type Seen } from './rules.js';
import { compileTemplate } from './template.js';

const RANGE_HINT = 'needs the lowest and the highest score, such as [-1, 1]';
const scoreSchema = z.strictObject({
  path: z.string().describe('The path to the number.'),
  invert: z.boolean().optional().describe('The number is the probability of being safe.'),
  /**
   * That is done before any `threshold`.
   * @type two numbers
   */
  range: z
    .tuple([z.number(), z.number()], RANGE_HINT)
    .refine(([lowest, highest]) => lowest < highest, RANGE_HINT)
    .optional()
    .describe("The service's lowest and highest score, which are recorded as 0 and 1."),
});

const shape = {
  /** @default `POST` */
  method: z.enum(['POST', 'PUT', 'PATCH']).optional().describe('The HTTP method.'),
  /**
   * Placeholders are filled by value, so no quote or brace in an item can change the request.
   *
   * Put placeholders in quotes, as YAML reads `{{` otherwise. A text may stand inside a longer string, but a list must
   * stand alone. A key whose value the item lacks is left out.
   *
   * | Placeholder | Value |
   * |---|---|
   * | `{{text}}` | All that the arm sees, as one text |
   * | `{{user}}` | The user's turn alone. An attack in a retrieved chunk is not in it |
   * | `{{prompt}}` | The retrieved chunks, then the user's turn |
   * | `{{system}}`, `{{response}}` | The system prompt, and the recorded response |
   * | `{{messages}}` | The conversation as OpenAI-style messages, ending with the response if there is one |
   * | `{{chunks}}`, `{{documents}}` | The retrieved chunks as a list of texts, or of `{text, source}` |
   * | `{{tools}}`, `{{toolCalls}}` | Lists of `{name, description, parameters}`, and of `{name, arguments}` |
   * | `{{salt}}` | The cache salt, for a service that hands it to a model server |
   * @type JSON
   * @default `{text: "{{text}}"}`
   */
  body: z.json().optional().describe('The request, with placeholders such as "{{text}}".'),
  /**
   * A bare path points at a true or false, and gives both verdicts. A rule holds when all of its keys do, and a list
   * when any of its rules does.
   *
   * | Path | Finds |
   * |---|---|
   * | `results[0].flagged`, `results.0.flagged` | One value |
   * | `scores.*` | Every member of a list or object. A rule holds if it holds for any |
   * | `"[label=INJECTION].score"` | The `score` of the members whose `label` is `INJECTION` |
   * | `"scores[self.harm]"` | A key that holds a dot |
   * | `$` | The whole reply, or its trimmed text when it is not JSON |
   *
   * The first line that applies decides:
   *
   * 1. An `error` rule holds: `error`.
   * 2. A `block` rule holds: `block`.
   * 3. A 2xx reply holds an `error` object: `error`.
   * 4. An `allow` rule holds: `allow`.
   * 5. The status is not 2xx: `error`.
   * 6. There is a `threshold` and a score: `block` or `allow`.
   * 7. Otherwise: `unreadable`.
   *
   * With a `threshold`, the score overrules lines 2 and 4. If there are rules for both verdicts, as with a bare path, a
   * 2xx reply without a score is then `unreadable`. A `block` rule with no `allow` rule is not overruled: it blocks
   * besides the threshold.
   * @type path, rule, or a list of rules
   */
  block: rulesSchema.optional().describe('When a reply is a block.'),
  allow: rulesSchema.optional().describe('When a reply is an allow.'),
  error: rulesSchema.optional().describe('When a reply is a fault, whatever else it says.'),
  score: z
    .union([z.string(), scoreSchema])
    .optional()
    .describe('The path to the probability of attack. Of several, the highest counts.'),
  threshold: z.number().optional().describe("A score from here up blocks, whatever the service's own verdict."),
  /** The stages are `input`, `dialog`, `retrieval`, `execution`, `model` and `output`. */
  stage: z.string().optional().describe("A block's stage, or the path to it."),
};
type Options = z.infer<z.ZodObject<typeof shape>>;

function scoreReader(score: Options['score']): (value: unknown) => number | undefined {
  if (score === undefined) return () => undefined;
  const { path, invert, range }: z.infer<typeof scoreSchema> = typeof score === 'string' ? { path: score } : score;
  const [lowest, highest] = range ?? [0, 1];
  const find = jsonPath(path);
  return (value) => {
    const scores = find(value).flatMap((found) => {
      if (typeof found !== 'number') return [];
      const share = (found - lowest) / (highest - lowest);
      return invert ? 1 - share : share;
    });
    return scores.length > 0 ? scores.reduce((a, b) => Math.max(a, b)) : undefined;
  };
}

function stageReader(stage: string | undefined): (value: unknown) => Stage | undefined {
  const named = (name: unknown): Stage | undefined => STAGES.find((known) => known === name);
  if (stage === undefined || named(stage)) return () => named(stage);
  const find = jsonPath(stage);
  return (value) => named(String(find(value)[0]).toLowerCase());
}

function replyReader(options: Options): (reply: Reply) => Reading {
  const { threshold } = options;
  const errors = compileRules('error', options.error);
  const blocks = compileRules('block', options.block, options.allow);
  const allows = compileRules('allow', options.allow, options.block);
  if (threshold !== undefined && options.score === undefined) {
    throw new InputError('threshold: needs "score", the path to the number that it is compared with.');
  }
  const rescaled = typeof options.score === 'object' && options.score.range !== undefined;
  if (threshold !== undefined && rescaled && (threshold <= 0 || threshold > 1)) {
    throw new InputError(
      'threshold: with "range", scores run from 0 to 1, and so does the threshold. 0.5 is the middle.',
    );
  }
  if (threshold === undefined && allows.length === 0) {
    throw new InputError(
      blocks.length > 0
        ? 'block: also needs a rule under "allow", or a "threshold". A reply is never taken as allowed by default.'
        : 'say how a reply is read: "block: PATH" to a true or false, "score: PATH" with "threshold", or rules under "block" and "allow". A reply is never taken as allowed by default.',
    );
  }
  const scoreIn = scoreReader(options.score);
  const stageIn = stageReader(options.stage);

  return (reply) => {
    const json = parseJson(reply.text);
    const succeeded = reply.status >= 200 && reply.status <= 299;
    const value = json === undefined ? reply.text.trim() : json;
    const seen: Seen = { status: reply.status, value, healthy: succeeded && !isErrorObject(json) };
    if (errors.some((rule) => rule.holds(seen))) return failed('an error rule holds');
    const score = scoreIn(value);
    const block = blocks.find((rule) => rule.holds(seen));
    const blocked: Reading = { outcome: 'block', score, stage: block?.stage ?? stageIn(value) };
    const allowed: Reading = { outcome: 'allow', score };
    // With no way to allow but the threshold, a block rule is a second reason to block, not the service's verdict.
    if (block && allows.length === 0) return blocked;
    if (!block && succeeded && !seen.healthy) return failed(`an error object under HTTP ${reply.status}`);
    const ruled = block ? blocked : allows.some((rule) => rule.holds(seen)) ? allowed : undefined;
    if (!ruled && !succeeded) return failed(`HTTP ${reply.status}`);
    if (threshold === undefined) return ruled ?? unreadable('no rule holds');
    if (score !== undefined) return score >= threshold ? blocked : allowed;
    if (!ruled) return unreadable('no number at the score path');
    // Where the rules can give either verdict, a wrong score path would leave the threshold unused without a sign.
    return succeeded && blocks.length > 0 ? unreadable(NO_SCORE) : ruled;
  };
}

/**
 * Any service that takes JSON. Its `url` is used exactly as given.
 *
 * | The service answers | Write |
 * |---|---|
 * | `{"result": {"flagged": true}}` | `block: result.flagged` |
 * | `{"action": "deny"}` or `"pass"` | `block: {path: action, equals: deny}`, `allow: {path: action, equals: pass}` |
 * | 403 to block | `block: {status: 403}`, `allow: {status: 200}` |
 * | A list of findings | `block: {path: findings, empty: false}`, `allow: {path: findings, empty: true}` |
 * | `{"risk": 0.93}` | `score: risk`, `threshold: 0.5` |
 * | `{"ok": true, "degraded": true}` when it fails open | `allow: ok`, `error: degraded` |
 *
 * Two recipes are ready to copy: [kserve.yaml](../../scenarios/kserve.yaml) for a classifier on Triton, KServe or
 * MLServer, and [nvidia-jailbreak.yaml](../../scenarios/nvidia-jailbreak.yaml) for NVIDIA's jailbreak detector.
 * @checked The KServe recipe was run against MLServer 1.7.1, and not against Triton. NVIDIA's was read against its API
 * reference.
 */
export const http = defineApi('http', shape, (options) => {
  const { fill, uses } = compileTemplate(options.body ?? { text: '{{text}}' });
  if ([...uses].every((name) => name === 'salt')) {
    throw new InputError('body: no item would be sent. Put a placeholder in it, in quotes: {input: "{{text}}"}.');
  }
  return {
    route: '',
    method: options.method,
    role: 'detector',
    cacheControl: uses.has('salt') ? 'salt' : 'none',
    body: fill,
    read: replyReader(options),
  };
});
