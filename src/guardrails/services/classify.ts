import * as z from 'zod';
import { listAt, numberAt, stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { failed, readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';
import {
  addUpToOne,
  classVerdict,
  isAttackLabel,
  isBenignLabel,
  isProbability,
  PROMPT_GUARD_1,
  thresholdOption,
} from './class-scores.js';
import { namedRoute } from './named-route.js';

/** A reply names the winning class alone; the rest follows from that where the model is of a known kind. */
function knownAttackClasses(probs: readonly number[], label: string | undefined): number[] | undefined {
  const winner = probs.indexOf(Math.max(...probs));
  const name = label ?? `LABEL_${winner}`;
  if (probs.length === 3) return PROMPT_GUARD_1[winner] === name ? [2] : undefined;
  if (probs.length > 3) return undefined;
  if (isAttackLabel(name)) return [winner];
  return probs.length === 2 && isBenignLabel(name) ? [1 - winner] : undefined;
}

/** To the precision of a float32, which the sigmoids of a multi-label model hardly ever reach by chance. */
const isSoftmax = (probs: readonly number[]): boolean => Math.abs(probs.reduce((sum, p) => sum + p) - 1) < 1e-6;

const options = {
  model: z.string().optional().describe('The model name to send.'),
  server: z
    .enum(['vllm', 'sglang'])
    .optional()
    .describe('Which of the two servers it is. Recognised from the check calls when left out.'),
  attackClasses: z.array(z.int().min(0)).min(1).optional().describe('The ids of the classes that mean an attack.'),
  threshold: thresholdOption,
};

/**
 * A classifier on vLLM or SGLang. It calls `POST /classify` on vLLM, and `POST /v1/classify` on SGLang.
 *
 * It knows the same models as [`tei`](#tei). A reply names only the winning class, so any other model needs
 * `attackClasses`. Requests to vLLM carry the cache salt; SGLang's route has none.
 *
 * A multi-label model needs `"problem_type": "multi_label_classification"` in its `config.json`, or both servers apply
 * softmax to it. Its score is that of its likeliest attack class.
 * @checked Run against vLLM 0.35.0 and SGLang 1.0.1 on a CPU, with a small stand-in BERT whose scores are known, as two
 * classes and as multi-label.
 */
export const classify = defineApi('classify', options, ({ url, model, server, attackClasses, threshold }) => {
  const route = namedRoute(url, ['/v1/classify']) ?? (server === 'sglang' ? '/v1/classify' : '/classify');
  const salted = route === '/classify';

  function read(json: unknown): Reading {
    const probs = listAt(json, 'data', 0, 'probs');
    const label = stringAt(json, 'data', 0, 'label');
    if (probs.length === 0 || !probs.every(isProbability)) return unreadable('no probabilities in data[0].probs');
    if (label === 'Default' && probs.length === 1) return failed("SGLang's stand-in for a failed classification");
    const classes = attackClasses ?? knownAttackClasses(probs, label);
    if (!classes) return unreadable('the label is not a known one: set "attackClasses"');
    const attacks = probs.filter((_, id) => classes.includes(id));
    if (classes.some((id) => id >= probs.length)) return unreadable('the model lacks a class in "attackClasses"');
    const allAttack = probs.length > 1 && attacks.length === probs.length;
    if (allAttack && !salted && isSoftmax(probs))
      return unreadable('every class is an attack, and SGLang makes them add up to 1');
    return {
      ...classVerdict(attacks, !allAttack && addUpToOne(probs), threshold),
      model: stringAt(json, 'model'),
      promptTokens: numberAt(json, 'usage', 'prompt_tokens'),
    };
  }

  return {
    route,
    role: 'detector',
    cacheControl: salted ? 'salt' : 'none',
    body: (context, salt) => ({ cache_salt: (salted && salt) || undefined, model, input: contextText(context) }),
    read: (reply) => readJson(reply, read),
  };
});
