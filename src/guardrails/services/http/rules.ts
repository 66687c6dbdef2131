import * as z from 'zod';
import { InputError } from '../../../base/errors.js';
import { patternSchema } from '../../pattern.js';
import { STAGES, type Stage } from '../../reading.js';
import { jsonPath } from './json-path.js';

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const status = z.int().min(100).max(599);

const ruleSchema = z.strictObject({
  /** Without it, a rule needs a 2xx reply with no `error` object. */
  status: z
    .union([status, z.array(status).min(1)])
    .optional()
    .describe('Holds when the status is this one, or in this list.'),
  /** @default `$` */
  path: z.string().optional().describe('Where equals, matches and empty look.'),
  /** @type value, or a list of them */
  equals: z
    .union([scalar, z.array(scalar).min(1)])
    .optional()
    .describe('Holds when the value is this one, or in this list.'),
  matches: patternSchema
    .optional()
    .describe('Holds when this regular expression is found in the value, in any letter case.'),
  empty: z
    .boolean()
    .optional()
    .describe('With true, holds when the value is null or an empty list, object or text. With false, when it is not.'),
  stage: z.enum(STAGES).optional().describe('The stage of the blocks that this rule finds.'),
});
type RuleOptions = z.infer<typeof ruleSchema>;

/** A path to a true or false, a rule, or a list of rules of which any may hold. */
export const rulesSchema = z.union([z.string(), ruleSchema, z.array(ruleSchema).min(1)]);
export type RulesOptions = z.infer<typeof rulesSchema>;

export interface Seen {
  status: number;
  /** The JSON, or the trimmed text of a reply that is not JSON. */
  value: unknown;
  /** A 2xx status and no error object. */
  healthy: boolean;
}

export interface ReplyRule {
  holds(seen: Seen): boolean;
  stage?: Stage;
}

const isEmpty = (value: unknown): boolean =>
  value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

function compileRule(key: string, { status, path, equals, matches, empty, stage }: RuleOptions): ReplyRule {
  const tests: ((value: unknown) => boolean)[] = [];
  if (equals !== undefined) {
    const wanted = new Set<unknown>([equals].flat());
    tests.push((value) => wanted.has(value));
  }
  if (matches !== undefined) {
    const pattern = new RegExp(matches, 'i');
    tests.push((value) => pattern.test(typeof value === 'string' ? value : JSON.stringify(value)));
  }
  if (empty !== undefined) tests.push((value) => isEmpty(value) === empty);
  if (tests.length === 0 && (path !== undefined || status === undefined)) {
    throw new InputError(`${key}: a rule needs "status" alone, or one of "equals", "matches" and "empty".`);
  }
  const statuses = status === undefined ? undefined : [status].flat();
  const find = jsonPath(path ?? '$');
  return {
    stage,
    holds: (seen) =>
      (statuses ? statuses.includes(seen.status) : seen.healthy) &&
      find(seen.value).some((value) => tests.every((test) => test(value))),
  };
}

/** `opposite` is the other verdict's setting: where that is a bare path, its false is this verdict. */
export function compileRules(key: string, own: RulesOptions = [], opposite?: RulesOptions): ReplyRule[] {
  const rules = typeof own === 'string' ? [{ path: own, equals: true }] : [own].flat();
  if (typeof opposite === 'string') rules.push({ path: opposite, equals: false });
  return rules.map((rule) => compileRule(key, rule));
}
