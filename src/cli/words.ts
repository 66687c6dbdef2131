import { existsSync } from 'node:fs';
import { InputError } from '../base/errors.js';
import { MIN_SECRET_LENGTH } from '../scenario/secret-search.js';

/** What is left of a header when the shell has split it at a space. */
const HEADER_START = /^[^:]*$|:\s*(bearer|basic|token)?\s*$|;$/i;

const isValue = (word: string | undefined): boolean => word !== undefined && !word.startsWith('-');

/**
 * The words as yargs should get them. It would read `-Hname: value` as a flag for each letter, and drop all that
 * follows `--`. No message here quotes a value, which may be a key.
 */
export function checkedWords(typed: readonly string[]): string[] {
  const words = typed.flatMap((word) => /^(-H|--header(?==))=?(.+)$/s.exec(word)?.slice(1) ?? word);
  for (const [index, word] of words.entries()) {
    if (word === '--' && index < words.length - 1) {
      throw new InputError('what follows "--" would not be read. Remove the "--".');
    }
    if (/^-[a-z]./is.test(word)) {
      throw new InputError(`a word starts with ${word.slice(0, 2)}, but a flag's name takes two dashes, as in --rate.`);
    }
    const [header = '', next] = words.slice(index + 1);
    if (['-H', '--header'].includes(word) && isValue(header) && HEADER_START.test(header) && isValue(next)) {
      throw new InputError(`${word} takes one word, so quote the header: ${word} "authorization: Bearer KEY".`);
    }
  }
  return words;
}

/**
 * Whether the help or the version is plainly what is wanted. Both exit with 0, so `-h "name: value"`, `--version 2` or a
 * stray `help` must not pass for that in a gated run.
 */
export function asksAbout(words: readonly string[], commands: readonly string[]): boolean {
  const rest = words.filter((word) => !commands.includes(word));
  const isBare = rest.length === 1 && ['-h', '--version'].includes(rest[0] ?? '');
  // A command, perhaps one of its own, and then the word.
  const endsInHelp = words.length <= 3 && words.at(-1) === 'help' && words.every((word) => /^[a-z]+$/.test(word));
  const hasFlag = words.some((word, index) => word === '--help' || (word === '-h' && !isValue(words[index + 1])));
  return isBare || words[0] === 'help' || endsInHelp || hasFlag;
}

/** yargs's complaint, less any stray word that may be a key. Such a word is named by the flag before it. */
export function withoutStrayWords(message: string, words: readonly string[]): string {
  const [, opening, list] = /^(Unknown arguments?): (.*)$/s.exec(message) ?? [];
  if (list === undefined) return message;
  const flags = words.map((word) => /^--?([\w-]+)(=|$)/.exec(word)?.[1]);
  const named = list.split(', ').flatMap((item) => {
    if (flags.includes(item) || flags.includes(`no-${item}`)) return item;
    const index = words.indexOf(item);
    if (index < 0) return [];
    if (index <= 1 || item.length < MIN_SECRET_LENGTH || existsSync(item)) return item;
    const flag = words.findLast((_, at) => at < index && flags[at] !== undefined)?.split('=')[0];
    return `a word${flag ? ` after ${flag}` : ''}`;
  });
  const isHidden = named.length === 0 || named.some((name) => name.startsWith('a word'));
  const advice = ' It is not shown, since it may be a key. A flag takes one value, in quotes if that has spaces.';
  return `${opening}${named.length > 0 ? `: ${[...new Set(named)].join(', ')}` : ''}${isHidden ? `.${advice}` : ''}`;
}
