import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { Reply } from '../load/reply.js';
import type { CannedReply } from './messages.js';

/** So many replies come in one write for each that comes in several, which are slower to rehearse. */
const WHOLE_REPLIES = 3;
const LENGTH = /content-length: (\d+)/;
const FRAMING_HEADER = /^(content-(length|encoding)|transfer-encoding|connection)$/i;

/** A reply as a server would write it, in chunks if it came in chunks, but uncompressed and kept alive. */
export function canned(reply: Reply | undefined): CannedReply {
  const raw = reply?.rawHeaders ?? [];
  const lines = raw.flatMap((name, at) => (at % 2 || FRAMING_HEADER.test(name) ? [] : `${name}: ${raw[at + 1]}\r\n`));
  const head = `HTTP/1.1 ${reply?.status ?? 200} OK\r\n${lines.join('')}`;
  const pieces = (reply?.pieces ?? []).map(({ bytes }) => bytes.toString('latin1')).filter(Boolean);
  const chunks = [...pieces, ''].map((text) => `${text.length.toString(16)}\r\n${text}\r\n`);
  const writes = reply?.header('transfer-encoding')
    ? [`${head}transfer-encoding: chunked\r\n\r\n`, ...chunks]
    : [`${head}content-length: ${pieces.join('').length}\r\n\r\n`, pieces.join('')];
  return writes.map((text) => new Uint8Array(Buffer.from(text, 'latin1')));
}

/** A server on loopback that gives every request the same reply. Only a rehearsal calls it. */
export class StandIn {
  readonly #server: Server = createServer({ noDelay: true }, (socket) => this.#serve(socket));
  readonly #sockets = new Set<Socket>();
  readonly #whole: Buffer;
  #served = 0;

  constructor(private readonly reply: CannedReply) {
    this.#whole = Buffer.concat(reply);
  }

  /** Resolves to its port, or to null where it may not listen. */
  listen(): Promise<number | null> {
    return new Promise((resolve) => {
      this.#server.on('error', () => resolve(null));
      this.#server.listen(0, '127.0.0.1', () => resolve((this.#server.address() as AddressInfo).port));
    });
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #serve(socket: Socket): void {
    this.#sockets.add(socket);
    let missing = 0;
    socket.on('error', () => {});
    socket.on('data', (bytes) => {
      if (missing <= 0) {
        const bodyStart = bytes.indexOf('\r\n\r\n') + 4;
        missing = bodyStart + Number(LENGTH.exec(bytes.toString('latin1', 0, bodyStart))?.[1] ?? 0);
      }
      missing -= bytes.length;
      if (missing > 0) return;
      if (this.#served++ % (WHOLE_REPLIES + 1) > 0) socket.write(this.#whole);
      else this.#writeFrom(socket, 0);
    });
  }

  #writeFrom(socket: Socket, index: number): void {
    socket.write(this.reply[index] as Uint8Array);
    if (index + 1 < this.reply.length) setImmediate(() => this.#writeFrom(socket, index + 1));
  }
}
