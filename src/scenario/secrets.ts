import { unescape as unescapeUrl } from 'node:querystring';
import { pathKey, type Substitution } from './environment.js';
import type { Path } from './problems.js';
import { mapLeaves } from './tree.js';

export const MASK = '***';

const SECRET_KEY = /(key|token|secret|password|passwd|passphrase|credentials?|authorization|auth)$/i;
/** Values from the environment are taken for secrets, except under these keys, which reports must show. */
const PUBLIC_KEY = /^(name|baseline|api|model|guard|server|corpus|documents|trace|arrivals|cache|listen)$/;
export const PLAIN_HEADER = /^(content-type|accept|accept-encoding|connection|host)$/i;
/** Keys known by their shape, or by the word before them. The secret is the last group. */
const SECRET_IN_TEXT = [
  /(\b(?:Bearer|Basic) +)([\w.~+/=-]{12,})/g,
  /(\b)((?:sk|pk|nvapi|xox[a-z])-[\w-]{12,}|(?:hf|gsk|gh[a-z])_\w{16,})/g,
  /((?:--[\w-]{0,40}(?:key|token|secret|password)[= ]+|\b[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)=)["']?)([^\s"'$][^\s"']*)/g,
];
/** Shorter values would match ordinary words and numbers. */
const MIN_SECRET_LENGTH = 4;
const URL_LOGIN = /^([a-z]+:\/\/)([^/?#]*)@/i;
const URL_QUERY_VALUE = /([?&](?:[^=&#]*=)?)([^&#]+)/g;
/** In a path, a part that is no ordinary word may be a token. */
const TOKEN_IN_PATH = /(?<=\/)(?![a-z_-]{1,19}(?:\/|$))[^/]{6,}/g;
const HAS_REFERENCE = /\$\{\w+\}/;

/** Keeps a run's secrets out of whatever is printed or stored. */
export class Secrets {
  readonly #known = new Set<string>();
  #pattern: RegExp | null = null;

  /** Takes known secrets out of someone else's text, such as a server's error. */
  redact(text: string): string {
    if (this.#known.size === 0) return text;
    this.#pattern ??= new RegExp(
      [...this.#known]
        .sort((a, b) => b.length - a.length)
        .map((secret) => secret.replace(/[^\w\s]/g, (character) => `\\u${hex(character)}`))
        .join('|'),
      'g',
    );
    return text.replace(this.#pattern, MASK);
  }

  /** A word of the command line, as run.json keeps it. */
  maskWord(word: string): string {
    return this.redact(word.replace(/^(--[\w-]+=)?(.*)$/s, (_, flag = '', rest) => flag + this.#maskText(rest)));
  }

  /** The scenario as run.json keeps it, with `${NAME}` unexpanded and secrets masked. They are remembered. */
  mask(scenario: unknown, substitutions: ReadonlyMap<string, Substitution>): unknown {
    return mapLeaves(scenario, (leaf, path) => {
      const substitution = substitutions.get(pathKey(path));
      const masked = this.#maskLeaf(leaf, path);
      if (!substitution) return masked;
      if (typeof leaf === 'string' && !PUBLIC_KEY.test(String(path.at(-1))))
        this.#addFromEnvironment(leaf, substitution);
      // Only a scheme such as "Bearer" may stand beside the reference; anything else may be half of a secret.
      const onlyReference = /^([A-Za-z]+ )?\$\{\w+\}$/.test(substitution.typed);
      return masked === MASK && !onlyReference ? MASK : this.#maskText(substitution.typed);
    });
  }

  /** Where a value gives a URL's host, only what follows the host can be secret. */
  #addFromEnvironment(expanded: string, { values }: Substitution): void {
    const url = URL.canParse(expanded) ? new URL(expanded) : null;
    for (const value of values) {
      const givesHost = url?.host && (value.includes(url.host) || url.host.includes(value));
      for (const secret of givesHost ? (url.pathname.match(TOKEN_IN_PATH) ?? []) : [value]) this.#add(secret);
    }
  }

  #maskLeaf(leaf: unknown, path: Path): unknown {
    const key = String(path.findLast((part) => typeof part === 'string'));
    if (path.at(-2) === 'headers') return PLAIN_HEADER.test(key) ? MASK : this.#hide(String(leaf));
    // A gate's keys are names of cases, and the key of `tls` is a path.
    const isSecretKey = SECRET_KEY.test(key) && path[0] !== 'gate' && !(key === 'key' && path.at(-2) === 'tls');
    if (isSecretKey && (typeof leaf === 'string' || typeof leaf === 'number')) return this.#hide(String(leaf));
    return typeof leaf === 'string' ? this.#maskText(leaf) : leaf;
  }

  #maskText(text: string): string {
    const keep = (_: string, before: string, secret: string): string =>
      before + (HAS_REFERENCE.test(secret) && !secret.replace(/\$\{\w+\}|:/g, '') ? secret : this.#hide(secret));
    const inUrl = /^(https?:\/\/|\$\{\w+\})\S*$/i.test(text)
      ? text.replace(URL_LOGIN, (all, scheme, login) => `${keep(all, scheme, login)}@`).replace(URL_QUERY_VALUE, keep)
      : text;
    return SECRET_IN_TEXT.reduce((result, pattern) => result.replace(pattern, keep), inUrl);
  }

  #hide(secret: string): string {
    const whole = secret.trim();
    const decoded = unescapeUrl(whole);
    // A server may echo only the token after "Bearer", one cookie, or the password of a login.
    const parts = whole.replace(/^[A-Za-z]+ +/, '').split(/; */);
    const tails = parts.map((part) => unescapeUrl(part.replace(/^[^:=]*[:=](?=[^=])/, '')));
    for (const form of [whole, decoded, Buffer.from(decoded).toString('base64'), ...parts, ...tails]) this.#add(form);
    return MASK;
  }

  #add(secret: string): void {
    if (secret.trim().length < MIN_SECRET_LENGTH) return;
    const inJson = JSON.stringify(secret.trim()).slice(1, -1);
    const inUrl = new URLSearchParams({ '': secret.trim() }).toString().slice(1);
    for (const form of [secret.trim(), inJson, inJson.replaceAll('/', '\\/'), inUrl]) this.#known.add(form);
    this.#pattern = null;
  }
}

function hex(character: string): string {
  return character.charCodeAt(0).toString(16).padStart(4, '0');
}
