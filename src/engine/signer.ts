import { InputError, messageOf } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { systemClock } from '../load/clock.js';
import { headerValue, splitWire } from '../load/request.js';
import type { Exchange, Transport } from '../load/transport.js';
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
export class Signer {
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

  /** A request that cannot be signed is not sent, and ends with a cause that names the module. */
  send(exchange: Exchange, transport: Transport): void {
    const { head, body } = splitWire(exchange.wire);
    const [start = '', ...lines] = head.trimEnd().split('\r\n');
    const [method = '', path = ''] = start.split(' ');
    let abandoned = false;
    exchange.heldUntil = Number.POSITIVE_INFINITY;
    exchange.heldFor = `${this.name}: sign gave no headers in time`;
    exchange.carrier = {
      abandon() {
        abandoned = true;
      },
    };

    const release = (): void => {
      exchange.heldUntil = systemClock.now();
      exchange.carrier = null;
    };
    const fail = (what: string, error: unknown): void => {
      this.problem = messageOf(error);
      // A transport never ends a request from within `send`.
      setImmediate(() => {
        if (abandoned) return;
        release();
        exchange.end(`${this.name}: sign ${what}`, exchange.heldUntil);
      });
    };
    const finish = (result: unknown): void => {
      if (abandoned) return;
      let headers: Map<string, string>;
      try {
        headers = headersIn(result);
      } catch (error) {
        fail('returned no valid headers', error);
        return;
      }
      const kept = lines.filter((line) => !headers.has(line.slice(0, line.indexOf(':'))));
      const added = [...headers].map(([name, value]) => `${name}: ${value}`);
      if (!(exchange.wire instanceof Uint8Array)) exchange.wire.release?.();
      exchange.wire = [Buffer.from([start, ...kept, ...added, '\r\n'].join('\r\n'), 'latin1'), body];
      exchange.secrets = [...headers.values()];
      release();
      transport.send(exchange);
    };

    let result: ReturnType<Sign>;
    try {
      result = this.#sign({ method, url: this.origin + path, body });
    } catch (error) {
      fail('threw', error);
      return;
    }
    if (result instanceof Promise) result.then(finish, (error) => fail('threw', error));
    else finish(result);
  }
}
