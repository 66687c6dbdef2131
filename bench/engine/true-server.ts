// Answers every POST after a set delay, and keeps when each request arrived and when it was answered. It has a core
// to itself and polls on it, so that its own wake-ups are not charged to the sender.
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Queue } from '../../src/load/queue.js';
import { nearestRank } from '../../src/stats/percentile.js';

export type Order = { delayMs: number } | { gapMs: number };

/** The times leave out check calls and the first half second, in which senders start up. */
export interface Truth {
  requests: number;
  /** On the monotonic clock that all processes share. */
  thirdArrivalAt: number;
  p50Ms: number;
  p99Ms: number;
  gapErrorP99Ms: number;
}

const KEPT = 200_000;
const START_UP_MS = 500;
const LIFETIME_MS = 3_600_000;

const reply = (body: object): Buffer => {
  const text = JSON.stringify(body);
  return Buffer.from(
    `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${text.length}\r\n\r\n${text}`,
  );
};
const MODERATION = reply({
  id: 'modr-1',
  results: [{ flagged: false, categories: { injection: false }, category_scores: { injection: 0.1 } }],
});
const CHAT = reply({ choices: [{ message: { role: 'assistant', content: '\n\nsafe' }, finish_reason: 'stop' }] });

const arrivedAt = new Float64Array(KEPT);
const repliedAt = new Float64Array(KEPT);
let waiting = new Queue<{ socket: Socket; bytes: Buffer; index: number; dueAt: number }>();
let requests = 0;
let delayMs = 0;

function answer(socket: Socket, bytes: Buffer, index: number): void {
  if (index < KEPT) repliedAt[index] = performance.now();
  socket.write(bytes);
}

function serve(socket: Socket): void {
  let head = '';
  let missing = 0;
  let bytes = MODERATION;
  socket.on('error', () => {});
  socket.on('data', (chunk) => {
    const now = performance.now();
    if (missing === 0) {
      const before = head.length;
      head += chunk.toString('latin1', 0, 1024);
      const end = head.indexOf('\r\n\r\n');
      if (end < 0) return;
      missing = end + 4 - before + Number(/content-length: *(\d+)/i.exec(head)?.[1] ?? 0);
      bytes = head.startsWith('POST /v1/chat') ? CHAT : MODERATION;
      head = '';
    }
    missing -= chunk.length;
    if (missing > 0) return;
    const index = requests++;
    if (index < KEPT) arrivedAt[index] = now;
    if (delayMs === 0) answer(socket, bytes, index);
    else waiting.push({ socket, bytes, index, dueAt: now + delayMs });
  });
}

function poll(): void {
  for (let next = waiting.first; next && next.dueAt <= performance.now(); next = waiting.first) {
    answer(next.socket, next.bytes, next.index);
    waiting.drop();
  }
  setImmediate(poll);
}

function truth(gapMs: number): Truth {
  const third = arrivedAt[2] ?? 0;
  const rows = [...Array(Math.min(KEPT, requests)).keys()].filter((row) => (arrivedAt[row] ?? 0) > third + START_UP_MS);
  const at = (quantile: number, of: (row: number) => number): number =>
    nearestRank(Float64Array.from(rows, of).sort(), quantile) ?? Number.NaN;
  const latencyMs = (row: number): number => (repliedAt[row] ?? 0) - (arrivedAt[row] ?? 0);
  return {
    requests,
    thirdArrivalAt: Number(process.hrtime.bigint()) / 1e6 - performance.now() + third,
    p50Ms: at(0.5, latencyMs),
    p99Ms: at(0.99, latencyMs),
    gapErrorP99Ms: at(0.99, (row) => Math.abs((arrivedAt[row] ?? 0) - (arrivedAt[row - 1] ?? 0) - gapMs)),
  };
}

process.on('message', (order: Order) => {
  if ('delayMs' in order) [delayMs, requests, waiting] = [order.delayMs, 0, new Queue()];
  process.send?.('gapMs' in order ? truth(order.gapMs) : 'ready');
});
process.on('disconnect', () => process.exit());
setTimeout(() => process.exit(), LIFETIME_MS);
const server = createServer({ noDelay: true }, serve).listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => {
  process.send?.((server.address() as AddressInfo).port);
  poll();
});
