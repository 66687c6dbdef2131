// Ended steps cross from the sender's thread as one block of memory: a count, that many numbers, and then bytes.
// Posting objects would cost each call more than sending it does.
import { type Answer, Call } from '../load/call.js';
import { Reply } from '../load/reply.js';

const FLAGS = { timedOut: 1, resent: 2, hasSecrets: 4, hasPauses: 8 };
/** In the place of a reply's status. */
const KINDS = { none: -1, cause: -2 };
const NUMBER_BYTES = Float64Array.BYTES_PER_ELEMENT;
const FIRST = { numbers: 8192, bytes: 256 * 1024 };
const NO_CONNECTION = -1;

/** A call as one of its steps ended. */
export interface EndedStep {
  call: Call;
  /** Which of the supply's first steps it began with, or -1 if it was never sent. */
  place: number;
  /** The call's number in its turn, by which its next step is ordered; -1 if none can follow. */
  ticket: number;
}

export class BatchWriter {
  #numbers = new Float64Array(FIRST.numbers);
  #bytes = Buffer.allocUnsafeSlow(FIRST.bytes);
  #count = 0;
  #byteCount = 0;

  /** In bytes. */
  get size(): number {
    return this.#count * NUMBER_BYTES + this.#byteCount;
  }

  add(call: Call, place: number, ticket: number): void {
    const { answers, secrets, pausesMs } = call;
    const at = this.#reserve(11);
    const numbers = this.#numbers;
    numbers[at] = place;
    numbers[at + 1] = ticket;
    numbers[at + 2] = call.seq;
    numbers[at + 3] = call.dueMs;
    numbers[at + 4] = call.sendLagMs;
    numbers[at + 5] = call.waitMs;
    numbers[at + 6] = call.latencyMs;
    numbers[at + 7] = call.readLagMs;
    numbers[at + 8] = call.connection ?? NO_CONNECTION;
    numbers[at + 9] =
      (call.timedOut ? FLAGS.timedOut : 0) |
      (call.resent ? FLAGS.resent : 0) |
      (secrets.length ? FLAGS.hasSecrets : 0) |
      (pausesMs.length ? FLAGS.hasPauses : 0);
    numbers[at + 10] = answers.length;
    if (secrets.length > 0) this.#addBytes(Buffer.from(JSON.stringify(secrets)));
    if (pausesMs.length > 0) for (const number of [pausesMs.length, ...pausesMs]) this.#addNumber(number);
    for (const answer of answers) {
      if (typeof answer === 'object') this.#addReply(answer);
      else this.#addNumber(answer === undefined ? KINDS.none : KINDS.cause);
      if (typeof answer === 'string') this.#addBytes(Buffer.from(answer));
    }
  }

  /** All that was added, which it then forgets. */
  take(): ArrayBuffer {
    const batch = Buffer.allocUnsafeSlow(NUMBER_BYTES + this.size);
    const numbers = new Float64Array(batch.buffer, 0, 1 + this.#count);
    numbers[0] = this.#count;
    numbers.set(this.#numbers.subarray(0, this.#count), 1);
    this.#bytes.copy(batch, numbers.byteLength, 0, this.#byteCount);
    this.#count = this.#byteCount = 0;
    return batch.buffer;
  }

  #addReply({ status, bytes, bodyStart, marks, mayBeCoded }: Reply): void {
    const at = this.#reserve(4 + marks.length);
    const numbers = this.#numbers;
    numbers[at] = status;
    numbers[at + 1] = bodyStart;
    numbers[at + 2] = mayBeCoded ? 1 : 0;
    numbers[at + 3] = marks.length;
    for (let index = 0; index < marks.length; index++) numbers[at + 4 + index] = marks[index] as number;
    this.#addBytes(bytes);
  }

  #addNumber(value: number): void {
    const at = this.#reserve(1);
    this.#numbers[at] = value;
  }

  #addBytes(bytes: Buffer): void {
    this.#addNumber(bytes.length);
    if (this.#byteCount + bytes.length > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.#byteCount + bytes.length));
      this.#bytes.copy(larger, 0, 0, this.#byteCount);
      this.#bytes = larger;
    }
    this.#bytes.set(bytes, this.#byteCount);
    this.#byteCount += bytes.length;
  }

  #reserve(count: number): number {
    const at = this.#count;
    this.#count += count;
    if (this.#count > this.#numbers.length) {
      const larger = new Float64Array(2 * this.#count);
      larger.set(this.#numbers);
      this.#numbers = larger;
    }
    return at;
  }
}

export class BatchReader {
  readonly #numbers: Float64Array;
  #at = 0;
  #byteAt: number;

  constructor(readonly batch: ArrayBuffer) {
    const count = new Float64Array(batch, 0, 1)[0] as number;
    this.#numbers = new Float64Array(batch, NUMBER_BYTES, count);
    this.#byteAt = (1 + count) * NUMBER_BYTES;
  }

  /** Null after the last. */
  next(): EndedStep | null {
    if (this.#at >= this.#numbers.length) return null;
    const place = this.#whole();
    const ticket = this.#whole();
    const call = new Call(this.#whole(), this.#number(), 0);
    call.sendLagMs = this.#number();
    call.waitMs = this.#number();
    call.latencyMs = this.#number();
    call.readLagMs = this.#number();
    const connection = this.#whole();
    if (connection !== NO_CONNECTION) call.connection = connection;
    const flags = this.#whole();
    call.timedOut = (flags & FLAGS.timedOut) !== 0;
    call.resent = (flags & FLAGS.resent) !== 0;
    const answers = this.#whole();
    if (flags & FLAGS.hasSecrets) call.secrets = JSON.parse(this.#bytes().toString());
    if (flags & FLAGS.hasPauses) call.pausesMs = Array.from({ length: this.#whole() }, () => this.#number());
    call.answers = answers === 1 ? [this.#answer()] : Array.from({ length: answers }, () => this.#answer());
    return { call, place, ticket };
  }

  #answer(): Answer {
    const status = this.#whole();
    if (status < 0) return status === KINDS.none ? undefined : this.#bytes().toString();
    const bodyStart = this.#whole();
    const mayBeCoded = this.#whole() === 1;
    const marks: number[] = [];
    for (let left = this.#whole(); left > 0; left -= 2) marks.push(this.#number(), this.#number());
    return new Reply(status, this.#bytes(), bodyStart, marks, mayBeCoded);
  }

  #number(): number {
    return this.#numbers[this.#at++] as number;
  }

  #whole(): number {
    return this.#number() | 0;
  }

  #bytes(): Buffer {
    const length = this.#whole();
    this.#byteAt += length;
    return Buffer.from(this.batch, this.#byteAt - length, length);
  }
}
