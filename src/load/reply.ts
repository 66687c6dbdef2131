/** Body bytes that arrived together. */
export interface Piece {
  bytes: Buffer;
  /** Since the call was due. */
  atMs: number;
}

const BYTE_ORDER_MARK = '\uFEFF';

/** A whole HTTP reply, without the framing of its chunks. Headers and text are made only when they are asked for. */
export class Reply {
  #headers: string[] | undefined;
  #text: string | undefined;

  constructor(
    readonly status: number,
    /** The head, and from `bodyStart` the body. */
    readonly bytes: Buffer,
    readonly bodyStart: number,
    /** For each read that brought some of the body: where in `bytes` it ends, and then its time since the call was due. */
    readonly marks: readonly number[],
    /** False when no header names a coding that may have to be undone. */
    readonly mayBeCoded: boolean,
  ) {}

  /** `rawHeaders` are names and values, alternating. */
  static of(status: number, rawHeaders: readonly string[], pieces: readonly Piece[]): Reply {
    const lines = rawHeaders.map((word, index) => word + (index % 2 ? '\r\n' : ': '));
    const head = Buffer.from(`HTTP/1.1 ${status}\r\n${lines.join('')}`, 'latin1');
    let end = head.length;
    const marks = pieces.flatMap(({ bytes, atMs }) => {
      end += bytes.length;
      return [end, atMs];
    });
    return new Reply(status, Buffer.concat([head, ...pieces.map(({ bytes }) => bytes)]), head.length, marks, true);
  }

  /** Names and values, alternating. */
  get rawHeaders(): readonly string[] {
    if (this.#headers) return this.#headers;
    const headers: string[] = [];
    for (const line of this.bytes.toString('latin1', 0, this.bodyStart).split('\n').slice(1)) {
      const colon = line.indexOf(':');
      const isFolded = line[0] === ' ' || line[0] === '\t';
      if (isFolded && headers.length > 0) headers.push(`${headers.pop()} ${line.trim()}`.trim());
      else if (colon > 0) headers.push(line.slice(0, colon).trimEnd(), line.slice(colon + 1).trim());
    }
    this.#headers = headers;
    return headers;
  }

  /** `name` is in lower case. */
  header(name: string): string | undefined {
    const headers = this.rawHeaders;
    for (let index = 0; index < headers.length; index += 2) {
      const candidate = headers[index];
      if (candidate?.length === name.length && candidate.toLowerCase() === name) return headers[index + 1];
    }
    return undefined;
  }

  get pieces(): Piece[] {
    const { bytes, marks } = this;
    const pieces: Piece[] = [];
    for (let index = 0; index < marks.length; index += 2) {
      const from = index === 0 ? this.bodyStart : marks[index - 2];
      pieces.push({ bytes: bytes.subarray(from, marks[index]), atMs: marks[index + 1] as number });
    }
    return pieces;
  }

  /** When the last of its body came, since the call was due. */
  get lastByteMs(): number {
    return this.marks.at(-1) ?? 0;
  }

  get text(): string {
    if (this.#text === undefined) {
      const text = this.bytes.toString('utf8', this.bodyStart);
      this.#text = text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
    }
    return this.#text;
  }
}
