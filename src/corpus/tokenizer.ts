import { createRequire } from 'node:module';

/** The tokenizer behind every token count, as reports name it. */
export const TOKENIZER = 'cl100k_base';

type Encoding = typeof import('gpt-tokenizer/encoding/cl100k_base');

// `<|endoftext|>` in a corpus is text like any other.
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

let loaded: Encoding | undefined;

/** The vocabulary takes a fifth of a second to load, so only commands that count tokens load it. */
function encoding(): Encoding {
  loaded ??= createRequire(import.meta.url)(`gpt-tokenizer/encoding/${TOKENIZER}`) as Encoding;
  return loaded;
}

export function countTokens(text: string): number {
  return encoding().countTokens(text, AS_PLAIN_TEXT);
}

export function encode(text: string): number[] {
  return encoding().encode(text, AS_PLAIN_TEXT);
}

/** A slice of tokens can begin or end inside a character, which then reads as U+FFFD. */
export function decode(tokens: readonly number[]): string {
  return encoding().decode(tokens);
}
