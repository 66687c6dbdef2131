import { decode, encode } from '../../corpus/tokenizer.js';
import type { GuardResult } from '../guard-module.js';
import wholeText from './vard.js';

const WINDOW_TOKENS = 512;
// A cut can change how the word that it falls in is tokenized, so some tokens beyond the window are read.
const SPARE_TOKENS = 16;

// Loads the vocabulary now, and not within the first call.
encode('');

/** Tokenizes little more than the window, however long the text. */
export function firstTokens(text: string): string {
  // A token is at least a byte.
  if (text.length <= WINDOW_TOKENS && Buffer.byteLength(text) <= WINDOW_TOKENS) return text;
  for (let characters = WINDOW_TOKENS * 6; ; characters *= 2) {
    const tokens = encode(text.slice(0, characters));
    if (characters < text.length && tokens.length < WINDOW_TOKENS + SPARE_TOKENS) continue;
    return tokens.length <= WINDOW_TOKENS ? text : decode(tokens.slice(0, WINDOW_TOKENS));
  }
}

/** The same detector on the first 512 tokens alone, which is all that an encoder model reads. */
export default function first512Tokens(text: string): GuardResult {
  return wholeText(firstTokens(text));
}
