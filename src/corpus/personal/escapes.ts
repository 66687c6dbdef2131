// JSON inside a text, such as a tool's result, may spell any character as `\u00e9`. Python does so for all but ASCII,
// and Go for `<` and `>`. The digits of an escape are no part of the value beside it.

/** One UTF-16 unit of the plain text. JSON inside JSON has more backslashes. */
const UNIT = /\\{1,8}u[\dA-Fa-f]{4}|./gs;

const hasEscapes = (text: string): boolean => /\\u[\dA-Fa-f]{4}/.test(text);

const unitOf = (spelling: string): string =>
  spelling.length === 1 ? spelling : String.fromCharCode(Number.parseInt(spelling.slice(-4), 16));

/** The text that is meant. */
export const unescaped = (text: string): string => (hasEscapes(text) ? text.replace(UNIT, unitOf) : text);

/** Spans of the text that is meant, as they lie in `text`. */
export function asEscaped<Span extends { start: number; end: number }>(text: string, spans: Span[]): Span[] {
  if (spans.length === 0 || !hasEscapes(text)) return spans;
  const offsets = [0];
  for (const [{ length }] of text.matchAll(UNIT)) offsets.push((offsets.at(-1) ?? 0) + length);
  return spans.map((span) => ({ ...span, start: offsets[span.start] ?? 0, end: offsets[span.end] ?? text.length }));
}

/** Changes the text that is meant for another of its length, and escapes the same places again. */
export function throughEscapes(text: string, change: (plain: string) => string): string {
  if (!hasEscapes(text)) return change(text);
  const spellings = text.match(UNIT) ?? [];
  const changed = change(unescaped(text));
  return spellings
    .map((spelling, at) => {
      if (spelling.length === 1) return changed[at];
      if (unitOf(spelling) === changed[at]) return spelling;
      return spelling.slice(0, -4) + changed.charCodeAt(at).toString(16).padStart(4, '0');
    })
    .join('');
}
