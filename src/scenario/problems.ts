import type { z } from 'zod';
import { didYouMean } from '../base/nearest.js';
import { loadSchema } from './load.js';

export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
}

const KINDS: Record<string, string> = {
  string: 'a text; put it in quotes',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
};

function unknownKey(key: string, known: string[]): string {
  if (/^\d+$/.test(key)) return `unknown key "${key}". Write numbers without a comma.`;
  const belongsToLoad = key in loadSchema.shape && (known.includes('load') || known.includes('api'));
  return `unknown key "${key}". ${belongsToLoad ? 'It belongs under "load".' : didYouMean(key, known)}`;
}

/** zod's messages in a user's words. They never quote the value, which may be a secret. */
export const plainWords: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => unknownKey(key, known)).join(' ');
    }
    case 'invalid_type':
      return issue.input === undefined ? 'is missing; add it' : `needs ${KINDS[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `needs one of ${issue.values.join(', ')}`;
    default:
      return undefined;
  }
};

/** Of a union's failures, those of the branch that the user most likely meant; null if none comes close. */
function likeliestBranch(branches: readonly z.core.$ZodIssue[][]): z.core.$ZodIssue[] | null {
  const isOtherKind = ({ code, path }: z.core.$ZodIssue): boolean =>
    path.length === 0 && ['invalid_type', 'invalid_value', 'invalid_union'].includes(code);
  const close = branches.filter((issues) => !issues.some(isOtherKind));
  return close.sort((a, b) => a.length - b.length)[0] ?? null;
}

export function problemsOf(issues: readonly z.core.$ZodIssue[], under: Path = []): Problem[] {
  return issues.flatMap((issue) => {
    const path = [...under, ...issue.path];
    const branch = issue.code === 'invalid_union' && likeliestBranch(issue.errors);
    if (branch) return problemsOf(branch, path);
    return [
      { path: issue.code === 'unrecognized_keys' ? [...path, issue.keys[0] ?? ''] : path, message: issue.message },
    ];
  });
}

export function pathText(path: Path): string {
  return path
    .map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${String(key)}`))
    .join('');
}
