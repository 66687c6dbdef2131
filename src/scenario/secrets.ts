import { unescape as unescapeUrl } from 'node:querystring';
import { at } from '../base/json.js';
import { isCommand, pathKey, type Substitution } from './environment.js';
import { abridged } from './fingerprint.js';
import type { Path } from './problems.js';
import { MASK, MIN_SECRET_LENGTH, SecretSearch } from './secret-search.js';
import { mapLeaves } from './tree.js';

export { MASK };

/** Tested on a name in snake case. */
const SECRET_NAME =
  /(keys?|token|secrets?|passwords?|passwd|passphrase|credentials?|authorization|auth|cookies?|signature|(^|_)(pass|pwd|creds|jwt|bearer))$/;
/** In a request's body, where `max_tokens` and `stop_tokens` are settings. */
const SECRET_TOKENS = /(^|(access|api|auth|bearer|id|refresh|session)_)tokens$/;
/** Values from the environment are taken for secrets, except under these keys, which reports must show. */
const PUBLIC_KEY = /^(name|baseline|api|model|guard|server|corpus|documents|trace|arrivals|cache|listen)$/;
export const PLAIN_HEADER = /^(content-type|accept|accept-encoding|connection|host)$/i;
/** Keys known by their shape, or by the word before them. The secret is the last group. */
const SECRET_IN_TEXT = [
  /(\b(?:Bearer|Basic) +)([\w.~+/=-]{12,})/g,
  /(\b)((?:sk|pk|nvapi|xox[a-z])-[\w-]{12,}|(?:hf|gsk|gh[a-z])_\w{16,})/g,
  /((?:--[\w-]{0,40}(?:key|token|secret|password)[= ]+|\b\w{0,60}(?:key|token|secret|password|passwd)=)["']?)([^\s"'$*][^\s"']*)/gi,
  /((?:-H|--header)[= ]{0,4}["'][\w-]{0,40}(?:key|token|secret|auth|cookie)[\w-]{0,40}: {0,4})([^\s"'$*][^"'$\n]*(?=["']))/gi,
  /(\s(?:-u|--user)[= ]{0,4}["']?[a-z][^\s"':]{0,100}:)([^\s"'$*][^\s"']*)/gi,
];
/** In the command line, a shorter one is more likely part of a file's name. */
const MIN_SECRET_IN_WORD = 8;
const WHOLE_URL = /^(https?:\/\/|\$\{\w+\}|\/)\S*$/i;
const URL_IN_TEXT = /\b[a-z][a-z\d+.-]{0,20}:\/\/[^\s"'<>]+/gi;
const URL_LOGIN = /^([a-z][a-z\d+.-]*:\/\/)([^/?#]*)@/i;
const URL_QUERY_VALUE = /([?&](?:[^=&#]*=)?)([^&#]+)/g;
/** In a path, a part that is no ordinary word may be a token. */
const TOKEN_IN_PATH = /(?<=\/)(?![a-z_-]{1,19}(?:\/|$))[^/]{6,}/g;
const HAS_REFERENCE = /\$\{\w+\}/;
const HEADER_WORD = /^(--header=|-H=?)?(\s*[^\s:]+\s*:\s*)(.*)$/s;

const snakeCase = (name: string): string => name.replace(/([a-z])([A-Z])|-/g, '$1_$2').toLowerCase();

/** The part of a path that lies within the settings of a server. Only there does a key's name tell of a secret. */
function withinServer(scenario: unknown, path: Path): Path {
  const isServer = (length: number): boolean =>
    ['url', 'api'].some((key) => at(scenario, ...(path.slice(0, length) as string[]), key) !== undefined);
  const start = path.findIndex((_, length) => length > 0 && isServer(length));
  return start < 0 ? [] : path.slice(start);
}

/** A name such as `credentials` covers all that is below it. */
function isSecretPlace(path: Path): boolean {
  // The key of `tls` is a file's path.
  if (path.join('.') === 'tls.key') return false;
  return path.some((key) => {
    const name = snakeCase(String(key));
    return SECRET_NAME.test(name) || (path[0] === 'body' && SECRET_TOKENS.test(name));
  });
}

/** Keeps a run's secrets out of whatever is printed or stored. */
export class Secrets {
  readonly #known = new SecretSearch();
  /** Those that their name or shape marks as secrets. The others only may be, as any header's value may. */
  readonly #certain = new SecretSearch();
  readonly #headerValues = new Set<string>();

  /** Takes known secrets out of someone else's text, such as a server's error. */
  redact(text: string): string {
    return this.#known.mask(text);
  }

  /** A word of the command line, as run.json keeps it. What a header happens to share with another word stays there. */
  maskWord(word: string): string {
    const [, flag = '', name = '', value] = HEADER_WORD.exec(word) ?? [];
    if (value !== undefined && this.#headerValues.has(value.trim())) return flag + name + MASK;
    const masked = word.replace(/^(--[\w-]+=)?(.*)$/s, (_, own = '', rest) => own + this.#maskText(rest));
    return this.#certain.mask(masked);
  }

  /**
   * The scenario as run.json keeps it, with `${NAME}` unexpanded and secrets masked. They are remembered. A command or
   * a body may hold a secret that nothing marks, so their texts are abridged too.
   */
  mask(scenario: unknown, substitutions: ReadonlyMap<string, Substitution>): unknown {
    return mapLeaves(scenario, (leaf, path) => {
      const inServer = withinServer(scenario, path);
      const masked = this.#maskTyped(leaf, path, inServer, substitutions.get(pathKey(path)));
      if (typeof masked !== 'string' || masked === MASK) return masked;
      const kind = inServer[0] === 'body' ? 'body' : isCommand(path) && 'command';
      // That a secret was written out must still show.
      return kind ? abridged(masked, kind, path, masked.includes(MASK) ? MASK : '') : masked;
    });
  }

  #maskTyped(leaf: unknown, path: Path, inServer: Path, substitution: Substitution | undefined): unknown {
    const masked = this.#maskLeaf(leaf, path, inServer);
    if (!substitution) return masked;
    if (typeof leaf === 'string' && !PUBLIC_KEY.test(String(path.at(-1)))) this.#addFromEnvironment(leaf, substitution);
    // Only a scheme such as "Bearer" may stand beside the reference; anything else may be half of a secret.
    const onlyReference = /^([A-Za-z]+ )?\$\{\w+\}$/.test(substitution.typed);
    if (masked !== MASK || onlyReference) return this.#maskText(substitution.typed);
    if (path.at(-2) === 'headers') this.#headerValues.add(substitution.typed.trim());
    return MASK;
  }

  /** Where a value gives a URL's host, only what follows the host can be secret. */
  #addFromEnvironment(expanded: string, { values }: Substitution): void {
    const url = URL.canParse(expanded) ? new URL(expanded) : null;
    for (const value of values) {
      const givesHost = url?.host && (value.includes(url.host) || url.host.includes(value));
      for (const secret of givesHost ? (url.pathname.match(TOKEN_IN_PATH) ?? []) : [value]) this.#add(secret, true);
    }
  }

  #maskLeaf(leaf: unknown, path: Path, inServer: Path): unknown {
    if (path.at(-2) === 'headers') {
      const name = String(path.at(-1));
      if (PLAIN_HEADER.test(name)) return MASK;
      this.#headerValues.add(String(leaf).trim());
      return this.#hide(String(leaf), SECRET_NAME.test(snakeCase(name)));
    }
    if (isSecretPlace(inServer) && (typeof leaf === 'string' || typeof leaf === 'number')) {
      return this.#hide(String(leaf), true);
    }
    return typeof leaf === 'string' ? this.#maskText(leaf) : leaf;
  }

  #maskText(text: string): string {
    const keep = (before: string, secret: string, isCertain: boolean): string =>
      before +
      (HAS_REFERENCE.test(secret) && !secret.replace(/\$\{\w+\}|:/g, '') ? secret : this.#hide(secret, isCertain));
    const maskUrl = (url: string): string =>
      url
        .replace(URL_LOGIN, (_, scheme, login) => `${keep(scheme, login, true)}@`)
        .replace(URL_QUERY_VALUE, (_, name, value) =>
          keep(name, value, SECRET_NAME.test(snakeCase(name.slice(1, -1)))),
        );
    const inUrls = WHOLE_URL.test(text) ? maskUrl(text) : text.replace(URL_IN_TEXT, maskUrl);
    return SECRET_IN_TEXT.reduce(
      (result, pattern) => result.replace(pattern, (_, before, secret) => keep(before, secret, true)),
      inUrls,
    );
  }

  #hide(secret: string, isCertain: boolean): string {
    const whole = secret.trim();
    const decoded = unescapeUrl(whole);
    // A server may echo only the token after "Bearer", one cookie, or the password of a login.
    const parts = whole.replace(/^[A-Za-z]+ +/, '').split(/; */);
    const tails = parts.map((part) => unescapeUrl(part.replace(/^[^:=]*[:=](?=[^=])/, '')));
    for (const form of [whole, decoded, Buffer.from(decoded).toString('base64'), ...parts, ...tails]) {
      this.#add(form, isCertain);
    }
    return MASK;
  }

  #add(secret: string, isCertain: boolean): void {
    const whole = secret.trim();
    if (whole.length < MIN_SECRET_LENGTH) return;
    this.#known.add(whole, isCertain ? 'all' : 'unless-words');
    if (isCertain && whole.length >= MIN_SECRET_IN_WORD) this.#certain.add(whole, 'none');
  }
}
