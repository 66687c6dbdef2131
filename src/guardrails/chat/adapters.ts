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
