// What is stored of a text that may hold a secret which nothing marks: enough to tell two apart, and no more.

import { createHash } from 'node:crypto';
import type { Path } from './problems.js';

/** Keys of a body whose values name a choice, which a comparison should show. */
const CHOICE_KEY = /^(model|role|type|guardrails|config_ids?|reasoning_effort|service_tier|language)$/;
const CHOICE = /^[\w./:@ -]{1,80}$/;
/** `${NAME}` and `{{text}}` hold nothing themselves. */
const ONLY_REFERENCES = /^(Bearer |\s|\$\{\w+\}|\{\{\s*[\w.]+\s*\}\})*$/;
const PROGRAM = /^(?:\w+=\S* +){0,20}([\w./-]{1,80})(?:\s|$)/;

const fingerprint = (text: string): string => `(text ${createHash('sha256').update(text).digest('hex').slice(0, 6)})`;

/** Of a command, the program and a fingerprint; of a text in a body, the fingerprint. `mark` goes before that. */
export function abridged(text: string, kind: 'command' | 'body', path: Path, mark: string): string {
  const key = String(path.findLast((part) => typeof part === 'string'));
  if (ONLY_REFERENCES.test(text) || (kind === 'body' && CHOICE_KEY.test(key) && CHOICE.test(text))) return text;
  // A word after a quoted variable may be the rest of its value.
  const [start = '', program = ''] = (kind === 'command' && PROGRAM.exec(text)) || [];
  return [/["'\\$`]/.test(start) ? '' : program, mark, fingerprint(text)].filter(Boolean).join(' ');
}

/** Whether two stored settings are the same, where one of them may be from a run that kept its texts whole. */
export function isSameSetting(a: unknown, b: unknown): boolean {
  if (typeof a === 'string' && typeof b === 'string') {
    return a === b || a.endsWith(fingerprint(b)) || b.endsWith(fingerprint(a));
  }
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const others = new Map(Object.entries(b));
  const entries = Object.entries(a);
  return entries.length === others.size && entries.every(([key, entry]) => isSameSetting(entry, others.get(key)));
}
