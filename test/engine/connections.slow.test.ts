import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { createServer as createNetServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/load/clock.js';
import { Dialer } from '../../src/load/dialer.js';
import { Pool } from '../../src/load/pool.js';
import { PreparedRequest, serialiseHead } from '../../src/load/request.js';
import { singleCall } from '../../src/load/single-call.js';
import { MAIN, scratch } from '../support/cli.js';
import { expectMeasured, runInProcess, runScenario, scenarioFolder } from '../support/run.js';
import { listen, moderation, serve, serveSlowly } from '../support/server.js';

const arms = (url: string, more = {}) => [{ name: 'guard', api: 'moderations', url, ...more }];
const ALL_RIGHT = { tp: 20, tn: 20, fp: 0, fn: 0 };

/** A server without an HTTP library: `respond` gets each request's reply bytes and its number on that socket. */
function rawServer(respond: (socket: import('node:net').Socket, reply: string, nth: number) => void) {
  return listen(
    createNetServer((socket) => {
      let [text, nth] = ['', 0];
      socket.on('data', (bytes) => {
        text += bytes;
        if (!text.endsWith('}')) return;
        const body = JSON.stringify(moderation(text.includes('MARKER')));
        text = '';
        respond(socket, `HTTP/1.1 200 OK\r\ncontent-length: ${body.length}\r\n\r\n${body}`, ++nth);
      });
    }),
  );
}

test.each([
  ['closes idle sockets', (socket, reply) => socket.write(reply, () => socket.setTimeout(3, () => socket.destroy()))],
  [
    'closes after two requests, unannounced',
    (socket, reply, nth) => (nth === 2 ? socket.end(reply) : nth < 2 && socket.write(reply)),
  ],
  ['says that it closes', (socket, reply) => socket.end(reply.replace('\r\n', '\r\nconnection: close\r\n'))],
  ['ends its reply by closing', (socket, reply) => socket.end(reply.replace(/content-length.*\r\n/, ''))],
] satisfies [string, Parameters<typeof rawServer>[0]][])(
  'a server that %s causes no errors or mismatches',
  async (_, respond) => {
    const { url } = await rawServer(respond);
    const run = await runScenario({ arms: arms(url) });
    expectMeasured(run);
    expect(run.cell.accuracy).toMatchObject(ALL_RIGHT);
  },
);

test('a request is sent again once when its socket was closed before it came, however late that is seen', async () => {
  const sockets: import('node:net').Socket[] = [];
  const { url, server } = await serve();
  server.on('connection', (socket) => sockets.push(socket));
  const pool = new Pool(new Dialer(new URL(url)));
  const request = PreparedRequest.of(serialiseHead({ method: 'POST', url: new URL(url), headers: {} }), '{}');
  const ask = () => singleCall(pool, { requests: [request] }, 10_000);
  expect(await ask()).toMatchObject({ resent: false, connection: 0 });
  sockets[0].destroy();
  const pending = ask();
  systemClock.nap(30);
  expect(await pending).toMatchObject({ resent: true, connection: 1, replies: [{ status: 200 }] });
  pool.close();
});

test.each([
  [5, 'destroy'],
  [200, 'destroy'],
  [200, 'resetAndDestroy'],
] as const)('a call that the server holds for %i ms and then drops (%s) is an error', async (heldMs, drop) => {
  let requests = 0;
  const { url } = await rawServer((socket, reply) =>
    ++requests % 10 === 0 ? setTimeout(() => socket[drop](), heldMs) : socket.write(reply),
  );
  expect((await runScenario({ arms: arms(url) })).cell).toMatchObject({ resent: 0, outcomes: { error: 4 } });
});

test('nothing is sent again once a reply has begun', async () => {
  let requests = 0;
  const { url } = await rawServer((socket, reply) =>
    ++requests <= 2 || requests % 2 ? socket.write(reply) : socket.end(reply.slice(0, -5)),
  );
  const { cell } = await runInProcess({ arms: arms(url) });
  expect(requests).toBe(42);
  expect(cell.causes).toEqual([{ cause: 'reply cut short', calls: 20 }]);
});

test('chunked and compressed replies, cut within a character, give the same verdicts', async () => {
  const { url } = await serve(async ({ index, flagged, response }) => {
    const plain = Buffer.from(JSON.stringify({ id: '€', ...moderation(flagged) }));
    const [encoding, body] = (
      [
        ['identity', plain],
        ['gzip', gzipSync(plain)],
        ['br', brotliCompressSync(plain)],
      ] as const
    )[index % 3];
    response.writeHead(200, { 'content-encoding': encoding }).write(body.subarray(0, 8));
    await sleep(2);
    response.end(body.subarray(8));
  });
  expect((await runInProcess({ arms: arms(url) })).cell.accuracy).toMatchObject(ALL_RIGHT);
});

test('an endless reply and a compression bomb are errors', async () => {
  const bomb = gzipSync(Buffer.alloc(100 * 2 ** 20));
  const megabyte = Buffer.alloc(2 ** 20, ' ');
  const { url } = await serve(({ index, flagged, response }) => {
    if (index === 5) return void response.writeHead(200, { 'content-encoding': 'gzip' }).end(bomb);
    if (index !== 6) return moderation(flagged);
    response.on('drain', () => response.write(megabyte)).write(megabyte);
    return undefined;
  });
  const { cell } = await runInProcess({ arms: arms(url) });
  expect(cell.causes).toEqual([{ cause: 'reply over 16 MiB', calls: 2 }]);
});

const hasIpv6 = Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === '::1'));

// Machines differ in what `localhost` resolves to, so the resolver is made to give both addresses.
const BOTH_ADDRESSES = `
  const dns = require('node:dns');
  const both = [{ address: '::1', family: 6 }, { address: '127.0.0.1', family: 4 }];
  const { lookup } = dns;
  dns.lookup = (host, options, done) =>
    host !== 'localhost' ? lookup(host, options, done) : setImmediate(done, null, ...(options.all ? [both] : ['::1', 6]));`;

test.for(['127.0.0.1', '::1'])('localhost reaches a server that is bound only on %s', async (host, { skip }) => {
  skip(host === '::1' && !hasIpv6);
  const { port } = await serve(undefined, { host });
  const options = { files: { 'dns.cjs': BOTH_ADDRESSES }, env: { NODE_OPTIONS: '--require ./dns.cjs' } };
  expect((await runScenario({ arms: arms(`http://localhost:${port}`) }, options)).cell.accuracy).toMatchObject(
    ALL_RIGHT,
  );
});

test.each([
  ['', '/v1/moderations'],
  ['/', '/v1/moderations'],
  ['/v1', '/v1/moderations'],
  ['/v1/', '/v1/moderations'],
  ['/proxy/v1', '/proxy/v1/moderations'],
  ['/proxy/v1/moderations?a=b', '/proxy/v1/moderations?a=b'],
])('a base ending in "%s" is called at %s', async (ending, path) => {
  const { url, seen } = await serve();
  await runInProcess({ arms: arms(url + ending), load: { rate: 2000 } });
  expect(new Set(seen.map(({ request }) => request.url))).toEqual(new Set([path]));
  expect(seen[0].request.headers['accept-encoding']).toBe('identity');
});

test.skipIf(process.platform === 'win32')('running out of file handles is blamed on the client', async () => {
  const { url } = await serveSlowly(({ index }) => (index < 2 ? 0 : 1500));
  const cwd = scenarioFolder({ arms: arms(url), load: { rate: 500, passes: 10 } });
  const script = 'ulimit -n 256 && exec "$@"';
  const child = spawn('sh', ['-c', script, 'sh', process.execPath, MAIN, 'run', 'scenario.json', '--out', 'out'], {
    cwd,
    stdio: 'ignore',
  });
  expect(await once(child, 'exit')).toEqual([3, null]);
  const { cells, warnings } = JSON.parse(readFileSync(join(cwd, 'out/summary.json'), 'utf8'));
  expect(cells[0].flaws).toContain('client-exhausted');
  expect(JSON.stringify(warnings)).toContain('client out of file handles');
});

describe('HTTPS', () => {
  /** One self-signed certificate serves as authority, server and client. */
  async function secure(requestCert: boolean) {
    const folder = scratch();
    const args =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 1 -subj /CN=guard -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'ignore' });
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
    const { port } = await serve(undefined, {
      create: (listener) => createTlsServer({ key, cert, ca: cert, requestCert }, listener),
    });
    return (tls?: object, args?: string[]) =>
      runScenario(
        { arms: arms(`https://127.0.0.1:${port}`, { tls }) },
        { files: { 'key.pem': key, 'cert.pem': cert }, args },
      );
  }

  test('is verified unless told otherwise', async () => {
    const run = await secure(false);
    expect(await run()).toMatchObject({ code: 3, stderr: expect.stringContaining('certificate is not trusted') });
    expect((await run({ ca: 'cert.pem' })).cell.accuracy).toMatchObject(ALL_RIGHT);
    expect((await run({ insecure: true })).cell.accuracy).toMatchObject(ALL_RIGHT);
    expect(await run({ ca: 'cert.pem', serverName: 'other.test' })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('another name'),
    });
    expect(await run({ ca: 'cert.pem' }, ['--closed-loop'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('never verifies'),
    });
  });

  test('presents a client certificate', async () => {
    const run = await secure(true);
    expect(await run({ ca: 'cert.pem' })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('client certificate'),
    });
    expect((await run({ ca: 'cert.pem', cert: 'cert.pem', key: 'key.pem' })).cell.accuracy).toMatchObject(ALL_RIGHT);
  });
});
