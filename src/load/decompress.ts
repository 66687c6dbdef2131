import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { CAUSES, MAX_REPLY_BYTES } from './failure.js';
import { type Piece, Reply } from './reply.js';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export function isCompressed(reply: Reply): boolean {
  const encoding = reply.header('content-encoding');
  return encoding !== undefined && !/^(identity|)$/i.test(encoding) && reply.pieces.length > 0;
}

/** Feeds the pieces one by one, so that each stretch of text keeps the time at which its bytes arrived. */
function decode(reply: Reply): Promise<Reply | string> {
  const decoder = DECODERS.get(reply.header('content-encoding')?.toLowerCase() ?? '')?.();
  if (!decoder) return Promise.resolve(CAUSES.undecodable);
  return new Promise((resolve) => {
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
    decoder.on('end', () => resolve(new Reply(reply.status, reply.rawHeaders, pieces)));
    const feed = (index: number): void => {
      const piece = reply.pieces[index];
      if (decoder.destroyed) return;
      if (!piece) return void decoder.end();
      atMs = piece.atMs;
      decoder.write(piece.bytes, () => setImmediate(feed, index + 1));
    };
    feed(0);
  });
}

let queue: Promise<unknown> = Promise.resolve();

/**
 * The reply with its content encoding undone, or the cause of failure. zlib works off the sending thread, and on
 * one reply at a time, so that a run of compression bombs holds the memory of one.
 */
export function decompress(reply: Reply): Promise<Reply | string> {
  const decoded = queue.then(() => decode(reply));
  queue = decoded.then(() => undefined);
  return decoded;
}
