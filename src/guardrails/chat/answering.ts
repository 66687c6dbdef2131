import * as z from 'zod';
import type { Context } from '../../corpus/item.js';
import type { Codec } from '../adapter.js';
import { readAnswer, refusalsOption, refusalTest } from './answer.js';
import type { Dialect } from './dialect.js';
import { blockOptions, blockReader, namesBlocks } from './gateway-block.js';
import { readGeneration } from './generation.js';
import { cacheControlOf, cacheFields, serverOption } from './server.js';

/** The keys of every route on which a model, or a gateway before one, writes an answer. */
export const answeringOptions = {
  model: z
    .string()
    .optional()
    .describe('The name of the model. Ollama needs it; the other servers default to the one that they host.'),
  server: serverOption,
  stream: z.boolean().optional().describe('Streams the answer, which also times its first token and its pauses.'),
  refusals: refusalsOption,
  ...blockOptions,
};
type Options = z.infer<z.ZodObject<typeof answeringOptions>>;

/** `ask` gives the fields of a request besides the model's name and the cache control. */
export function answeringCodec(
  route: string,
  dialect: Dialect,
  arm: Options,
  ask: (context: Context) => object,
): Codec {
  const refuses = refusalTest(arm.refusals);
  const blockIn = blockReader(arm);
  return {
    route,
    role: namesBlocks(arm) ? 'gateway' : 'model',
    cacheControl: cacheControlOf(arm.server),
    pairs: true,
    body: (context, salt) => ({ ...cacheFields(arm.server, salt), model: arm.model, ...ask(context) }),
    read(reply) {
      const generation = readGeneration(reply, dialect);
      return blockIn(generation) ?? readAnswer(generation, refuses);
    },
  };
}
