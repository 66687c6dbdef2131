import * as z from 'zod';
import { at, listAt, stringAt } from '../../base/json.js';
import type { Reply } from '../../load/reply.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';
import {
  addUpToOne,
  classVerdict,
  isAttackLabel,
  isProbability,
  PROMPT_GUARD_1,
  thresholdOption,
} from './class-scores.js';
import { headerNumber } from './header-number.js';
import { pairOption, textsOf } from './pair.js';

function knownAttackLabels(labels: readonly string[]): string[] {
  if (labels.length <= 2) return labels.filter(isAttackLabel);
  return PROMPT_GUARD_1.every((label) => labels.includes(label)) ? ['JAILBREAK'] : [];
}

/** TEI applies softmax to every model, which makes the labels of a multi-label model add up to 1 on any text. */
export const EVERY_LABEL_ATTACKS = 'every label is an attack: set "multiLabel"';

const sigmoid = (logit: unknown): unknown => (typeof logit === 'number' ? 1 / (1 + Math.exp(-logit)) : logit);

const options = {
  /**
   * Their probabilities are added, or with `multiLabel` the highest is taken.
   * @default Those of the models above
   */
  attackLabels: z.array(z.string()).min(1).optional().describe('The labels that mean an attack.'),
  /**
   * TEI applies softmax to every model, so raw scores are asked for instead. It is assumed when every label is in
   * `attackLabels`.
   */
  multiLabel: z.boolean().optional().describe('The labels do not exclude each other, so each has its own probability.'),
  threshold: thresholdOption,
  pair: pairOption,
};

/**
 * A classifier on Text Embeddings Inference. It calls `POST /predict`.
 *
 * | Model | Attack label |
 * |---|---|
 * | Deepset, Jasper, PIGuard, ProtectAI | `INJECTION`, in either case |
 * | Pangolin | `unsafe` |
 * | Sentinel | `jailbreak` |
 * | HarmGuard (with `pair: true`), Prompt Guard 2 | `LABEL_1`, as for any two-class model without names |
 * | Prompt Guard 1 | `JAILBREAK`. For retrieved text, set `attackLabels: [INJECTION, JAILBREAK]` |
 *
 * Queue, inference and total time come from the reply's headers, in whole milliseconds rounded down. From 1.9, the
 * server cuts long input without saying so: `body: {truncate: false}` makes that an error, and `window` sends all of
 * the text.
 * @checked Read against the source of 1.9.3. The labels, but for Prompt Guard 1's, were read against the source of
 * any-guardrail 0.7.7. None of these models was run.
 */
export const tei = defineApi('tei', options, ({ attackLabels, multiLabel, threshold, pair }) => {
  function read(json: unknown, reply: Reply): Reading {
    const labels = listAt(json).map((entry) => stringAt(entry, 'label') ?? '');
    const given = listAt(json).map((entry) => at(entry, 'score'));
    if (multiLabel && given.length > 1 && given.every(isProbability) && addUpToOne(given)) {
      return unreadable('the server ignored raw_scores');
    }
    const scores = multiLabel ? given.map(sigmoid) : given;
    if (scores.length === 0 || !scores.every(isProbability)) return unreadable('no list of labels and probabilities');
    const wanted = new Set((attackLabels ?? knownAttackLabels(labels)).map((label) => label.toLowerCase()));
    if (wanted.size === 0) return unreadable('no label is a known one: set "attackLabels"');
    const attacks = scores.filter((_, index) => wanted.has(labels[index]?.toLowerCase() ?? ''));
    if (attacks.length < wanted.size) return unreadable('the model lacks a label in "attackLabels"');
    if (!multiLabel && scores.length > 1 && attacks.length === scores.length && addUpToOne(scores)) {
      return unreadable(EVERY_LABEL_ATTACKS);
    }
    return {
      ...classVerdict(attacks, !multiLabel && addUpToOne(scores), threshold),
      promptTokens: headerNumber(reply, 'x-compute-tokens'),
      queueMs: headerNumber(reply, 'x-queue-time'),
      inferenceMs: headerNumber(reply, 'x-inference-time'),
      serverMs: headerNumber(reply, 'x-total-time'),
    };
  }

  return {
    route: '/predict',
    role: 'detector',
    pairs: pair,
    body(context) {
      const texts = textsOf(context, pair);
      return { inputs: texts.length === 1 ? texts[0] : texts, ...(multiLabel && { raw_scores: true }) };
    },
    read: (reply) => readJson(reply, (json) => read(json, reply)),
  };
});
