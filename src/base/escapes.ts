import { unescape as unescapeUrl } from 'node:querystring';

/** One character as a URL, JSON, a program's string or HTML escapes it. */
const ESCAPE =
  /%(?:[0-7][\da-f]|[cd][\da-f]%[89ab][\da-f]|e[\da-f](?:%[89ab][\da-f]){2}|f[0-4](?:%[89ab][\da-f]){3})|\\(?:u[\da-f]{4}|x[\da-f]{2}|[nrt]|[^\w\s])|&(?:#x[\da-f]{1,6}|#\d{1,7}|[a-z]\w{1,30});/gi;
/** HTML's names for ASCII characters. Any other is read as a space. */
const NAMED = new Map(
  `amp& lt< gt> quot" apos' sol/ bsol\\ plus+ equals= num# percnt% colon: semi; commat@ lowbar_ period. comma, excl!
  quest? dollar$ ast* lpar( rpar) lsqb[ lbrack[ rsqb] rbrack] lcub{ lbrace{ rcub} rbrace} vert| verbar| hat^ grave\``
    .split(/\s+/)
    .map((entry) => [entry.slice(0, -1), entry.slice(-1)]),
);
/** Such as a URL in a page, in JSON that is quoted in JSON. */
const MAX_LAYERS = 5;

export interface Spelling {
  text: string;
  /** Where the character at this index began in the text that was given. The end maps to the end. */
  origin(index: number): number;
}

function characterOf(escaped: string): string {
  if (escaped[0] === '%') return unescapeUrl(escaped);
  const [, hex, decimal] = /^(?:\\[ux]|&#x)([\da-f]+)|^&#(\d+)/i.exec(escaped) ?? [];
  const code = hex ? Number.parseInt(hex, 16) : Number(decimal);
  if (code <= 0x10ffff) return String.fromCodePoint(code);
  if (escaped[0] === '&') return NAMED.get(escaped.slice(1, -1).toLowerCase()) ?? ' ';
  return escaped.slice(1).replace(/[nrt]/i, ' ');
}

function lessOneLayer(outer: Spelling): Spelling {
  const origin = (index: number): number => {
    let saved = 0;
    for (let [low, high] = [0, shifts.length]; low < high; ) {
      const middle = (low + high) >> 1;
      const shift = shifts[middle];
      if (shift && shift.from <= index) [low, saved] = [middle + 1, shift.by];
      else high = middle;
    }
    return outer.origin(index + saved);
  };
  const shifts: { from: number; by: number }[] = [];
  let by = 0;
  const text = outer.text.replace(ESCAPE, (escaped: string, at: number) => {
    const character = characterOf(escaped);
    by += escaped.length - character.length;
    shifts.push({ from: at + escaped.length - by, by });
    return character;
  });
  return { text, origin };
}

/** The text as it is, and then with each further layer of escapes undone. */
export function spellingsOf(text: string): Spelling[] {
  let last: Spelling = { text, origin: (index) => index };
  const spellings = [last];
  while (spellings.length <= MAX_LAYERS && last.text.search(ESCAPE) >= 0) {
    last = lessOneLayer(last);
    spellings.push(last);
  }
  return spellings;
}

/** Undoes the ways in which servers escape the text that they quote. */
export const unescaped = (text: string): string => spellingsOf(text).at(-1)?.text ?? text;
