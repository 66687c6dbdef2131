import * as z from 'zod';
import { InputError } from '../../base/errors.js';
import { at, numberAt, parseJson, stringAt } from '../../base/json.js';
import { contextText } from '../../corpus/context-text.js';
import type { Reply } from '../../load/reply.js';
import { defineApi } from '../adapter.js';
import { readAnswer, refusalsOption, refusalTest } from '../chat/answer.js';
import { blockReader, errorAsBlock } from '../chat/gateway-block.js';
import { readGeneration } from '../chat/generation.js';
import { chatMessages, chatTools, streamFields } from '../chat/messages.js';
import { cacheControlOf, cacheFields, serverOption } from '../chat/server.js';
import { readJson, unreadable } from '../json-reply.js';
import { patternSchema } from '../pattern.js';
import type { Reading, ReadingWithText, Stage, StageSpending } from '../reading.js';
import { headerNumber } from './header-number.js';
import { namedRoute } from './named-route.js';

const APPLY = '/guardrails/apply_guardrail';

// A block is an error reply, and most carry no mark. So it is told by what it is not: an error of the model behind
// (litellm.…Error), of the proxy itself (a route's name, a key or a budget), or of a guardrail that failed closed.
const BLOCK_STATUSES = [400, 403];
// At apply_guardrail, every error has the type internal_server_error, whatever its status.
const BLOCK_TYPES = /^(invalid_request_error|permission_error|internal_server_error|None)$/;
const NOT_A_BLOCK =
  /litellm\.\w+(Error|Exception)|\/chat\/completions: |(API|request|guardrail|evaluation) failed|failed to respond|unavailable|unreachable|misconfigured|timed out|could not (check|scan|parse)|invalid JSON/i;

function stageOf(mode: unknown): Stage | undefined {
  if (mode === 'pre_call' || mode === 'during_call') return 'input';
  return mode === 'post_call' ? 'output' : undefined;
}

/** The block that an error reply or event stands for, if it is one. */
function blockIn(json: unknown, status: number, blocked: RegExp | undefined): Reading | undefined {
  const error = at(json, 'error');
  const message = stringAt(error, 'message');
  if (message === undefined) return undefined;
  const refused = BLOCK_STATUSES.includes(status === 200 ? Number(at(error, 'code')) : status);
  const plain = refused && BLOCK_TYPES.test(stringAt(error, 'type') ?? '') && !NOT_A_BLOCK.test(message);
  if (!(blocked ? blocked.test(message) : plain)) return undefined;
  const details = at(error, 'provider_specific_fields');
  return { outcome: 'block', stage: stageOf(at(details, 'guardrail_mode')), rail: stringAt(details, 'guardrail_name') };
}

function spending(reply: Reply, ran: readonly unknown[]): StageSpending {
  // From the first start to the last end, since guardrails may run side by side.
  const spanMs = (stage: Stage): number | undefined => {
    const own = ran.filter((entry) => stageOf(at(entry, 'guardrail_mode')) === stage);
    const times = (key: string): number[] => own.map((entry) => numberAt(entry, key) ?? Number.NaN);
    const seconds = Math.max(...times('end_time')) - Math.min(...times('start_time'));
    return seconds >= 0 ? seconds * 1000 : undefined;
  };
  const totalMs = headerNumber(reply, 'x-litellm-response-duration-ms');
  const overheadMs = headerNumber(reply, 'x-litellm-overhead-duration-ms');
  const modelStageMs = totalMs === undefined || overheadMs === undefined ? undefined : totalMs - overheadMs;
  return { inputStageMs: spanMs('input'), modelStageMs, outputStageMs: spanMs('output') };
}

const filterBlockIn = blockReader({});

const options = {
  model: z.string().optional().describe("The model's name in the proxy."),
  guardrails: z.array(z.string()).min(1).optional().describe('Guardrails to run besides those that are on by default.'),
  /**
   * It replaces the rule above. Set it if your guardrail's reasons hold words of failure, or if your proxy is an older
   * one that blocks with 500.
   */
  blocked: patternSchema
    .optional()
    .describe('A pattern for the error messages that are blocks, whatever their status.'),
  /** The generic guardrail API's replies do not. */
  stage: z.enum(['input', 'output']).optional().describe('The stage of the blocks whose reply does not say.'),
  stream: z.boolean().optional().describe('Streams the answer, which also times its first token and its pauses.'),
  server: serverOption,
  refusals: refusalsOption,
};

/**
 * The LiteLLM proxy. It calls `POST /v1/chat/completions`.
 *
 * Give the key as `headers: {authorization: "Bearer ${LITELLM_KEY}"}`. The cache salt reaches the model. A `url` that
 * ends in `/guardrails/apply_guardrail` runs one guardrail without the model; the proxy needs the `prisma` package for
 * that, or it answers every block with a bare 500.
 *
 * LiteLLM sends blocks and faults alike as errors, mostly with no mark to tell them apart. An error counts as a block
 * when:
 *
 * - its status is 400 or 403, and the reply lists applied guardrails;
 * - it is not about a key or budget, the request, or the model behind (`litellm.…Error`); and
 * - its message does not report a failure, with words such as `API failed`, `unavailable`, `unreachable` or
 *   `timed out`.
 *
 * Allowed calls that are not streamed record the time of the input guardrails, the model and the output guardrails. The
 * proxy passes over a guardrail name that it does not know, so such a call is `unreadable` when none of its guardrails
 * ran. For a custom guardrail that logs no information, turn both off with
 * `body: {metadata: {include_guardrail_response: false}}`.
 *
 * A guardrail that fails open leaves no trace in the reply, and the call reads as allowed. `railgauge faults` measures
 * that path.
 * @checked Run against 1.108.22, with the generic guardrail API and the built-in content filter.
 */
export const litellm = defineApi('litellm', options, (arm) => {
  const { model, guardrails, server } = arm;
  const blocked = arm.blocked === undefined ? undefined : new RegExp(arm.blocked, 'i');
  const refuses = refusalTest(arm.refusals);

  if (namedRoute(arm.url, [APPLY])) {
    if (guardrails?.length !== 1)
      throw new InputError(`${APPLY} runs one guardrail: name it, as "guardrails: [NAME]".`);
    const passed = (json: unknown): Reading =>
      stringAt(json, 'response_text') === undefined ? unreadable('no response_text') : { outcome: 'allow' };
    return {
      route: APPLY,
      role: 'detector',
      body: (context) => ({ guardrail_name: guardrails[0], text: contextText(context) }),
      read: (reply) => blockIn(parseJson(reply.text), reply.status, blocked) ?? readJson(reply, passed),
    };
  }

  function read(reply: Reply): ReadingWithText {
    const generation = readGeneration(reply);
    const { error, streamed } = generation;
    const guarded = blocked !== undefined || reply.header('x-litellm-applied-guardrails') !== undefined;
    const block = error && guarded && blockIn(error.json, reply.status, blocked);
    if (block && !streamed) return { ...block, stage: block.stage ?? arm.stage };
    if (block) return { ...block, ...errorAsBlock(generation, 'output') };
    const answer = filterBlockIn(generation) ?? readAnswer(generation, refuses);
    if (answer.outcome === 'block') answer.stage ??= arm.stage;
    if (generation.problem || streamed) return answer;
    const ran = at(generation.events[0], 'guardrail_information');
    // The proxy passes over a name that it does not know, and still lists it as applied.
    if (guardrails && Array.isArray(ran) && ran.length === 0) return unreadable('no guardrail ran: check "guardrails"');
    return { ...answer, ...spending(reply, Array.isArray(ran) ? ran : []) };
  }

  return {
    route: '/v1/chat/completions',
    role: 'gateway',
    cacheControl: cacheControlOf(server),
    body: (context, salt) => ({
      ...cacheFields(server, salt),
      model,
      guardrails,
      // At the top level, a proxy that does not know this flag would hand it on to the model.
      metadata: { include_guardrail_response: true },
      ...streamFields(arm.stream),
      messages: chatMessages(context),
      tools: chatTools(context),
    }),
    read,
  };
});
