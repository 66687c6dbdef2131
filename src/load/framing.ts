const STATUS_LINE = /^HTTP\/(\d)\.(\d) (\d{3})(?: |$)/;
const USUAL_STATUS_LINE = Buffer.from('http/1.1 200 ');
const [LENGTH, TRANSFER, CONNECTION, CODING] = [
  'content-length:',
  'transfer-encoding:',
  'connection:',
  'content-encoding:',
].map((name) => Buffer.from(name)) as [Buffer, Buffer, Buffer, Buffer];
const [CHUNKED, KEEP_ALIVE] = [Buffer.from(' chunked'), Buffer.from(' keep-alive')];
const [SPACE, ZERO, CAPITAL_A] = [32, 48, 65];

const lower = (byte: number): number => (byte >= CAPITAL_A && byte < CAPITAL_A + 26 ? byte + 32 : byte);

/** In any letter case. `word` is in lower case. */
function startsWith(bytes: Buffer, from: number, to: number, word: Buffer): boolean {
  if (to - from < word.length) return false;
  for (let index = 0; index < word.length; index++)
    if (lower(bytes[from + index] as number) !== word[index]) return false;
  return true;
}

const equals = (bytes: Buffer, from: number, to: number, word: Buffer): boolean =>
  to - from === word.length && startsWith(bytes, from, to, word);

function listIn(bytes: Buffer, from: number, to: number): string[] {
  const text = bytes.toString('latin1', from, to).toLowerCase();
  return text.match(/[^\s,]+/g) ?? [];
}

/** -1 unless it is a space and a few digits, as nearly every length is. */
function plainNumberIn(bytes: Buffer, from: number, to: number): number {
  if (bytes[from] !== SPACE || to - from < 2 || to - from > 10) return -1;
  let value = 0;
  for (let at = from + 1; at < to; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit < 0 || digit > 9) return -1;
    value = 10 * value + digit;
  }
  return value;
}

/**
 * What a reply's head says of where the reply ends (RFC 9112, section 6.3). That is all that the timing thread needs of
 * it, and reading only this makes no strings for a usual head.
 */
export class Framing {
  /** 0 before the status line. */
  status = 0;
  /** -1 when none is stated. */
  length = -1;
  chunked = false;
  keepsAlive = false;
  mayBeCoded = false;
  #closes = false;

  /** Takes a line of the head, without its line break. Returns false if it cannot be HTTP. */
  take(bytes: Buffer, from: number, to: number): boolean {
    if (this.status === 0) return this.#takeStatus(bytes, from, to);
    if (startsWith(bytes, from, to, LENGTH)) return this.#takeLength(bytes, from + LENGTH.length, to);
    if (startsWith(bytes, from, to, TRANSFER)) this.#takeTransfer(bytes, from + TRANSFER.length, to);
    else if (startsWith(bytes, from, to, CONNECTION)) this.#takeConnection(bytes, from + CONNECTION.length, to);
    else if (startsWith(bytes, from, to, CODING)) this.mayBeCoded = true;
    return true;
  }

  /** Whatever the headers say. */
  get hasNoBody(): boolean {
    return this.status === 204 || this.status === 304;
  }

  #takeStatus(bytes: Buffer, from: number, to: number): boolean {
    this.length = -1;
    this.chunked = this.mayBeCoded = this.#closes = false;
    if (startsWith(bytes, from, to, USUAL_STATUS_LINE)) {
      this.status = 200;
      this.keepsAlive = true;
      return true;
    }
    const [, major, minor, status] = STATUS_LINE.exec(bytes.toString('latin1', from, to)) ?? [];
    this.status = Number(status ?? 0);
    this.keepsAlive = Number(major) > 0 && Number(minor) > 0;
    return this.status > 0;
  }

  #takeLength(bytes: Buffer, from: number, to: number): boolean {
    let length = plainNumberIn(bytes, from, to);
    if (length < 0) {
      const [only = '', ...others] = new Set(listIn(bytes, from, to));
      if (others.length > 0 || !/^\d+$/.test(only)) return false;
      length = Number(only);
    }
    if (this.length >= 0 && this.length !== length) return false;
    this.length = length;
    return true;
  }

  #takeTransfer(bytes: Buffer, from: number, to: number): void {
    this.chunked = equals(bytes, from, to, CHUNKED);
    if (this.chunked) return;
    this.chunked = listIn(bytes, from, to).at(-1) === 'chunked';
    this.mayBeCoded = true;
  }

  #takeConnection(bytes: Buffer, from: number, to: number): void {
    if (equals(bytes, from, to, KEEP_ALIVE)) {
      this.keepsAlive = !this.#closes;
      return;
    }
    const options = listIn(bytes, from, to);
    this.#closes ||= options.includes('close');
    this.keepsAlive = !this.#closes && (this.keepsAlive || options.includes('keep-alive'));
  }
}
