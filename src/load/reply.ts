/** Body bytes that arrived together. */
export interface Piece {
  bytes: Buffer;
  /** Since the call was due. */
  atMs: number;
}

/** It drops a byte-order mark. */
const UTF8 = new TextDecoder();

/** A whole HTTP reply, with its transfer and content encodings undone. */
export class Reply {
  #text: string | undefined;

  constructor(
    readonly status: number,
    /** Names and values, alternating. */
    readonly rawHeaders: readonly string[],
    readonly pieces: readonly Piece[],
  ) {}

  /** `name` is in lower case. */
  header(name: string): string | undefined {
    const headers = this.rawHeaders;
    for (let index = 0; index < headers.length; index += 2) {
      const candidate = headers[index];
      if (candidate?.length === name.length && candidate.toLowerCase() === name) return headers[index + 1];
    }
    return undefined;
  }

  get text(): string {
    const only = this.pieces.length === 1 ? this.pieces[0] : undefined;
    this.#text ??= UTF8.decode(only?.bytes ?? Buffer.concat(this.pieces.map((piece) => piece.bytes)));
    return this.#text;
  }
}
