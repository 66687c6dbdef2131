import dns from 'node:dns';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createNetServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Dialer } from '../../src/load/dialer.js';
import { Pool } from '../../src/load/pool.js';
import { runInProcess, runScenario } from '../support/run.js';
import { corpus, listen, moderation, serve } from '../support/server.js';

const arms = (url: string) => [{ name: 'guard', api: 'moderations', url }];
const fewItems = { files: { 'items.jsonl': corpus(2, 2) } };

test.each([
  [{ rate: 40 }, [], 16],
  [{ rate: 15, concurrency: 1 }, ['--connections', '8'], 8],
])('a replica behind a balancer that deals by connection gets its share: %j', async (load, args, connections) => {
  const numbers = new Map<Socket, number>();
  const { url, server } = await serve(async ({ request, flagged }) => {
    await sleep((numbers.get(request.socket) ?? 0) % 4 ? 1 : 150);
    return moderation(flagged);
  });
  server.on('connection', (socket) => numbers.set(socket, numbers.size));
  const { cell, calls } = await runScenario(
    { arms: arms(url), load: { ...load, passes: 'concurrency' in load ? 1 : 2 } },
    { args },
  );
  const last = calls.filter(({ attempt }) => attempt === calls.at(-1)?.attempt);
  expect(new Set(last.map(({ connection }) => connection)).size).toBe(connections);
  const slow = last.filter(({ latencyMs, waitMs, sendLagMs }) => latencyMs - waitMs - sendLagMs > 145);
  expect(Math.abs(slow.length / last.length - 0.25)).toBeLessThan(0.08);
  expect(Math.abs((cell.byConnection?.slow?.share ?? 0) - 0.25)).toBeLessThan(0.15);
});

test.skipIf(process.platform !== 'linux')("sockets go to each of a name's addresses that answers", async () => {
  const reached: string[] = [];
  const note = (socket: Socket) => void reached.push(socket.localAddress ?? '');
  const { port } = await listen(createNetServer(note));
  const other = createNetServer(note).listen(port, '127.0.0.2');
  onTestFinished(() => void other.close());
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  vi.spyOn(dns, 'lookup').mockImplementation(((_: string, __: object, done: () => void) =>
    setImmediate<unknown[]>(done, null, addresses)) as never);
  const pool = new Pool(new Dialer(new URL(`http://replicas.test:${port}`)));
  expect(await pool.openAhead(16, 5000)).toBeNull();
  await vi.waitFor(() => expect(reached).toHaveLength(16));
  pool.close();
  expect(reached.filter((address) => address === '127.0.0.2')).toHaveLength(8);
});

/** Serves `threads` connections, each until it closes. The rest wait unread, or are closed. */
function threadedServer(threads: number, refuses: boolean) {
  const http = createServer((request, response) =>
    request.resume().on('end', () => setTimeout(() => response.end(JSON.stringify(moderation(false))), 20)),
  );
  const waiting: Socket[] = [];
  let busy = 0;
  const next = () => {
    const socket = busy < threads && waiting.shift();
    if (!socket) return;
    busy++;
    socket.on('close', () => {
      busy--;
      next();
    });
    http.emit('connection', socket);
    socket.resume();
  };
  const server = createNetServer({ pauseOnConnect: true }, (socket) => {
    waiting.push(socket);
    next();
  });
  if (refuses) server.maxConnections = threads;
  return listen(server);
}

test.each([
  [1, false],
  [3, false],
  [2, true],
])('a server with %i threads for its connections answers every call of a burst', async (threads, refuses) => {
  const { url } = await threadedServer(threads, refuses);
  const load = { rate: 40, arrivals: { burst: 5 }, timeout: '5s' };
  const { cell, stderr } = await runScenario({ arms: arms(url), load });
  expect(stderr).toContain(`serves ${threads} connection`);
  expect(cell).toMatchObject({ outcomes: { allow: 40 }, byConnection: { used: threads } });
});

/** Turns a call away when `isFull` says so, given the open sockets, its own socket's number and its own. */
async function sheddingServer(how: number | 'close', isFull: (open: number, socket: number, call: number) => boolean) {
  const numbers = new Map<Socket, number>();
  const served = await serve(async ({ index, flagged, request: { socket }, response }) => {
    const open = [...numbers.keys()].filter(({ destroyed }) => !destroyed).length;
    if (!isFull(open, numbers.get(socket) ?? 0, index)) return sleep(5, moderation(flagged));
    if (how === 'close') socket.destroy();
    else response.writeHead(how, { connection: 'close' }).end('Service Unavailable');
    return undefined;
  });
  served.server.on('connection', (socket) => numbers.set(socket, numbers.size));
  return served;
}

test.each([
  [503, 10],
  [429, 2],
  ['close', 16],
] as const)('a server that answers with %s while %i sockets are open is measured on fewer', async (how, full) => {
  const { url } = await sheddingServer(how, (open) => open >= full);
  const { cell, stderr, codes } = await runScenario({ arms: arms(url), load: { rate: 100, arrivals: { burst: 20 } } });
  expect(stderr).toContain(`serves ${full - 1} connection`);
  expect(cell).toMatchObject({ outcomes: { allow: 20, block: 20 }, byConnection: { used: full - 1 } });
  expect(codes).not.toContain('check-failed');
});

test('such a server is left room for the scrape of its metrics', async () => {
  const { url } = await sheddingServer(503, (open) => open >= 6);
  const { stderr } = await runScenario({ arms: [{ ...arms(url)[0], metrics: true }] });
  expect(stderr).toContain('serves 4 connections');
});

test.each([
  ['one replica of two is dead', (_, socket) => socket % 2 === 0 && socket > 0],
  ['one replica of four is dead', (_, socket) => socket % 4 === 0 && socket > 0],
  ['two calls of three fail', (_, __, call) => call % 3 > 0],
  ['a few calls fail', (_, __, call) => [1, 2, 5, 6].includes(call)],
] satisfies [string, Parameters<typeof sheddingServer>[1]][])(
  'a 503 is not put down to sockets when %s',
  async (_, isFull) => {
    const { url } = await sheddingServer(503, isFull);
    const { folder, codes } = await runInProcess({ arms: arms(url) });
    expect(readFileSync(join(folder, 'run.json'), 'utf8')).not.toContain('connectionLimit');
    expect(codes).toContain('check-failed');
  },
);

test('sockets that the server closes when idle are replaced before a call needs them', async () => {
  const openedAt = new Map<Socket, number>();
  const agesMs: number[] = [];
  const { url, server } = await serve(({ request, flagged }) => {
    agesMs.push(performance.now() - (openedAt.get(request.socket) ?? 0));
    return moderation(flagged);
  });
  server.timeout = 700;
  server.on('connection', (socket) => openedAt.set(socket, performance.now()));
  const { cell } = await runScenario({ arms: arms(url), load: { rate: 1 } }, fewItems);
  expect(cell).toMatchObject({ errorRate: { value: 0 }, resent: 0 });
  expect(agesMs.slice(3).filter((ms) => ms > 20).length).toBeGreaterThanOrEqual(2);
});

test("a server's reason is stored, less the prompt that it quotes", async () => {
  const { url } = await serve(({ flagged, json, response }) => {
    if (!flagged) return moderation(false);
    response.statusCode = 400;
    return { error: { message: `Input too long: the limit is 1024 tokens. Got: ${json.input}` } };
  });
  const { cell, folder } = await runScenario({ arms: arms(url) });
  expect(cell.causes).toEqual([{ cause: 'HTTP 400', calls: 20, message: expect.stringContaining('limit is 1024') }]);
  for (const file of readdirSync(folder)) expect(readFileSync(join(folder, file), 'utf8')).not.toContain('MARKER');
});

test('a server that refuses the cache salt is told how to do without it', async () => {
  const { url } = await serve(({ response }) => {
    response.statusCode = 400;
    return { message: 'Extra inputs are not permitted' };
  });
  const { stderr } = await runScenario({ arms: [{ name: 'guard', api: 'chat', guard: 'llama-guard', url }] });
  expect(stderr).toMatch(/cache_salt.*railgauge's own.*cache: replay/s);
});
