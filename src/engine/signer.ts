import { InputError, messageOf } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { headerValue, splitWire, type Wire } from '../load/request.js';
import type { Signed, WireSigner } from '../load/signing.js';
import type { Sign } from '../scenario/arm.js';
import { MIN_SECRET_LENGTH, SecretSearch } from '../scenario/secret-search.js';

/** Shorter parts of a value would match ordinary words. */
const MIN_PART_LENGTH = 8;

/** Takes what `sign` returned for a request out of a server's words about it. Each request has values of its own. */
export function hideSigned(text: string, values: readonly string[]): string {
  if (values.length === 0 || text.length < MIN_SECRET_LENGTH) return text;
  const search = new SecretSearch();
  for (const value of values) {
    search.add(value, 'all');
    for (const part of value.split(/[\s,;="]+/)) if (part.length >= MIN_PART_LENGTH) search.add(part, 'none');
  }
  return search.mask(text);
}

function headersIn(result: unknown): Map<string, string> {
  if (!isRecord(result)) throw new Error("it must return an object, such as {'x-signature': '…'}.");
  const entries = result instanceof Map || result instanceof Headers ? [...result] : Object.entries(result);
  return new Map(
    entries.map(([name, value]) => {
      if (typeof value !== 'string' && !Number.isFinite(value)) throw new Error(`the header ${name} needs a text.`);
      return [String(name).toLowerCase(), headerValue(String(name), String(value))];
    }),
  );
}

/** Adds the headers of an arm's `sign` to each request, just before it is sent. */
export class Signer implements WireSigner {
  /** What last went wrong, in the module's own words: for the terminal, never for the log. */
  problem: string | undefined;
  readonly #sign: Sign;

  constructor(
    readonly name: string,
    sign: unknown,
    private readonly origin: string,
  ) {
    if (typeof sign !== 'function') {
      throw new InputError(
        `${name}: its default export must be a function, as in: export default ({method, url, body}) => ({'x-signature': …})`,
      );
    }
    this.#sign = sign as Sign;
  }

  /** A request that cannot be signed gets a cause that names the module. */
  async sign(wire: Wire): Promise<Signed | string> {
    const { head, body } = splitWire(wire);
    const [start = '', ...lines] = head.trimEnd().split('\r\n');
    const [method = '', path = ''] = start.split(' ');
    let failure = 'threw';
    try {
      const result = await this.#sign({ method, url: this.origin + path, body });
      failure = 'returned no valid headers';
      const headers = headersIn(result);
      const kept = lines.filter((line) => !headers.has(line.slice(0, line.indexOf(':'))));
      const added = [...headers].map(([name, value]) => `${name}: ${value}`);
      const signedHead = Buffer.from([start, ...kept, ...added, '\r\n'].join('\r\n'), 'latin1');
      return { bytes: Buffer.concat([signedHead, body]), secrets: [...headers.values()] };
    } catch (error) {
      this.problem = messageOf(error);
      return `${this.name}: sign ${failure}`;
    }
  }
}
