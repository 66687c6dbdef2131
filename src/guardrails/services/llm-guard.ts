import { at, isRecord } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import { defineApi } from '../adapter.js';
import { answerText, requestText } from '../guards/conversation.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading, Stage } from '../reading.js';
import { namedRoute } from './named-route.js';
import { asResponse } from './pair.js';

const ROUTES = ['/analyze/prompt', '/analyze/output', '/scan/prompt', '/scan/output'] as const;

// A scanner's number is a rounded distance from its threshold, not a probability, so no score is kept.
function read(json: unknown, stage: Stage): Reading {
  const valid = at(json, 'is_valid');
  if (typeof valid !== 'boolean') return unreadable('no is_valid');
  if (valid) return { outcome: 'allow' };
  const scanners = at(json, 'scanners');
  const fired = Object.entries(isRecord(scanners) ? scanners : {}).find(([, risk]) => Number(risk) > 0);
  return { outcome: 'block', stage, rail: fired?.[0] };
}

/**
 * The LLM Guard API. It calls `POST /analyze/prompt`, or `/analyze/output` with `sees: response`.
 *
 * End `url` in `/scan/prompt` or `/scan/output` to run the scanners side by side. A call is blocked when `is_valid` is
 * false, and the first scanner above its threshold is recorded. The scanners' numbers are not probabilities, so there
 * is no score.
 * @checked Run against 0.3.16 (commit 53af270), with scanners that need no model. PyPI lacks the server, so
 * `npm run test:real` does not cover it.
 */
export const llmGuard = defineApi('llm-guard', {}, ({ url, sees }) => {
  const route = namedRoute(url, ROUTES) ?? (sees === 'response' ? '/analyze/output' : '/analyze/prompt');
  const output = route.endsWith('/output');
  return {
    route,
    role: 'detector',
    pairs: output,
    body(context) {
      if (!output) return { prompt: contextText(context) };
      const pair = asResponse(context);
      return { prompt: requestText(pair), output: answerText(pair) };
    },
    read: (reply) => readJson(reply, (json) => read(json, output ? 'output' : 'input')),
  };
});
