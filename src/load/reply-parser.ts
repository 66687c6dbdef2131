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
    this.#parser[HTTPParser.kOnHeadersComplete] = (info): undefined => {
      this.#status = info.statusCode ?? 0;
      this.#headers = info.headers;
      // Given a length that is not a whole number, the library would loop for ever.
      const length = (this.#parser as { body_bytes?: number | null }).body_bytes ?? 0;
      if (!Number.isInteger(length) || length < 0) throw new RangeError('bad length');
      this.reusable = info.shouldKeepAlive && !this.#ended;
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
