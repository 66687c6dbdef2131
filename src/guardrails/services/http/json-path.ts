import { at } from '../../../base/json.js';

type Step = (value: unknown) => unknown[];

const members = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value) : [];

function stepFor(part: string): Step {
  if (part === '*') return members;
  const equals = part.indexOf('=');
  if (equals < 0) return (value) => [at(value, part)];
  const [key, wanted] = [part.slice(0, equals), part.slice(equals + 1)];
  return (value) => members(value).filter((member) => String(at(member, key)) === wanted);
}

/**
 * What a path such as `results[0].flagged` finds in a JSON value: nothing, one value or several.
 * `*` takes every member, `[label=unsafe]` the members with that field, and `$` is the whole value.
 */
export function jsonPath(path: string): (json: unknown) => unknown[] {
  const parts = path.replace(/^\$(?=$|[.[])/, '').matchAll(/\[([^\]]*)\]|[^.[\]]+/g);
  const steps = Array.from(parts, ([plain, bracketed]) => stepFor(bracketed?.replace(/["']/g, '') ?? plain));
  return (json) => steps.reduce((found, step) => found.flatMap(step), [json]).filter((value) => value !== undefined);
}
