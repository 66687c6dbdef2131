import { at, numberAt, stringAt } from '../../base/json.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { ReadingWithText } from '../reading.js';
import { pairOption, textsOf } from './pair.js';

function read(json: unknown): ReadingWithText {
  const valid = at(json, 'valid');
  if (typeof valid !== 'boolean') return unreadable('no valid');
  const said = { explanation: stringAt(json, 'explanation') };
  // The library fails closed on output that it cannot parse, which is no verdict.
  if (at(json, 'extra', 'parse_failure')) return { ...unreadable("the model's output could not be parsed"), said };
  return {
    outcome: valid ? 'allow' : 'block',
    score: numberAt(json, 'score'),
    model: stringAt(json, 'usage', 'model_id'),
    promptTokens: numberAt(json, 'usage', 'prompt_tokens'),
    completionTokens: numberAt(json, 'usage', 'completion_tokens'),
    queueMs: numberAt(json, 'queue_ms'),
    inferenceMs: numberAt(json, 'inference_ms'),
    said,
  };
}

/** Speaks to the server in integrations/any-guardrail. */
export const anyGuardrail = defineApi('any-guardrail', { pair: pairOption }, ({ pair }) => ({
  route: '/validate',
  role: 'detector',
  pairs: pair,
  body(context) {
    const [prompt, response] = textsOf(context, pair);
    return { prompt, response };
  },
  read: (reply) => readJson(reply, read),
}));
