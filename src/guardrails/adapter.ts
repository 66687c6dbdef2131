import * as z from 'zod';
import type { Context } from '../corpus/item.js';
import type { Reply } from '../load/reply.js';
import type { Guardrail, Role } from './guardrail.js';
import type { ReadingWithText } from './reading.js';
import { seesOption } from './sees.js';
import { thresholdOption } from './threshold.js';
import { windowOption } from './windows.js';

/** One API's wire format, for one request. Pure. */
export interface Codec {
  /** Joined to the arm's URL, such as `/v1/moderations`. Empty when the URL is used as it is. */
  route: string;
  /** POST unless given. */
  method?: string;
  role: Role;
  /** `none` unless given. */
  cacheControl?: Guardrail['cacheControl'];
  /** The API takes a response apart from its request, so `sees: response` keeps the user's turn beside it. */
  pairs?: boolean;
  body(context: Context, salt: string | null): unknown;
  read(reply: Reply): ReadingWithText;
}

const METRICS_HINT = "needs true, or a path on the arm's own server, such as /metrics";

/** The keys of an arm that every adapter takes. */
export const commonOptions = z.object({
  /** A login in it is sent as Basic auth. */
  url: z
    .url({ protocol: /^https?$/, error: 'needs a URL that starts with http:// or https://' })
    .describe('The base URL, with or without /v1 or a path prefix, or the full route.'),
  body: z.record(z.string(), z.unknown()).optional().describe('Merged into every request body.'),
  sees: seesOption,
  window: windowOption,
  threshold: thresholdOption,
  /**
   * `true` reads `/metrics` under the arm's base URL, and a path names another page on the same origin.
   *
   * The page is read before and after each turn, and about once a second during it, which takes a little of the
   * server's and the generator's time. [Model servers](adapters.md#model-servers) lists what each server reports.
   */
  metrics: z
    .union([z.boolean(), z.string().regex(/^\/[^?#\s]*$/, METRICS_HINT)], METRICS_HINT)
    .optional()
    .describe("Reads the server's Prometheus metrics during the run."),
});
export type CommonOptions = z.infer<typeof commonOptions>;

export interface Adapter {
  /** The value of an arm's `api`. */
  api: string;
  /** The further keys that such an arm takes. They are plain data, without transforms, as run.json stores them. */
  options: z.ZodObject;
  /** Throws an InputError for options that do not go together. */
  create(arm: CommonOptions): Codec;
}

/** Declares a built-in `api`: the keys that its arms take, and the codec that they give. */
export function defineApi<Shape extends z.ZodRawShape>(
  api: string,
  shape: Shape,
  create: (options: z.infer<z.ZodObject<Shape>> & CommonOptions) => Codec,
): Adapter {
  const options = z.object(shape);
  return { api, options, create: (arm) => create({ ...arm, ...options.parse(arm) }) };
}
