// Control characters, and the marks that reorder text.
const ACTIVE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Someone else's text on one line, with its control characters spelled out so that no terminal acts on them. */
export function printable(text: string): string {
  return text.replace(ACTIVE, (character) =>
    /[\t\n\r]/.test(character) ? ' ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

/**
 * CI runners obey a line that starts with `::`, and `##[` anywhere, and wrapping can put anyone's text at the start of
 * a line. JSON stays the same data: no line of it starts so, and `\u0023` is its own escape for `#`.
 */
export const inertInLogs = (text: string): string =>
  text.replace(/^([^\S\n\r]*)::/gm, '$1\\::').replace(/##(?=(vso)?\[)/gi, '#\\u0023');
