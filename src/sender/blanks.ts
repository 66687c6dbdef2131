import { randomBytes, randomInt } from 'node:crypto';

/** Never from the seed: a repeated run must not find the last one's entries in the server's cache. */
export const newSaltStem = (): string => randomBytes(8).toString('hex');
export const saltOf = (stem: string, counter: number): string => stem + counter.toString(16).padStart(8, '0');

/** A step that shares no factor with the range visits each number once, and changes the first digits every time. */
const NONCE = { least: 1e11, range: 9e11, step: 556_230_589_877 };
let nonce = randomInt(NONCE.range);

/** A number to begin a text with, so that the server has never seen it. */
export function nextNonce(): string {
  nonce = (nonce + NONCE.step) % NONCE.range;
  return String(NONCE.least + nonce);
}

// Stand-ins that are overwritten at send time. Being random, they cannot occur in a corpus.
export const SALT_BLANK = randomBytes(12).toString('hex');
export const NONCE_BLANK = String(randomInt(1e11, 1e12));
/** In the order of a step's `values`. */
export const BLANKS = [SALT_BLANK, NONCE_BLANK];
