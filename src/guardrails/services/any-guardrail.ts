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

/**
 * Any guardrail of the any-guardrail library. The library has no server, so railgauge ships one, and calls its
 * `POST /validate`.
 *
 * With [uv](https://docs.astral.sh/uv/), each of these installs what it needs and serves on 127.0.0.1:8000. The second
 * hosts a multi-label classifier that the library does not list.
 *
 * ```sh
 * uv run integrations/any-guardrail/server.py protectai
 * uv run integrations/any-guardrail/server.py bielik_guard --weights unitary/toxic-bert --provider multi_label=true
 * ```
 *
 * | Option | Meaning |
 * |---|---|
 * | `--host`, `--port` | Where to listen. The server asks for no key |
 * | `--create KEY=VALUE` | An argument of the guardrail's constructor, such as `threshold=0.8`. Values are JSON, or else text |
 * | `--validate KEY=VALUE` | An argument of every `validate()` call, such as `any_llm`'s `policy` |
 * | `--provider KEY=VALUE` | An argument of `HuggingFaceProvider`, such as `device=cuda`. These replace the guardrail's own provider settings |
 * | `--weights MODEL` | A folder or hub id to load in place of the guardrail's own model. It must have labels that the guardrail reads |
 *
 * - `--help` lists the guardrails. For one that needs another of the library's extras, add it:
 *   `uv run --with 'any-guardrail[gliner]' …`.
 * - The score is the library's risk from 0 to 1, which for a rubric judge is its scaled mark.
 * - Output that the library could not parse is `unreadable`, though the library calls it invalid.
 * - With `pair`, FlowJudge gets the prompt as each of its required inputs, and LettuceDetect as its context.
 * - The server judges one call at a time, and finishes those that a client has given up on. Replies give queue and
 *   inference time.
 * @checked Run against 0.7.7, hosting `bielik_guard` with the weights of `unitary/toxic-bert`. Its other guardrails
 * were read against its source.
 */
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
