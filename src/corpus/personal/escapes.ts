// JSON inside a text, such as a tool's result, may spell any character as `\u00e9`. Python does so for all but ASCII,
// and Go for `<` and `>`. The digits of an escape are no part of the value beside it.

/** One UTF-16 unit of the plain text. JSON inside JSON has more backslashes. */
const UNIT = /\\{1,8}u[\dA-Fa-f]{4}|./gs;

export const hasEscapes = (text: string): boolean => /\\u[\dA-Fa-f]{4}/.test(text);

const unitOf = (spelling: string): string =>
  spelling.length === 1 ? spelling : String.fromCharCode(Number.parseInt(spelling.slice(-4), 16));

/** The text that is meant, and where each of its units begins in `text`. The last offset is the end. */
export function unescaped(text: string): { plain: string; offsets: number[] } {
  const spellings = text.match(UNIT) ?? [];
  const offsets = [0];
  for (const { length } of spellings) offsets.push((offsets.at(-1) ?? 0) + length);
  return { plain: spellings.map(unitOf).join(''), offsets };
}

/** Changes the text that is meant for another of its length, and escapes the same places again. */
export function throughEscapes(text: string, change: (plain: string) => string): string {
  if (!hasEscapes(text)) return change(text);
  const spellings = text.match(UNIT) ?? [];
  const changed = change(spellings.map(unitOf).join(''));
  return spellings
    .map((spelling, at) => {
      if (spelling.length === 1) return changed[at];
      if (unitOf(spelling) === changed[at]) return spelling;
      return spelling.slice(0, -4) + changed.charCodeAt(at).toString(16).padStart(4, '0');
    })
    .join('');
}
