/** How every prompt of the benchmark opens, as JSON. railgauge's check calls and warm-up calls open otherwise. */
const OPENING = Buffer.from('"Question ');
const LENGTH = Buffer.from('\ncontent-length:');
const HEAD_END = 0x0d0a0d0a;
/** How much of a body is searched for the opening. */
const SEARCHED_BYTES = 256;
const [CR, ZERO, NINE, CAPITAL_A, CAPITAL_Z, CAPITAL_P] = [13, 48, 57, 65, 90, 80];

/** Finds where a connection's requests end, and makes no objects. No sender here pipelines, or chunks its bodies. */
export class RequestScanner {
  /** These two describe the request that has just ended. */
  isPost = false;
  isPrompt = false;
  #begun = false;
  #inBody = false;
  #lastFour = 0;
  #matched = 0;
  #missing = 0;
  #searched = 0;

  /** True when these bytes end a request. */
  feed(bytes: Uint8Array, length: number): boolean {
    if (!this.#begun) {
      this.#begun = true;
      this.isPost = bytes[0] === CAPITAL_P;
      this.isPrompt = false;
      this.#lastFour = this.#matched = this.#missing = this.#searched = 0;
    }
    let at = 0;
    while (!this.#inBody && at < length) this.#readHead(bytes[at++] as number);
    if (!this.#inBody) return false;
    this.#missing -= length - at;
    for (; !this.isPrompt && at < length && this.#searched < SEARCHED_BYTES; at++, this.#searched++) {
      this.#matched = bytes[at] === OPENING[this.#matched] ? this.#matched + 1 : Number(bytes[at] === OPENING[0]);
      this.isPrompt = this.#matched === OPENING.length;
    }
    if (this.#missing > 0) return false;
    this.#begun = this.#inBody = false;
    return true;
  }

  #readHead(byte: number): void {
    if (this.#matched < LENGTH.length) {
      const small = byte >= CAPITAL_A && byte <= CAPITAL_Z ? byte + 32 : byte;
      this.#matched = small === LENGTH[this.#matched] ? this.#matched + 1 : 0;
    } else if (byte === CR) this.#matched = 0;
    else if (byte >= ZERO && byte <= NINE) this.#missing = this.#missing * 10 + byte - ZERO;
    this.#lastFour = ((this.#lastFour & 0x3fffff) << 8) | byte;
    if (this.#lastFour !== HEAD_END) return;
    this.#inBody = true;
    this.#matched = 0;
  }
}
