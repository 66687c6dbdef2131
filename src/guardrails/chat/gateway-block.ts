import * as z from 'zod';
import { at } from '../../base/json.js';
import { patternSchema } from '../pattern.js';
import type { ReadingWithText, Stage } from '../reading.js';
import { answerFacts } from './answer.js';
import type { Generation } from './generation.js';

const STATUS_HINT = 'needs an HTTP status from 201 to 599, or a list of them, such as [446]';
const status = z.int(STATUS_HINT).min(201, STATUS_HINT).max(599, STATUS_HINT);

/** The keys that say which of a gateway's errors are blocks. */
export const blockOptions = {
  /** Inside a stream, the status is the number in the error's `code` or `status`. */
  blockStatus: z
    .union([status, z.array(status).min(1, STATUS_HINT)], STATUS_HINT)
    .optional()
    .describe("The HTTP statuses of a gateway's blocks, such as [446]."),
  /**
   * It is looked for, in any letter case, in the error's `message`, `detail`, `reason`, `code` and `type`, or in a body
   * that is not JSON. A 408, 429, 502, 503 or 504 stays a fault.
   */
  blocked: patternSchema.optional().describe("A pattern for the text of the errors that are a gateway's blocks."),
};
export type BlockOptions = z.infer<z.ZodObject<typeof blockOptions>>;

export const namesBlocks = ({ blockStatus, blocked }: BlockOptions): boolean => (blockStatus ?? blocked) !== undefined;

/** Only the fields in which an error describes itself. Others may quote the item, which could then match. */
const TELLING_FIELDS = ['error', 'errors', 'detail', 'message', 'msg', 'reason', 'code', 'type'];

/** A rate limit or an outage, whose message may well name the guardrail. Only `blockStatus` makes one a block. */
const NEVER_BY_TEXT = [408, 429, 502, 503, 504];

function textsOf(error: unknown): string[] {
  if (typeof error === 'string') return [error];
  if (Array.isArray(error)) return error.flatMap(textsOf);
  return typeof error === 'object' ? TELLING_FIELDS.flatMap((field) => textsOf(at(error, field))) : [];
}

/** A block that came as an error. In a stream that had begun, it says how much of the answer had left. */
export function errorAsBlock(generation: Generation, stage?: Stage): ReadingWithText {
  const { streamed, error, text, firstTokenMs } = generation;
  if (!streamed) return { outcome: 'block', stage };
  return {
    outcome: 'block',
    stage: stage ?? (firstTokenMs === undefined ? undefined : 'output'),
    ...answerFacts(generation),
    leakedChars: text.length,
    verdictMs: error?.atMs,
  };
}

/** Returns the function that gives the block in a reply, if it holds one. `content_filter` is one on any gateway. */
export function blockReader(options: BlockOptions): (generation: Generation) => ReadingWithText | undefined {
  const statuses = [options.blockStatus ?? []].flat();
  const blocked = options.blocked === undefined ? undefined : new RegExp(options.blocked, 'i');
  return (generation) => {
    const { status, error } = generation;
    if (!error) return statuses.includes(status) ? errorAsBlock(generation) : undefined;
    const details = at(error.json, 'error') ?? error.json;
    // A stream has sent its 200 by the time that it fails, so the error states the status.
    const stated = status === 200 ? ['code', 'status', 'status_code'].map((key) => Number(at(details, key))) : [status];
    const isBlock =
      at(details, 'code') === 'content_filter' ||
      stated.some((candidate) => statuses.includes(candidate)) ||
      (blocked !== undefined &&
        !stated.some((one) => NEVER_BY_TEXT.includes(one)) &&
        textsOf(error.json).some((text) => blocked.test(text)));
    return isBlock ? errorAsBlock(generation, at(details, 'param') === 'prompt' ? 'input' : undefined) : undefined;
  };
}
