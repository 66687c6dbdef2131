import type * as z from 'zod';
import { InputError } from '../../base/errors.js';
import type { Context } from '../../corpus/item.js';
import { type Codec, defineApi } from '../adapter.js';
import { requestText } from '../guards/conversation.js';
import type { Guard } from '../guards/guard.js';
import { TOP_LOGPROBS } from '../guards/logprobs.js';
import { createGuard, guardOptions } from '../guards/presets.js';
import { readVerdict } from '../guards/read-verdict.js';
import { answeringCodec, answeringOptions } from './answering.js';
import { CHAT } from './dialect.js';
import { readGeneration } from './generation.js';
import { type ChatMessage, chatMessages, chatTools, streamFields } from './messages.js';

const options = { ...answeringOptions, ...guardOptions };
type Options = z.infer<z.ZodObject<typeof options>>;

function codec(route: string, arm: Options, guard: Guard | undefined, ask: (context: Context) => object): Codec {
  const misplaced = guard && (['refusals', 'blockStatus', 'blocked'] as const).find((key) => arm[key] !== undefined);
  if (misplaced) throw new InputError(`${misplaced} is for a model that writes answers, not for a guard.`);
  const settings = {
    ...streamFields(arm.stream),
    // Servers' own defaults differ, and some sample, which would make verdicts vary.
    ...(guard && { temperature: 0, max_tokens: guard.maxTokens }),
  };
  const answering = answeringCodec(route, CHAT, arm, (context) => ({ ...settings, ...ask(context) }));
  if (!guard) return answering;
  return { ...answering, role: 'detector', read: (reply) => readVerdict(readGeneration(reply), guard) };
}

/** SGLang turns a final assistant message into the user's, unless it has reasoning. */
function keepingLastSpeaker(messages: ChatMessage[]): ChatMessage[] {
  const last = messages.at(-1);
  return last?.role === 'assistant' ? messages.with(-1, { ...last, reasoning_content: '' }) : messages;
}

/**
 * A chat model, a guard model or a gateway, on vLLM, SGLang, llama.cpp, Ollama or the like. It calls
 * `POST /v1/chat/completions`.
 *
 * With `guard`, the model is a detector, and its text is read as a verdict. Without it, the arm is the application's
 * model, which is usually a gateway's `baseline`, or the gateway itself.
 * @checked Run against llama.cpp 9222, Ollama 0.24.0, and vLLM 0.35.0 and SGLang 1.0.1 on a CPU. `blockStatus` was run
 * against the Portkey gateway 1.15.2, with blocks of whole answers (446) and a stream that is only marked (246). On
 * Node 20 that gateway itself answers 500 to a stream that passes, and to a whole answer that is marked.
 * `content_filter` was run only against a mock.
 */
export const chat = defineApi('chat', options, (arm) => {
  const route = '/v1/chat/completions';
  const guard = createGuard(arm);
  if (!guard)
    return codec(route, arm, guard, (context) => ({ messages: chatMessages(context), tools: chatTools(context) }));
  const ask = guard.chat;
  if (!ask) throw new InputError(`guard: ${arm.guard} has no chat template. Use api: completions.`);
  return codec(route, arm, guard, (context) => {
    const { messages, ...fields } = ask(context);
    return {
      ...(arm.logprobs && { logprobs: true, top_logprobs: TOP_LOGPROBS }),
      ...fields,
      messages: arm.server === 'sglang' ? keepingLastSpeaker(messages) : messages,
    };
  });
});

/**
 * A model that takes a raw prompt, with no chat template. It calls `POST /v1/completions`.
 * @checked Run against llama.cpp 9222, and vLLM 0.35.0 and SGLang 1.0.1 on a CPU.
 */
export const completions = defineApi('completions', options, (arm) => {
  const guard = createGuard(arm);
  const prompt = guard ? guard.prompt : requestText;
  if (!prompt) {
    throw new InputError(`guard: ${arm.guard} needs its chat template. Use api: chat, or give the whole prompt.`);
  }
  return codec('/v1/completions', arm, guard, (context) => ({
    ...(arm.logprobs && { logprobs: TOP_LOGPROBS }),
    prompt: prompt(context),
  }));
});
