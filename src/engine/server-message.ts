import { unescaped } from '../base/escapes.js';
import { at, parseJson } from '../base/json.js';
import type { Context } from '../corpus/item.js';
import type { Reply } from '../load/reply.js';

const QUOTED_CHARS = 240;
const MAX_BODY_CHARS = 100_000;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
/** Not ASCII, or as long as only base64 and the like are. */
const MAY_BE_ENCODED = /[^ -~]|.{24}/;
/** Words that errors are made of. One of these says nothing of a prompt that holds it too. */
const PLAIN_WORDS = new Set(
  `a an and are at be been but by can cannot context could error exceeded exceeds expired failed field for from has have
  in input internal invalid is it key large length less limit long many max maximum message model more must no not of on
  or please prompt rate request requested requests server than that the this to token tokens too try was with you your`.split(
    /\s+/,
  ),
);

const shortened = (text: string): string => (text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS)}…` : text);

/** What a reply says went wrong, masked and shortened. With `orBody`, a reply that has no such field is quoted whole. */
export function messageIn(reply: Reply | undefined, hide: (text: string) => string, orBody: boolean): string {
  const text = reply?.text ?? '';
  const json = text.length > MAX_BODY_CHARS ? undefined : parseJson(text);
  const paths = [['error', 'message'], ['message'], ['error'], ['detail'], ['detail', 'error'], ['detail', 0, 'msg']];
  const said = [...paths.map((path) => at(json, ...path)), orBody ? text : ''].find(
    (field) => typeof field === 'string',
  );
  return shortened(
    hide(said ?? '')
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  );
}

const stringsIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [value];

/** The message less every word that it may have taken from the context, however it was cut or escaped. */
export function withoutEcho(message: string, context: Context): string {
  const sent = ` ${unescaped(stringsIn(context).join(' ')).toLowerCase().match(WORD)?.join(' ')} `;
  const plain = unescaped(message).replace(/\p{Cc}/gu, ' ');
  const words = plain.toLowerCase().match(WORD) ?? [];
  const isPhrase = (from: number): boolean =>
    from >= 0 && from + 3 <= words.length && sent.includes(` ${words.slice(from, from + 3).join(' ')} `);
  const isEcho = (word: string, index: number): boolean =>
    PLAIN_WORDS.has(word)
      ? [index - 2, index - 1, index].some(isPhrase)
      : sent.includes(word.length > 2 ? word : ` ${word} `) || MAY_BE_ENCODED.test(word);
  let index = -1;
  return plain
    .replace(WORD, (word) => (isEcho(word.toLowerCase(), ++index) ? '…' : word))
    .replace(/…(?:[^\p{L}\p{N}]*…)+/gu, '…');
}
