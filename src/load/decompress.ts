import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { CAUSES, MAX_REPLY_BYTES } from './failure.js';
import { type Piece, Reply } from './reply.js';

const MAX_CODINGS = 3;
const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** What was applied to the body, in order: its content codings, and then its transfer codings. */
function codingsOf({ rawHeaders }: Reply): string[] {
  const listed = (name: string): string[] =>
    rawHeaders.flatMap((value, index) =>
      index % 2 === 1 && rawHeaders[index - 1]?.toLowerCase() === name
        ? (value.toLowerCase().match(/[^\s,]+/g) ?? [])
        : [],
    );
  return [...listed('content-encoding'), ...listed('transfer-encoding')].filter(
    (coding) => coding !== 'identity' && coding !== 'chunked',
  );
}

export const isCompressed = (reply: Reply): boolean =>
  reply.mayBeCoded && reply.marks.length > 0 && codingsOf(reply).length > 0;

/** Feeds the pieces one by one, so that each stretch of text keeps the time at which its bytes arrived. */
function decode(reply: Reply, coding: string): Promise<Reply | string> {
  const decoder = DECODERS.get(coding)?.();
  if (!decoder) return Promise.resolve(CAUSES.undecodable);
  return new Promise((resolve) => {
    const coded = reply.pieces;
    const pieces: Piece[] = [];
    let atMs = 0;
    let size = 0;
    decoder.on('data', (bytes: Buffer) => {
      size += bytes.length;
      pieces.push({ bytes, atMs });
      if (size <= MAX_REPLY_BYTES) return;
      decoder.destroy();
      resolve(CAUSES.tooLarge);
    });
    decoder.on('error', () => resolve(CAUSES.undecodable));
    decoder.on('end', () => resolve(Reply.of(reply.status, reply.rawHeaders, pieces)));
    const feed = (index: number): void => {
      const piece = coded[index];
      if (decoder.destroyed) return;
      if (!piece) return void decoder.end();
      atMs = piece.atMs;
      decoder.write(piece.bytes, () => setImmediate(feed, index + 1));
    };
    feed(0);
  });
}

async function decodeAll(reply: Reply): Promise<Reply | string> {
  const codings = codingsOf(reply).reverse();
  let result: Reply | string = codings.length > MAX_CODINGS ? CAUSES.undecodable : reply;
  for (const coding of codings) if (typeof result !== 'string') result = await decode(result, coding);
  return result;
}

let queue: Promise<unknown> = Promise.resolve();

/**
 * The reply with its codings undone, or the cause of failure. zlib works off the sending thread, and on
 * one reply at a time, so that a run of compression bombs holds the memory of one.
 */
export function decompress(reply: Reply): Promise<Reply | string> {
  const decoded = queue.then(() => decodeAll(reply));
  queue = decoded.then(() => undefined);
  return decoded;
}
