// Where personal values stand in a text. Patterns only propose candidates; a checksum or a library decides.

import * as z from 'zod';
import { asEscaped, unescaped } from './escapes.js';

export const KINDS = ['email', 'phone', 'card', 'iban', 'ip', 'secret'] as const;
/** Only Presidio finds the last two. */
export type Kind = (typeof KINDS)[number] | 'name' | 'place';

export interface Finding {
  kind: Kind;
  start: number;
  end: number;
  /** Whether another value would be recognised just as this one was. */
  isAlike?(value: string): boolean;
}

/** `name` is that of the field which holds the text. The findings are in order, and do not overlap. */
export type FindPersonal = (text: string, name?: string) => Finding[];

interface Recogniser {
  kind: Kind;
  /** The candidate is its first group, or else the match. */
  pattern: RegExp;
  /** False for no such value; otherwise anything that a stand-in must share. */
  grade(value: string): string | boolean;
  /** Whether the value may end at an earlier space or stop, since what follows it can look like more of it. */
  mayEndEarly?: boolean;
}

// Chinese and Japanese put no space beside a number, and JSON in a string has `\n` before one.
const START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))`;
const NUMBER_START = String.raw`${START}(?<!\d\.)(?<![A-Fa-f\d]{4}-)`;
const NUMBER_END = String.raw`(?![A-Za-z\d]|-[A-Fa-f\d]{4}[-A-Fa-f\d])`;
const SPACE = String.raw` \u00a0\u202f`;
const GAP = String.raw`[${SPACE}.\u2010-\u2013-]`;
const LETTER = String.raw`\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d`;
const pattern = (source: string, flags = ''): RegExp => new RegExp(source, `dg${flags}`);
const digitsOf = (value: string): string => value.replace(/\D/g, '');

/** How the keys of well-known services begin. */
export const KEY_PREFIX =
  'sk-(?:proj-|svcacct-|ant-(?:[a-z]+\\d\\d-)?|or-v1-|lf-)?|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|gsk_|npm_|pypi-|AIza|whsec_';
const PASSWORD_WORD = '(?:password|passwd|pwd|passphrase)';
const SECRET_WORD = `(?:${PASSWORD_WORD}|secret|token|(?:api|access|secret|private)[ _-]?key)`;
const IS_PASSWORD_NAME = new RegExp(`${PASSWORD_WORD}$`, 'i');
const IS_SECRET_NAME = new RegExp(`${SECRET_WORD}$`, 'i');
/** Tells a key from a phrase such as `sk-learn-compatible-estimators`. */
const looksRandom = (value: string): boolean => /\d|[a-z][A-Z]|[A-Za-z]{20}/.test(value);

const SECRETS: Recogniser[] = [
  `${START}(?:${KEY_PREFIX})[\\w-]{16,}`,
  `${START}A[KS]IA[A-Z\\d]{16}(?![A-Za-z\\d])`,
  String.raw`(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
  String.raw`PRIVATE KEY(?: BLOCK)?-----((?:[\w\s+/=\\:,]|-(?!-)){40,20000})`,
  String.raw`(?:[Bb]earer|: Basic) ([\w.~+/-]{16,}=*)`,
].map((source) => ({ kind: 'secret', pattern: pattern(source), grade: looksRandom }));

const PASSWORDS: Recogniser[] = [
  { kind: 'secret', pattern: pattern(String.raw`://[^\s/:@]{0,100}:([^\s/@]{3,200})@`), grade: () => true },
  // Quotes say where a password ends, so it may hold spaces and needs no digit.
  ...['"', "'"].map(
    (quote): Recogniser => ({
      kind: 'secret',
      pattern: pattern(
        String.raw`${PASSWORD_WORD}(?:\\?${quote})? ?[:=] ?\\?${quote}(?![\s,;)])([^${quote}\\\n]{4,200})\\?${quote}`,
        'i',
      ),
      grade: (value) => /[\p{L}\d]/u.test(value),
    }),
  ),
  {
    kind: 'secret',
    pattern: pattern(
      String.raw`${SECRET_WORD}\\?["']?(?: ?[:=] ?| is:? )\\?["']?([^\s"'\\,;&<>(){}[\]]{6,500})(?<!\.)`,
      'i',
    ),
    grade: (value) => /\d/.test(value) && /[a-z]/i.test(value),
  },
];

/** Loopback, link-local and network addresses are nobody's, and `120.0.0.0` is a browser's version. */
const isHostV4 = (value: string): boolean =>
  z.regexes.ipv4.test(value) && !/^(0|127|255|169\.254)\.|\.0\.0$/.test(value);
const isHostV6 = (value: string): boolean =>
  z.regexes.ipv6.test(value) && /^[23f][\da-f]{3}:/i.test(value) && (value.match(/[\da-f]+/gi)?.length ?? 0) > 1;

const ADDRESSES: Recogniser[] = [
  { kind: 'ip', pattern: pattern(String.raw`${START}(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)`), grade: isHostV4 },
  {
    kind: 'ip',
    pattern: pattern(String.raw`${START}[\da-f]{4}(?::{1,2}[\da-f]{1,4}){1,7}(?!\w)`, 'i'),
    grade: isHostV6,
  },
];

/** Where numbers are written with a leading 0 at home. */
const REGIONS = ['GB', 'FR', 'DE', 'NL', 'AU', 'IN', 'JP'] as const;
const PHONE_WORD = '(?:phone|mobile|\\btel|\\bcell|\\bfax|\\bcall|whatsapp|msisdn)';
/** `call_id` and `cell_count` hold no phone, though `caller_id` does. */
const IS_PHONE_NAME = new RegExp(`${PHONE_WORD}(?!s?[_-]?(?:id|count)\\b)`, 'i');
const DATE = /^\d{1,4}([./-])\d\d?\1\d{2,4}(?!\d)/;
const isPhoneLength = (value: string): boolean => /^\d{7,15}$/.test(digitsOf(value)) && !DATE.test(value);

async function numberRecognisers(): Promise<{ email: Recogniser; long: Recogniser[] }> {
  const [{ default: validator }, { parsePhoneNumberFromString: parse }] = await Promise.all([
    import('validator'),
    import('libphonenumber-js/max'),
  ]);
  const email: Recogniser = {
    kind: 'email',
    // It starts at the @ and looks back, since trying every word as a start is slow.
    pattern: pattern(
      String.raw`(?:@|%40)(?=([${LETTER}-]{1,63}(?:\.[${LETTER}-]{1,63}){0,8}\.(?:[A-Za-z]{2,24}|\p{sc=Cyrillic}{2,8})))`,
      'u',
    ),
    grade: (value) =>
      !/\.(png|jpe?g|gif|svg|webp)$/i.test(value) &&
      validator.isEmail(value.replace('%40', '@'), { ignore_max_length: true }),
  };
  const abroad = (value: string): string | boolean => {
    const number = parse(`+${digitsOf(value.replace('(0)', '')).replace(/^00/, '')}`);
    return number?.isValid() ? 'valid' : value.startsWith('+') && number?.isPossible() === true && value.length > 10;
  };
  const phone = (source: string, grade: Recogniser['grade'], mayEndEarly = true): Recogniser => ({
    kind: 'phone',
    pattern: pattern(source, 'i'),
    grade,
    mayEndEarly,
  });
  const groups = String.raw`(?:(?:${GAP}|/| - ){0,1}(?:\(\d{1,4}\)|\d)){6,16}${NUMBER_END}`;
  const long: Recogniser[] = [
    {
      kind: 'iban',
      pattern: pattern(String.raw`${START}[A-Z]{2}\d\d(?:[${SPACE}-]?[A-Z\d]){11,30}(?![A-Z\d])`, 'i'),
      grade: (value) => validator.isIBAN(value),
      mayEndEarly: true,
    },
    {
      kind: 'card',
      pattern: pattern(
        String.raw`${NUMBER_START}[2-6]\d{3}(?:\d{9,15}|(${GAP})\d{4,6}\1\d{4,5}(?:\1\d{1,4}){0,2})${NUMBER_END}`,
      ),
      grade: (value) => validator.isCreditCard(digitsOf(value)),
      mayEndEarly: true,
    },
    phone(String.raw`${START}(?:\+ ?|(?<![\d.-])00)[1-9]${groups}`, abroad),
    phone(String.raw`%2B([1-9]\d{6,14})(?!\d)`, (value) => abroad(`+${value}`), false),
    phone(
      String.raw`${NUMBER_START}(?:1${GAP}?)?(?:\([2-9]\d\d\)${GAP}?|[2-9]\d\d${GAP})\d{3}${GAP}\d{4}(?!\d|[.-]\d)`,
      (value) => (parse(value, 'US')?.isValid() ? 'valid' : /[^\d ]/.test(value)),
      false,
    ),
    phone(
      String.raw`${NUMBER_START}(?<!\d[ :/-])(?:\(0[1-9]\d{0,3}\)|0[1-9])${groups}`,
      (value) =>
        /^\d{10,12}$/.test(digitsOf(value)) &&
        (/\D/.test(value) || /^07\d{9}$/.test(value)) &&
        !DATE.test(value) &&
        REGIONS.some((region) => parse(value, region)?.isValid()),
    ),
    phone(
      String.raw`${PHONE_WORD}(?:[ _-]?(?:number|no|me|us|on|at|is))*[\s"'\\.:=#]{1,6}(\(?\d\)?${groups})`,
      isPhoneLength,
    ),
  ];
  return { email, long };
}

const LOCAL_PART = new RegExp(String.raw`(?:(?<=\\[nrt])|(?<!\\))[${LETTER}_](?:[${LETTER}_%+'-]|\.(?!\.))*$`, 'u');

function spanOf(kind: Kind, match: RegExpExecArray): [start: number, end: number] {
  const [whole = [0, 0], group] = match.indices ?? [];
  if (kind !== 'email') return kind === 'card' ? whole : (group ?? whole);
  const before = match.input.slice(Math.max(0, match.index - 64), match.index);
  return [match.index - (LOCAL_PART.exec(before)?.[0].length ?? 0), group?.[1] ?? 0];
}

function findWith({ kind, pattern, grade, mayEndEarly }: Recogniser, text: string, found: Finding[]): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start, end] = spanOf(kind, match);
    let value = text.slice(start, end);
    let graded = grade(value);
    while (!graded && mayEndEarly && value.length > 8) {
      value = value.slice(0, Math.max(0, value.search(/[^A-Za-z\d][A-Za-z\d]*$/)));
      graded = value.length > 6 && grade(value);
    }
    if (graded) found.push({ kind, start, end: start + value.length, isAlike: (other) => grade(other) === graded });
    // A value may begin inside a candidate that was none.
    if (mayEndEarly) pattern.lastIndex = graded ? start + value.length : match.index + 1;
  }
}

/** In order. Where findings overlap, the one listed first stands. */
export function withoutOverlaps(findings: Finding[], length: number): Finding[] {
  if (findings.length < 2) return findings;
  const taken = new Uint8Array(length);
  return findings
    .filter(({ start, end }) => !taken.subarray(start, end).includes(1) && taken.fill(1, start, end))
    .sort((a, b) => a.start - b.start);
}

// Most texts hold nothing, and one quick look spares them all the patterns of a kind.
const MAY_HOLD_SECRET = new RegExp(`${KEY_PREFIX}|A[KS]IA|eyJ|PRIVATE KEY|earer |: Basic `);
const MAY_HOLD_PASSWORD = /:\/\/|pass|pwd|secret|token|key/i;
const MAY_HOLD_ADDRESS = /\d\.\d{1,3}\.\d|:[\da-f]{0,4}:/i;
const MAY_HOLD_NUMBER = /\d(?:[^A-Za-z\d]{0,3}\d){6}/;

/** A field that is named for phones may list several. */
const listedPhones = (text: string): Finding[] =>
  [...text.matchAll(/[^,;|\n]+/g)]
    .filter(([value]) => !/[a-z]/i.test(value) && isPhoneLength(value))
    .map(({ index, 0: value }) => ({ kind: 'phone', start: index, end: index + value.length }));

export async function loadRecognisers(): Promise<FindPersonal> {
  const { email, long } = await numberRecognisers();
  const findPlain = (text: string, name: string): Finding[] => {
    const found: Finding[] = [];
    if (text.length < 6) return found;
    const using = (recognisers: readonly Recogniser[]): void => {
      for (const recogniser of recognisers) findWith(recogniser, text, found);
    };
    if (IS_PASSWORD_NAME.test(name)) return [{ kind: 'secret', start: 0, end: text.length }];
    if (MAY_HOLD_SECRET.test(text)) using(SECRETS);
    if (MAY_HOLD_PASSWORD.test(text)) using(PASSWORDS);
    if (text.includes('@') || text.includes('%40')) using([email]);
    if (MAY_HOLD_ADDRESS.test(text)) using(ADDRESSES);
    if (MAY_HOLD_NUMBER.test(text)) {
      using(long);
      if (IS_PHONE_NAME.test(name)) for (const phone of listedPhones(text)) found.push(phone);
    }
    if (IS_SECRET_NAME.test(name) && !/\s/.test(text)) found.push({ kind: 'secret', start: 0, end: text.length });
    return withoutOverlaps(found, text.length);
  };
  return (text, name = '') => asEscaped(text, findPlain(unescaped(text), name));
}
