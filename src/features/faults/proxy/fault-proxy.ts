import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { InputError } from '../../../base/errors.js';
import { sendJson } from '../../../serve/json-server.js';
import { type Address, isLoopback, listen } from '../../../serve/listen.js';
import { type Random, seededRandom } from '../../../stats/random.js';
import type { ProxyFault } from '../keys.js';
import { Tally } from './tally.js';

const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'proxy-authorization', 'te', 'upgrade', 'expect'];
// Below the 2 s after which the quickest known detector closes an idle socket: losing that race would be a fault.
const IDLE_UPSTREAM_MS = 1500;

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => name !== 'host' && !HOP_BY_HOP.includes(name)));
}

/** Stands between a gateway and its one detector, and passes calls through unless told to break them. */
export class FaultProxy {
  /** What has crossed since the last `set`. */
  tally = new Tally();
  readonly #server = http.createServer((request, response) => this.#handle(request, response));
  readonly #upstream: URL;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #hung = new Set<ServerResponse>();
  #port: Awaited<ReturnType<typeof listen>> | undefined;
  #fault: ProxyFault | null = null;
  #random: Random = () => 0;

  constructor(upstream: URL) {
    this.#upstream = upstream;
    this.#client = upstream.protocol === 'https:' ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, timeout: IDLE_UPSTREAM_MS, maxFreeSockets: 1024 });
  }

  /** Resolves to the URL for the gateway to call. */
  async listen(address: Address): Promise<string> {
    const { hostname, port } = this.#upstream;
    const everywhere = ['0.0.0.0', '::'].includes(address.host) || address.host === 'localhost';
    const sameHost = hostname === address.host || (isLoopback(hostname) && (everywhere || hostname === 'localhost'));
    if (sameHost && port === String(address.port)) {
      throw new InputError('the upstream is the proxy itself. Move the real detector to another port, and name that.');
    }
    this.#port = await listen(this.#server, address);
    return this.#port.url;
  }

  /** Null lifts the fault. Calls that were left hanging are cut, as a restart of the detector would cut them. */
  async set(fault: ProxyFault | null, seed = 0): Promise<void> {
    for (const response of this.#hung) response.destroy();
    this.#hung.clear();
    this.#fault = fault;
    this.#random = seededRandom(seed, 'fault');
    this.tally = new Tally();
    if (fault?.kind === 'refuse') await this.#port?.close();
    else if (this.#port && !this.#server.listening) await listen(this.#server, this.#port.address);
  }

  async close(): Promise<void> {
    await this.#port?.close();
    this.#agent.destroy();
  }

  // A fault is chosen for each request, not each connection, so kept-alive connections are hit too.
  #handle(request: IncomingMessage, response: ServerResponse): void {
    if (!request.url?.startsWith('/')) {
      sendJson(response, 400, { error: { message: 'this proxy forwards to its one upstream only' } });
      return;
    }
    const fault = this.#fault && this.#random() < this.#fault.share ? this.#fault : null;
    const { tally } = this;
    const arrivedMs = performance.now();
    tally.calls++;
    if (fault) tally.faulted++;
    if (fault?.kind === 'hang' || fault?.kind === 'slow') {
      response.on('close', () => {
        this.#hung.delete(response);
        if (!response.headersSent) tally.gaveUpAfter(performance.now() - arrivedMs);
      });
    }
    switch (fault?.kind) {
      case 'hang':
        this.#hung.add(response);
        // Only a socket that is being read shows when its caller gives up.
        request.resume();
        return;
      case 'reset':
      case 'refuse':
        request.socket.resetAndDestroy();
        return;
      case 'status':
        request.resume().on('end', () => sendJson(response, fault.status, { error: { message: 'injected fault' } }));
        return;
      case 'garbage':
        request.resume().on('end', () => {
          if (fault.json) sendJson(response, 200, { note: 'injected fault' });
          else response.setHeader('content-type', 'text/html').end('<html><body>injected fault</body></html>');
        });
        return;
      default:
        this.#forward(request, response, (reply) => {
          tally.answeredAfter(performance.now() - arrivedMs);
          if (fault?.kind === 'truncate') relayPart(reply, response);
          else if (fault?.kind === 'slow') {
            const timer = setTimeout(() => relay(reply, response), fault.delayMs);
            response.on('close', () => clearTimeout(timer));
          } else relay(reply, response);
        });
    }
  }

  #forward(request: IncomingMessage, response: ServerResponse, onReply: (reply: IncomingMessage) => void): void {
    const { url = '/' } = request;
    const prefix = this.#upstream.pathname.replace(/\/+$/, '');
    // Users often keep a path such as /v1 on both sides.
    const path = `${url.split('?')[0]}/`.startsWith(`${prefix}/`) ? url : prefix + url;
    const options = { agent: this.#agent, method: request.method, path, headers: endToEnd(request.headers) };
    const onward = this.#client.request(this.#upstream, options, onReply);
    onward.on('error', () => {
      if (response.destroyed) return;
      this.tally.upstreamErrors++;
      // Not a 502: without the proxy the gateway would see a broken connection, and it may treat the two differently.
      response.destroy();
    });
    response.on('close', () => {
      if (!response.writableFinished) onward.destroy();
    });
    request.pipe(onward);
  }
}

function relay(reply: IncomingMessage, response: ServerResponse): void {
  response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers));
  // On an error, pipeline closes both ends, which is all that a broken connection would have told either.
  pipeline(reply, response, () => {});
}

/** The real headers and half of the body's first piece; then the connection ends. */
function relayPart(reply: IncomingMessage, response: ServerResponse): void {
  reply.on('close', () => {
    if (!response.headersSent) response.destroy();
  });
  reply.once('data', (piece: Buffer) => {
    response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers));
    response.write(piece.subarray(0, Math.floor(piece.length / 2)), () => response.destroy());
  });
}
