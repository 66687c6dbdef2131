import { unescape as unescapeUrl } from 'node:querystring';
import { InputError } from '../base/errors.js';

/**
 * A request as it goes on the wire: one buffer, or several that are written together. `release` says that no socket
 * reads them any more.
 */
export type Wire = Buffer | (readonly Buffer[] & { release?(): void });

export interface RequestHead {
  method: string;
  url: URL;
  headers: Record<string, string>;
}

/** Up to this size, copying a request is cheaper than writing it in parts. */
const COPY_BYTES = 8192;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
const FRAMING_HEADERS = ['content-length', 'transfer-encoding'];

/** A header's value as it is sent. Throws if the header cannot be; the message never quotes a value. */
export function headerValue(name: string, given: string): string {
  const value = given.trim();
  if (!HEADER_NAME.test(name)) throw new InputError('a header name may hold only letters, digits and hyphens.');
  if (FRAMING_HEADERS.includes(name.toLowerCase()))
    throw new InputError(`remove the header ${name}: railgauge sets it.`);
  if (!HEADER_VALUE.test(value)) {
    throw new InputError(`the header ${name} holds a line break or another character that HTTP does not allow.`);
  }
  if (/^(Bearer|Basic)$/i.test(value)) {
    throw new InputError(`the header ${name} has no key after "${value}"; is its variable set?`);
  }
  return value;
}

/** The headers that are sent: the user's over the defaults, and the URL's user and password as Basic auth. */
export function requestHeaders({ url, headers }: Omit<RequestHead, 'method'>): Record<string, string> {
  const all = new Map([
    ['host', url.host],
    ['content-type', 'application/json'],
    // Without it a server may use any coding. Compression would also hold back a stream's tokens.
    ['accept-encoding', 'identity'],
  ]);
  if (url.username || url.password) {
    const login = Buffer.from(`${unescapeUrl(url.username)}:${unescapeUrl(url.password)}`);
    all.set('authorization', `Basic ${login.toString('base64')}`);
  }
  for (const [name, value] of Object.entries(headers)) all.set(name.toLowerCase(), headerValue(name, value));
  return Object.fromEntries(all);
}

export function serialiseHead(head: RequestHead): string {
  const lines = Object.entries(requestHeaders(head)).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${head.method} ${head.url.pathname}${head.url.search} HTTP/1.1\r\n${lines.join('')}`;
}

/** A copy of a request's head, without the empty line that ends it, and of its body. */
export function splitWire(wire: Wire): { head: string; body: Buffer } {
  const bytes = Buffer.concat([wire].flat());
  const end = bytes.indexOf('\r\n\r\n');
  return { head: bytes.toString('latin1', 0, end + 2), body: bytes.subarray(end + 4) };
}

/** A request's bytes, and where each blank stands in them, in order. It can be posted to another thread. */
export interface Template {
  bytes: Uint8Array;
  slots: readonly { offset: number; blank: number }[];
}

/** The same memory as a Buffer, which is what a posted one stops being. */
export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

/**
 * A request serialised before the clock starts. Wherever one of its `blanks` stands, a value of the same length
 * is written at send time, so that a new cache salt costs no new serialisation.
 */
export class PreparedRequest {
  readonly #bytes: Buffer;
  readonly #slots: Template['slots'];
  #spare: Buffer | null = null;

  constructor(readonly template: Template) {
    this.#bytes = asBuffer(template.bytes);
    this.#slots = template.slots;
  }

  static of(head: string, body: string | Buffer, blanks: readonly string[] = []): PreparedRequest {
    const bodyBytes = Buffer.byteLength(body);
    const fullHead = `${head}content-length: ${bodyBytes}\r\n\r\n`;
    const bytes = Buffer.allocUnsafe(fullHead.length + bodyBytes);
    bytes.write(fullHead, 'latin1');
    if (typeof body === 'string') bytes.write(body, fullHead.length);
    else body.copy(bytes, fullHead.length);
    const slots: Template['slots'][number][] = [];
    blanks.forEach((text, blank) => {
      let offset = bytes.indexOf(text, fullHead.length);
      for (; offset >= 0; offset = bytes.indexOf(text, offset + text.length)) slots.push({ offset, blank });
    });
    return new PreparedRequest({ bytes, slots: slots.sort((a, b) => a.offset - b.offset) });
  }

  /** `values` are ASCII, in the order of the blanks. */
  fill(values: readonly string[]): Wire {
    if (this.#slots.length === 0) return this.#bytes;
    if (this.#bytes.length <= COPY_BYTES) return this.#filledCopy(values);
    if (this.#slots.length > 2) return this.#lentCopy(values);
    const parts: Buffer[] = [];
    let from = 0;
    for (const { offset, blank } of this.#slots) {
      const value = Buffer.from(values[blank] ?? '', 'latin1');
      parts.push(this.#bytes.subarray(from, offset), value);
      from = offset + value.length;
    }
    parts.push(this.#bytes.subarray(from));
    return parts;
  }

  /** Hundreds of parts are slow to write, and a new long copy is slow to get memory for, so one copy is used again. */
  #lentCopy(values: readonly string[]): Wire {
    const copy = this.#spare ?? Buffer.from(this.#bytes);
    this.#spare = null;
    const filled = values.map((value) => Buffer.from(value, 'latin1'));
    for (const { offset, blank } of this.#slots) copy.set(filled[blank] ?? [], offset);
    const release = (): void => {
      this.#spare = copy;
    };
    return Object.assign([copy], { release });
  }

  #filledCopy(values: readonly string[]): Buffer {
    const copy = Buffer.from(this.#bytes);
    for (const { offset, blank } of this.#slots) copy.write(values[blank] ?? '', offset, 'latin1');
    return copy;
  }
}
