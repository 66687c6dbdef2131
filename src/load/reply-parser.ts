import { CAUSES, MAX_REPLY_BYTES } from './failure.js';
import { Framing } from './framing.js';
import { Reply } from './reply.js';

/** What a piece costs its reader beyond its bytes; it bounds a reply that drips a byte at a time. */
const PIECE_BYTES = 200;
const MAX_HELD_BYTES = 4 * MAX_REPLY_BYTES;
/** A connection keeps a buffer of up to the larger size from one reply to the next. */
const KEPT_BYTES = { first: 1024, most: 64 * 1024 };
const [CR, LF, SEMICOLON, SPACE, TAB] = [13, 10, 59, 32, 9];
const BAD = -1;

/** What the next bytes are. */
type Part = 'head' | 'body' | 'chunk size' | 'chunk' | 'chunk end' | 'trailer' | 'ended';

function hexDigit(byte: number): number {
  if (byte >= 48 && byte <= 57) return byte - 48;
  const letter = byte | 32;
  return letter >= 97 && letter <= 102 ? letter - 87 : BAD;
}

function chunkSizeIn(bytes: Buffer, from: number, to: number): number {
  let size = 0;
  for (let at = from; at < to; at++) {
    const byte = bytes[at] as number;
    const digit = hexDigit(byte);
    if (digit === BAD) return at > from && (byte === SEMICOLON || byte === SPACE || byte === TAB) ? size : BAD;
    size = Math.min(16 * size + digit, 2 * MAX_REPLY_BYTES);
  }
  return to > from ? size : BAD;
}

/**
 * Turns the bytes of one connection into replies, one at a time. It is written here, since a general parser makes
 * strings for every header and a buffer for every chunk, and their garbage would stop the thread that times.
 */
export class ReplyParser {
  /** Whether the connection can carry another request after the reply that just ended. */
  reusable = false;
  /** Bytes of the current reply seen so far, and the memory that they hold. */
  wireBytes = 0;
  heldBytes = 0;
  readonly #framing = new Framing();
  #part: Part = 'head';
  /** The head and the body so far, and after them any line that has not ended. */
  #kept: Buffer = Buffer.allocUnsafe(KEPT_BYTES.first);
  #keptBytes = 0;
  #lineStart = 0;
  #bodyStart = 0;
  /** Of the body or the chunk. A body that ends with the connection has more than any reply may. */
  #bytesLeft = 0;
  #marks: number[] = [];

  /** The reply once it is whole, the cause if it never will be, or null while more is to come. */
  feed(bytes: Buffer, length: number, atMs: number): Reply | string | null {
    const whole = this.wireBytes === 0 ? this.#takeWhole(bytes, length, atMs) : null;
    if (whole) return whole;
    this.wireBytes += length;
    this.heldBytes += length;
    if (this.wireBytes > MAX_REPLY_BYTES || this.heldBytes > MAX_HELD_BYTES) return CAUSES.tooLarge;
    if (this.#keptBytes + length > this.#kept.length) this.#grow(this.#keptBytes + length);
    let at = 0;
    while (at < length && this.#part !== 'ended') {
      const isData = this.#part === 'body' || this.#part === 'chunk';
      at = isData ? this.#takeData(bytes, at, length, atMs) : this.#takeLine(bytes, at, length);
      if (at === BAD) {
        this.reusable = false;
        return CAUSES.notHttp;
      }
    }
    if (this.#part !== 'ended') return null;
    this.reusable = this.#framing.keepsAlive;
    // Bytes past the end of a reply would be taken for the start of the next.
    for (; at < length; at++) if (bytes[at] !== CR && bytes[at] !== LF) this.reusable = false;
    return this.#takeReply();
  }

  /** The server closed the connection, which ends a reply that states no length. */
  finish(): Reply | null {
    this.reusable = false;
    return this.#part === 'body' && this.#framing.length < 0 ? this.#takeReply() : null;
  }

  /** The usual case, in one pass and one copy: a reply that states its length, and came in one read. */
  #takeWhole(bytes: Buffer, length: number, atMs: number): Reply | null {
    const framing = this.#framing;
    let from = 0;
    let bodyStart = 0;
    for (let at = 1; at < length && bodyStart === 0; at++) {
      if (bytes[at] !== LF) continue;
      if (bytes[at - 1] !== CR) break;
      if (at - 1 === from) bodyStart = at + 1;
      else if (!framing.take(bytes, from, at - 1)) break;
      from = at + 1;
    }
    const { status } = framing;
    const isWhole = status >= 200 && !framing.hasNoBody && !framing.chunked && framing.length > 0;
    framing.status = 0;
    if (bodyStart === 0 || !isWhole || bodyStart + framing.length !== length) return null;
    this.reusable = framing.keepsAlive;
    const copy = Buffer.allocUnsafe(length);
    bytes.copy(copy, 0, 0, length);
    return new Reply(status, copy, bodyStart, [length, atMs], framing.mayBeCoded);
  }

  #grow(atLeast: number): void {
    const larger = Buffer.allocUnsafe(Math.max(atLeast, 2 * this.#kept.length));
    this.#kept.copy(larger, 0, 0, this.#keptBytes);
    this.#kept = larger;
  }

  #takeData(bytes: Buffer, from: number, length: number, atMs: number): number {
    const count = Math.min(this.#bytesLeft, length - from);
    bytes.copy(this.#kept, this.#keptBytes, from, from + count);
    this.#keptBytes += count;
    this.#lineStart = this.#keptBytes;
    const marks = this.#marks;
    if (marks.length > 0 && marks[marks.length - 1] === atMs) marks[marks.length - 2] = this.#keptBytes;
    else {
      marks.push(this.#keptBytes, atMs);
      this.heldBytes += PIECE_BYTES;
    }
    this.#bytesLeft -= count;
    if (this.#bytesLeft === 0) this.#part = this.#part === 'chunk' ? 'chunk end' : 'ended';
    return from + count;
  }

  #takeLine(bytes: Buffer, from: number, length: number): number {
    const kept = this.#kept;
    let end = this.#keptBytes;
    let at = from;
    let byte = 0;
    while (at < length && byte !== LF) {
      byte = bytes[at++] as number;
      kept[end++] = byte;
    }
    this.#keptBytes = end;
    if (byte !== LF) return at;
    const start = this.#lineStart;
    const isGood = this.#endLine(start, end - start > 1 && kept[end - 2] === CR ? end - 2 : end - 1);
    this.#lineStart = this.#keptBytes;
    return isGood ? at : BAD;
  }

  #endLine(from: number, to: number): boolean {
    const framing = this.#framing;
    if (this.#part !== 'head' || to === from) this.#keptBytes = from;
    if (this.#part === 'head') {
      if (to > from) return framing.take(this.#kept, from, to);
      if (framing.status > 0) this.#endHead();
    } else if (this.#part === 'chunk size') {
      this.#bytesLeft = chunkSizeIn(this.#kept, from, to);
      this.#part = this.#bytesLeft === 0 ? 'trailer' : 'chunk';
      return this.#bytesLeft !== BAD;
    } else if (this.#part === 'chunk end') {
      this.#part = 'chunk size';
      return to === from;
    } else if (to === from) this.#part = 'ended';
    return true;
  }

  #endHead(): void {
    const framing = this.#framing;
    this.#bodyStart = this.#keptBytes;
    if (framing.status < 200) framing.status = this.#keptBytes = 0;
    else if (framing.hasNoBody) this.#part = 'ended';
    else if (framing.chunked) this.#part = 'chunk size';
    else {
      this.#bytesLeft = framing.length < 0 ? 2 * MAX_REPLY_BYTES : Math.min(framing.length, 2 * MAX_REPLY_BYTES);
      this.#part = this.#bytesLeft === 0 ? 'ended' : 'body';
    }
  }

  #takeReply(): Reply {
    const framing = this.#framing;
    const isLarge = this.#kept.length > KEPT_BYTES.most;
    const bytes = isLarge ? this.#kept.subarray(0, this.#keptBytes) : Buffer.allocUnsafe(this.#keptBytes);
    if (isLarge) this.#kept = Buffer.allocUnsafe(KEPT_BYTES.first);
    else this.#kept.copy(bytes, 0, 0, this.#keptBytes);
    const reply = new Reply(framing.status, bytes, this.#bodyStart, this.#marks, framing.mayBeCoded);
    this.#part = 'head';
    this.#marks = [];
    framing.status = this.#keptBytes = this.#lineStart = this.wireBytes = this.heldBytes = 0;
    return reply;
  }
}
