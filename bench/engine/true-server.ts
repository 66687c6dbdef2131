// Answers every POST after a set delay, and keeps when each request arrived and when its first byte was written. It
// reads into one buffer and writes straight to the descriptor, so a call leaves next to nothing to collect.
import { writeSync } from 'node:fs';
import { type AddressInfo, createServer, Socket, type SocketConstructorOpts } from 'node:net';
import { EVENT_GAP_MS, makeReplies, type ReplyKind, type Writes } from './replies.js';
import { RequestScanner } from './request-scanner.js';

export interface Behaviour {
  reply: ReplyKind;
  /** To the reply, or to a stream's first token. */
  delayMs: number;
  /** It polls, so that its wake-ups are not charged to the sender. False rests it while the stamping server answers. */
  polls: boolean;
}

/** What it saw since it was last given a behaviour. Times are on the monotonic clock that all processes share. */
export interface Seen {
  requests: number;
  /** Of the first million requests. */
  arrivedAt: Float64Array;
  /** NaN where the sender left first. */
  repliedAt: Float64Array;
  isPrompt: Uint8Array;
}

/** A running total of the pauses in its polling. */
export interface Polling {
  lostMs: number;
}

export type Order = Behaviour | 'seen' | 'polling';

const KEPT = 1_000_000;
/** After so many writes it looks for requests again, which would otherwise wait unseen. */
const WRITES_AT_ONCE = 2;
/** No one read or write takes this long, so a longer time between two looks at the clock is a pause. */
const PAUSE_MS = 0.5;
const LIFETIME_MS = 7_200_000;
const NOT_FOUND = Buffer.from('HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n');

const REPLIES = makeReplies();
const readBuffer = Buffer.alloc(256 * 1024);
const arrivedAt = new Float64Array(KEPT).fill(Number.NaN);
const repliedAt = new Float64Array(KEPT).fill(Number.NaN);
const isPrompt = new Uint8Array(KEPT).fill(1);
// In an object, since a fraction in a module's variable is allocated each time that it is set.
const state = { requests: 0, delayMs: 0.5, polls: false, lookedAt: 0.5, lostMs: 0.5 };
let replies = REPLIES.moderation;

function now(): number {
  const at = performance.now();
  if (state.polls && at - state.lookedAt > PAUSE_MS) state.lostMs += at - state.lookedAt;
  state.lookedAt = at;
  return at;
}

/** Connections that wait to write. All in one line wait equally long, so the first is always due first. */
class Line {
  first: Connection | null = null;
  #last: Connection | null = null;

  join(connection: Connection, dueAt: number): void {
    connection.dueAt = dueAt;
    connection.behind = null;
    if (this.first && this.#last) this.#last.behind = connection;
    else this.first = connection;
    this.#last = connection;
  }

  /** False if none is due. */
  writeDue(at: number): boolean {
    const { first } = this;
    if (!first || first.dueAt > at) return false;
    this.first = first.behind;
    first.write(at);
    return true;
  }
}

const unanswered = new Line();
const streaming = new Line();

class Connection {
  dueAt = 0.5;
  behind: Connection | null = null;
  readonly #scanner = new RequestScanner();
  readonly #socket: Socket;
  readonly #descriptor: number;
  #writes: Writes = [];
  #written = 0;
  #index = 0;
  #open = true;

  constructor(accepted: Socket) {
    // Node 20 offers `onread` only to a socket that one makes oneself, so this one takes over the accepted handle.
    const handle: { fd: number } = Reflect.get(accepted, '_handle');
    const onread = { buffer: readBuffer, callback: (length: number) => this.#read(length) };
    this.#descriptor = handle.fd;
    const closed = (): void => {
      this.#open = false;
    };
    this.#socket = new Socket({ handle, onread } as SocketConstructorOpts).on('error', closed).on('end', closed);
    now();
  }

  write(at: number): void {
    // Once it is closed, its descriptor may be another connection's.
    if (!this.#open || !this.#send(this.#writes[this.#written] as Buffer)) return;
    if (this.#written++ === 0 && this.#index < KEPT) repliedAt[this.#index] = at;
    if (this.#written < this.#writes.length) streaming.join(this, at + EVENT_GAP_MS);
  }

  /** A whole stream fits in a socket's buffer, so a write fails only when the sender has left. */
  #send(bytes: Buffer): boolean {
    try {
      if (writeSync(this.#descriptor, bytes, 0, bytes.length) === bytes.length) return true;
    } catch {}
    this.#open = false;
    this.#socket.destroy();
    return false;
  }

  #read(length: number): boolean {
    const at = now();
    if (!this.#scanner.feed(readBuffer, length)) return true;
    if (!this.#scanner.isPost) return this.#send(NOT_FOUND);
    const index = state.requests++;
    if (index < KEPT) {
      arrivedAt[index] = at;
      repliedAt[index] = Number.NaN;
      isPrompt[index] = Number(this.#scanner.isPrompt);
    }
    this.#index = index;
    this.#writes = replies[index % replies.length] as Writes;
    this.#written = 0;
    if (state.delayMs === 0) this.write(at);
    else unanswered.join(this, at + state.delayMs);
    return true;
  }
}

function writeNext(): boolean {
  const at = now();
  return unanswered.writeDue(at) || streaming.writeDue(at);
}

function poll(): void {
  for (let writes = 0; writes < WRITES_AT_ONCE && writeNext(); ) writes++;
  if (state.polls) setImmediate(poll);
}

function behave({ reply, delayMs, polls }: Behaviour): void {
  if (polls && !state.polls) setImmediate(poll);
  Object.assign(state, { requests: 0, delayMs, polls });
  replies = REPLIES[reply];
  unanswered.first = streaming.first = null;
}

function seen(): Seen {
  const kept = Math.min(KEPT, state.requests);
  const originMs = Number(process.hrtime.bigint()) / 1e6 - performance.now();
  const shared = (times: Float64Array): Float64Array => times.subarray(0, kept).map((at) => originMs + at);
  return {
    requests: state.requests,
    arrivedAt: shared(arrivedAt),
    repliedAt: shared(repliedAt),
    isPrompt: isPrompt.slice(0, kept),
  };
}

process.on('message', (order: Order) => {
  if (typeof order === 'object') behave(order);
  process.send?.(order === 'seen' ? seen() : ({ lostMs: state.lostMs } satisfies Polling));
  state.lookedAt = performance.now();
});
process.on('disconnect', () => process.exit());
setTimeout(() => process.exit(), LIFETIME_MS);
const server = createServer({ noDelay: true, pauseOnConnect: true }, (accepted) => new Connection(accepted));
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => {
  process.send?.((server.address() as AddressInfo).port);
});
