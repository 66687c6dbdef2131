import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { at, parseJson, stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import type { Reply } from '../../load/reply.js';
import { defineApi } from '../adapter.js';
import { readJson, unreadable } from '../json-reply.js';
import type { Reading } from '../reading.js';
import { namedRoute } from './named-route.js';

function read(reply: Reply): Reading {
  // A validator set to raise blocks with a 400, which bad requests get too.
  if (reply.status === 400 && stringAt(parseJson(reply.text), 'detail')?.startsWith('Validation failed')) {
    return { outcome: 'block' };
  }
  // The failed validators are not read: under load, the server can list those of another request.
  return readJson(reply, (json) => {
    const passed = at(json, 'validationPassed');
    return typeof passed === 'boolean' ? { outcome: passed ? 'allow' : 'block' } : unreadable('no validationPassed');
  });
}

const options = {
  guard: z.string().min(1).optional().describe("The guard's id."),
  legacy: z.boolean().optional().describe('For a server before 0.4.'),
};

/**
 * The Guardrails AI server. It calls `POST /guards/ID/validate`. A call is blocked when `validationPassed` is false, or
 * when a validator raises, which is a 400. There is no score.
 * @checked Run against guardrails-api 0.4.4. `legacy` was read against the source of 0.3.3.
 */
export const guardrailsAi = defineApi('guardrails-ai', options, ({ url, guard, legacy }) => {
  const inUrl = namedRoute(url, ['/validate']);
  if (!inUrl && guard === undefined)
    throw new InputError('needs "guard": the id of one of those that GET /guards lists.');
  return {
    route: inUrl ?? `/guards/${encodeURIComponent(guard ?? '')}/validate`,
    role: 'detector',
    body: (context) => ({ [legacy ? 'llmOutput' : 'llm_output']: contextText(context) }),
    read,
  };
});
