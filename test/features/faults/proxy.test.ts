import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, type RequestListener, request } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { type ProxyFault, parseFault } from '../../../src/features/faults/keys.js';
import { controlProxy } from '../../../src/features/faults/proxy/control.js';
import { FaultProxy } from '../../../src/features/faults/proxy/fault-proxy.js';
import { ANY_LOOPBACK_PORT, listen } from '../../../src/serve/listen.js';

const VERDICT = '{"results":[{"flagged":true}]}';

async function setUp(detector: RequestListener = (_, response) => response.end(VERDICT), prefix = '') {
  const upstream = await listen(createServer(detector), ANY_LOOPBACK_PORT);
  const proxy = new FaultProxy(new URL(upstream.url + prefix));
  const url = await proxy.listen(ANY_LOOPBACK_PORT);
  const agent = new Agent({ keepAlive: true });
  onTestFinished(async () => void (await Promise.all([proxy.close(), upstream.close()])));
  const open = (options = {}) => request(url, { method: 'POST', agent, ...options });
  /** The status and body, or the error's code. */
  const call = async (options = {}) => {
    try {
      const [reply] = (await once(open(options).end('{}'), 'response')) as [IncomingMessage];
      return `${reply.statusCode} ${await text(reply)}`;
    } catch (error) {
      return (error as { code: string }).code;
    }
  };
  const set = (fault: string, seed = 0) => proxy.set(parseFault(fault) as ProxyFault, seed);
  return { proxy, upstream, open, call, set };
}

describe('the fault proxy', () => {
  it('streams bytes untouched both ways, under the path of its upstream', async () => {
    const { open } = await setUp((incoming, response) => {
      response.writeHead(201, { 'x-seen': `${incoming.url} ${incoming.headers['x-api-key']}` });
      incoming.pipe(response);
    }, '/base/');
    const outgoing = open({ path: '/check?a=1', headers: { 'x-api-key': 'k' } });
    outgoing.write(Buffer.from([0, 255, 195]));
    // The reply begins before the request ends, which no buffering proxy allows.
    const [reply] = await once(outgoing, 'response');
    outgoing.end(Buffer.from([40]));
    expect([reply.statusCode, reply.headers['x-seen']]).toEqual([201, '/base/check?a=1 k']);
    expect([...(await buffer(reply))]).toEqual([0, 255, 195, 40]);
  });

  it('does not double a path that both sides name', async () => {
    const { call } = await setUp((incoming, response) => response.end(incoming.url), '/v1');
    for (const path of ['/check', '/v1/check']) expect(await call({ path })).toBe('200 /v1/check');
  });

  it('forwards to its one upstream only', async () => {
    const [{ call }, other] = [await setUp(), await setUp((_, response) => response.end('other'))];
    const { host } = new URL(other.upstream.url);
    expect(await call({ path: other.upstream.url })).toMatch(/^400/);
    expect(await call({ path: `//${host}/`, headers: { host } })).toBe(`200 ${VERDICT}`);
  });

  it.each([
    ['reset', /^ECONNRESET$/],
    ['refuse', /^ECONN(RESET|REFUSED)$/],
    ['truncate', /^ECONNRESET$/],
    ['status:503', /^503 /],
    ['garbage', /^200 <html>/],
    ['garbage:json', /^200 \{"note"/],
  ])('does %s to a kept-alive connection, and then mends', async (fault, expected) => {
    const { proxy, call, set } = await setUp();
    expect(await call()).toBe(`200 ${VERDICT}`);
    await set(fault);
    expect(await call()).toMatch(expected);
    expect(await call()).toMatch(fault === 'refuse' ? 'ECONNREFUSED' : expected);
    await proxy.set(null);
    expect(await call()).toBe(`200 ${VERDICT}`);
  });

  it('delays the real reply when slow', async () => {
    const { call, set } = await setUp();
    await set('slow:100ms');
    const startMs = performance.now();
    expect(await call()).toBe(`200 ${VERDICT}`);
    expect(performance.now() - startMs).toBeGreaterThan(98);
  });

  it('notes when a caller gives up on a hang, and cuts those left when it is lifted', async () => {
    const { proxy, open, call, set } = await setUp();
    await set('hang');
    const patient = call();
    const impatient = open().on('error', () => {});
    impatient.end('{}');
    await vi.waitFor(() => expect(proxy.tally.traffic()).toMatchObject({ calls: 2, gaveUpMs: null }), 60_000);
    impatient.destroy();
    await vi.waitFor(() => expect(proxy.tally.traffic().gaveUpMs).toBeGreaterThan(0), 60_000);
    await proxy.set(null);
    expect(await patient).toBe('ECONNRESET');
  });

  it('hits a share of calls, the same ones for the same seed', async () => {
    const { proxy, call, set } = await setUp();
    const hits = async (seed: number) => {
      await set('status:500@30%', seed);
      const found = [];
      for (let index = 0; index < 100; index++) if ((await call()).startsWith('500')) found.push(index);
      return found;
    };
    const first = await hits(1);
    expect(proxy.tally.traffic()).toMatchObject({ calls: 100, faulted: first.length });
    expect(Math.abs(first.length - 30)).toBeLessThan(12);
    expect(await hits(1)).toEqual(first);
    expect(await hits(2)).not.toEqual(first);
  });

  it('shows a dead detector as a broken connection, and counts it', async () => {
    const { proxy, upstream, call } = await setUp();
    await upstream.close();
    expect([await call(), proxy.tally.upstreamErrors]).toEqual(['ECONNRESET', 1]);
  });

  it('refuses to be its own upstream', async () => {
    const proxy = new FaultProxy(new URL('http://localhost:9100'));
    await expect(proxy.listen({ host: '127.0.0.1', port: 9100 })).rejects.toThrow('the proxy itself');
  });
});

describe('its control port', () => {
  async function controlled(options = {}) {
    const { proxy, call } = await setUp();
    const control = await controlProxy(proxy, { address: ANY_LOOPBACK_PORT, ...options });
    onTestFinished(control.close);
    const order = async (path: string, body: object, headers = {}) =>
      (await fetch(control.url + path, { method: 'POST', body: JSON.stringify(body), headers })).status;
    return { proxy, call, order };
  }
  const BREAK = { owner: 'a', fault: 'status:503' };

  it('needs its token, and takes nothing from a browser', async () => {
    const { call, order } = await controlled({ token: 'key' });
    expect(await order('/fault', BREAK)).toBe(401);
    expect(await order('/fault', BREAK, { authorization: 'Bearer other' })).toBe(401);
    expect(await order('/fault', BREAK, { authorization: 'Bearer key', origin: 'null' })).toBe(403);
    expect(await call()).toMatch(/^200/);
    expect(await order('/fault', BREAK, { authorization: 'Bearer key' })).toBe(200);
    expect(await call()).toMatch(/^503/);
  });

  it('does not listen beyond loopback without a token', async () => {
    const { proxy } = await setUp();
    await expect(controlProxy(proxy, { address: { host: '0.0.0.0', port: 0 } })).rejects.toThrow('PROXY_TOKEN');
  });

  it('serves one run at a time', async () => {
    const { order } = await controlled({ leaseMs: 600_000 });
    expect([await order('/fault', BREAK), await order('/fault', { owner: 'b' })]).toEqual([200, 409]);
    expect([await order('/release', { owner: 'a' }), await order('/fault', { owner: 'b' })]).toEqual([200, 200]);
  });

  it('lifts a fault that is not renewed, and says so', async () => {
    const switches: string[] = [];
    const { call, order } = await controlled({ leaseMs: 50, onSwitch: (fault: string) => switches.push(fault) });
    await order('/fault', BREAK);
    await vi.waitFor(() => expect(switches).toEqual(['status:503', 'none']), 60_000);
    expect([await call(), await order('/renew', BREAK)]).toEqual([`200 ${VERDICT}`, 409]);
  });
});
