import { HTTPParser } from 'http-parser-js';
import { CAUSES, MAX_REPLY_BYTES } from './failure.js';
import { type Piece, Reply } from './reply.js';

/** What keeping a piece costs beyond its bytes; it bounds a reply that drips a byte at a time. */
const PIECE_BYTES = 200;
const MAX_HELD_BYTES = 4 * MAX_REPLY_BYTES;

// The library counts the last read of one reply toward the next one's headers, and so refuses some good replies.
// The limit on a whole reply covers headers too.
HTTPParser.maxHeaderSize = Number.POSITIVE_INFINITY;

/** The start of a reply that stated its length, up to its body. */
interface KnownHead {
  bytes: Buffer;
  status: number;
  headers: readonly string[];
  /** With the body. */
  length: number;
}

const KNOWN_HEADS = 4;
/** Most servers repeat a few heads byte for byte, and comparing one costs a fifth of parsing it. */
const knownHeads: KnownHead[] = [];

function remember({ status, rawHeaders, pieces }: Reply, bytes: Buffer, length: number): void {
  const headLength = bytes.indexOf('\r\n\r\n') + 4;
  // Anything but one head and then the body, such as chunks or an interim reply, has other lengths.
  if (pieces.length !== 1 || headLength < 4 || headLength + (pieces[0]?.bytes.length ?? 0) !== length) return;
  const head = { bytes: Buffer.from(bytes.subarray(0, headLength)), status, headers: rawHeaders, length };
  knownHeads.length = Math.min(knownHeads.unshift(head), KNOWN_HEADS);
}

const hasNoBody = (status: number): boolean => status < 200 || status === 204 || status === 304;

/** The library reads neither framing header as a list. This puts the last of `headers` in the form that it knows. */
function simplifyFraming(headers: string[]): void {
  const last = headers.length - 1;
  if (!headers[last]?.includes(',')) return;
  const name = headers[last - 1]?.toLowerCase();
  const [...values] = headers[last].toLowerCase().match(/[^\s,]+/g) ?? [];
  if (name === 'content-length' && new Set(values).size === 1) headers[last] = values[0] ?? '';
  if (name !== 'transfer-encoding') return;
  // One line for each coding means the same, and the library goes by the last.
  headers.splice(last - 1, 2, ...values.flatMap((coding) => [name, coding]));
}

/** What the library's parser has, and its types leave out. */
interface ParserState {
  body_bytes: number | null;
  chunk: Buffer | null;
  offset: number;
  end: number;
  parseHeader(line: string, headers: string[]): void;
}

/** Turns the bytes of one connection into replies, one at a time. */
export class ReplyParser {
  /** Whether the connection can carry another request after the reply that just ended. */
  reusable = false;
  /** Bytes of the current reply seen so far, and the memory that they hold. */
  wireBytes = 0;
  heldBytes = 0;
  readonly #parser = new HTTPParser(HTTPParser.RESPONSE);
  #status = 0;
  #headers: string[] = [];
  #pieces: Piece[] = [];
  #atMs = 0;
  #ended: Reply | null = null;

  constructor() {
    const state = this.#parser as unknown as ParserState;
    const { parseHeader } = state;
    state.parseHeader = (line, headers): void => {
      parseHeader.call(state, line, headers);
      simplifyFraming(headers);
    };
    this.#parser[HTTPParser.kOnHeadersComplete] = (info): number | undefined => {
      this.#status = info.statusCode ?? 0;
      this.#headers = info.headers;
      // Given a length that is not a whole number, the library would loop for ever.
      const length = state.body_bytes ?? 0;
      if (!Number.isInteger(length) || length < 0) throw new RangeError('bad length');
      this.reusable = info.shouldKeepAlive && !this.#ended;
      // 1 tells the library to read no body, whatever the headers say.
      return hasNoBody(this.#status) ? 1 : undefined;
    };
    this.#parser[HTTPParser.kOnBody] = (bytes): void => {
      if (bytes.length === 0) throw new RangeError('bad chunk size');
      // A copy, because all sockets read into one buffer.
      this.#pieces.push({ bytes: Buffer.from(bytes), atMs: this.#atMs });
      this.heldBytes += PIECE_BYTES;
    };
    this.#parser[HTTPParser.kOnMessageComplete] = (): void => {
      if (this.#status >= 200) this.#ended ??= new Reply(this.#status, this.#headers, this.#pieces);
      this.#pieces = [];
      // Bytes past the end of a reply would be taken for the start of the next.
      const { chunk, offset, end } = state;
      if (this.#ended && offset < end && /[^\r\n]/.test(chunk?.toString('latin1', offset, end) ?? ''))
        this.reusable = false;
    };
  }

  /** The reply once it is whole, the cause if it never will be, or null while more is to come. */
  feed(bytes: Buffer, length: number, atMs: number): Reply | string | null {
    const whole = this.wireBytes === 0;
    for (const head of whole ? knownHeads : []) {
      const headLength = head.bytes.length;
      if (head.length !== length || head.bytes.compare(bytes, 0, headLength) !== 0) continue;
      const body = Buffer.allocUnsafe(length - headLength);
      bytes.copy(body, 0, headLength, length);
      this.reusable = true;
      return new Reply(head.status, head.headers, [{ bytes: body, atMs }]);
    }
    const result = this.#parse(bytes, length, atMs);
    if (whole && result instanceof Reply && this.reusable) remember(result, bytes, length);
    return result;
  }

  #parse(bytes: Buffer, length: number, atMs: number): Reply | string | null {
    this.#atMs = atMs;
    this.wireBytes += length;
    this.heldBytes += length;
    if (this.wireBytes > MAX_REPLY_BYTES || this.heldBytes > MAX_HELD_BYTES) return CAUSES.tooLarge;
    try {
      if (typeof this.#parser.execute(bytes, 0, length) === 'number') return this.#take();
    } catch {
      // What a callback throws is thrown on; the library's own errors are returned.
    }
    this.reusable = false;
    return this.#take() ?? CAUSES.notHttp;
  }

  /** The server closed the connection, which ends a reply that states no length. */
  finish(): Reply | null {
    this.#parser.finish();
    this.reusable = false;
    return this.#take();
  }

  #take(): Reply | null {
    const reply = this.#ended;
    if (!reply) return null;
    this.#ended = null;
    this.wireBytes = this.heldBytes = 0;
    return reply;
  }
}
