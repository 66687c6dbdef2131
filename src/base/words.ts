import { count } from './format.js';

/** A value from a user's file, short enough for a message. */
export function quoted(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  const text = String(value);
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** The first few, and how many more there are. */
export function someOf(names: readonly string[], shown = 5): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${count(rest)} more` : '');
}

const LIST = new Intl.ListFormat('en-GB');

/** `a, b and c`, or `a, b, c and 4 more`. */
export function listed(words: readonly string[], most = 3): string {
  return LIST.format(words.length > most + 1 ? [...words.slice(0, most), `${count(words.length - most)} more`] : words);
}

export const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');

/** The arguments as a POSIX shell would need them typed. */
export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

export const paragraphs = (parts: readonly string[]): string => `${parts.filter(Boolean).join('\n\n')}\n`;

/** `attack-labels` for `attackLabels`. */
export const flagName = (key: string): string => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
