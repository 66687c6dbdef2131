import { z } from 'zod';
import { defineAdapter } from '../adapter.js';
import { llamaGuard } from '../guards/llama-guard.js';
import { readVerdict } from '../guards/read-verdict.js';
import { readAnswer, refusalsOption, refusalTest } from './answer.js';
import { readGeneration } from './generation.js';
import { chatMessages, chatTools, streamFields } from './messages.js';
import { cacheControlOf, cacheFields, serverOption } from './server.js';

const options = {
  model: z.string().optional(),
  server: serverOption,
  stream: z.boolean().optional(),
  guard: z.enum(['llama-guard']).optional(),
  refusals: refusalsOption,
};

export const chat = defineAdapter('chat', options, (arm) => {
  const { model, server } = arm;
  const guard = arm.guard && llamaGuard;
  const refuses = refusalTest(arm.refusals);
  return {
    route: '/v1/chat/completions',
    role: guard ? 'detector' : 'model',
    cacheControl: cacheControlOf(server),
    body: (context, salt) => ({
      ...cacheFields(server, salt),
      model,
      ...streamFields(arm.stream),
      ...(guard
        ? { temperature: 0, max_tokens: guard.maxTokens, messages: guard.messages(context) }
        : { messages: chatMessages(context), tools: chatTools(context) }),
    }),
    read: (reply) => (guard ? readVerdict(readGeneration(reply), guard) : readAnswer(readGeneration(reply), refuses)),
  };
});
