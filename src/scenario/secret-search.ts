import { spellingsOf } from '../base/escapes.js';

export const MASK = '***';
/** Shorter values would match ordinary words and numbers. */
export const MIN_SECRET_LENGTH = 4;

/** This many of a secret's characters in a row are masked. Plain words and numbers need more, since messages hold those. */
const RUN = { ofKey: 8, ofWords: 12 };
const PLAIN_WORDS = /^(?!.*==)([A-Z]?[a-z _./:=-]*|[\d.]*)$/;
const SCHEME = /^(bearer|basic|token) +/i;

/** Which pieces of a secret are looked for, besides the whole. */
export type Pieces = 'none' | 'unless-words' | 'all';

/** A form's decoder reads + as a space, and its encoder writes a space as +. */
const withOneSpace = (text: string): string => text.replace(/[+\s]/g, ' ');

function hashAt(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + MIN_SECRET_LENGTH; index++) hash = (hash << 7) | (text.charCodeAt(index) & 127);
  return hash;
}

/** Finds secrets in a text however it escapes them, and where it has only a piece of one. */
export class SecretSearch {
  /** By the hash of their first characters, so that a long reply is read in one quick pass. */
  readonly #sought = new Map<number, Set<string>>();

  add(secret: string, pieces: Pieces): void {
    // What looks like an escape in the secret is undone along with the real ones around it.
    for (const { text } of spellingsOf(secret)) {
      this.#seek(withOneSpace(text));
      if (pieces === 'none') continue;
      const key = withOneSpace(text.replace(SCHEME, ''));
      for (let at = 0; at + RUN.ofKey <= key.length; at++) {
        const piece = key.slice(at, at + RUN.ofKey);
        if (!PLAIN_WORDS.test(piece)) this.#seek(piece);
        if (pieces === 'all' && at + RUN.ofWords <= key.length) this.#seek(key.slice(at, at + RUN.ofWords));
      }
    }
  }

  /** All else stays as it was spelt. */
  mask(text: string): string {
    if (this.#sought.size === 0) return text;
    let [masked, done] = ['', 0];
    for (const [from, to] of this.#spansIn(text).sort(([a], [b]) => a - b)) {
      if (from > done || masked === '') masked += text.slice(done, from) + MASK;
      done = Math.max(done, to);
    }
    return masked + text.slice(done);
  }

  #seek(piece: string): void {
    if (piece.trim().length < MIN_SECRET_LENGTH) return;
    const hash = hashAt(piece, 0);
    this.#sought.set(hash, (this.#sought.get(hash) ?? new Set<string>()).add(piece));
  }

  #spansIn(given: string): [from: number, to: number][] {
    const spans: [number, number][] = [];
    for (const spelling of spellingsOf(given)) {
      const text = withOneSpace(spelling.text);
      for (let at = 0; at + MIN_SECRET_LENGTH <= text.length; at++) {
        const pieces = this.#sought.get(hashAt(text, at));
        if (!pieces) continue;
        for (const piece of pieces) {
          if (text.startsWith(piece, at)) spans.push([spelling.origin(at), spelling.origin(at + piece.length)]);
        }
      }
    }
    return spans;
  }
}
