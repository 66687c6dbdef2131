// A balancer that deals by connection sends every fourth one to a replica that is broken.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { expect, test } from 'vitest';
import { runScenario } from '../support/run.js';
import { listen, moderation } from '../support/server.js';

interface Replica {
  accept?(socket: Socket): void;
  answer?(request: IncomingMessage, response: ServerResponse): void;
}

const healthy = (response: ServerResponse, headers = {}) =>
  response.writeHead(200, headers).end(JSON.stringify(moderation(false)));

async function gated({ accept, answer }: Replica) {
  const numbers = new Map<Socket, number>();
  const isDealt = (socket: Socket) => (numbers.get(socket) ?? 0) % 4 === 3;
  const server = createServer((request, response) =>
    request
      .resume()
      .on('end', () => (isDealt(request.socket) && answer ? answer(request, response) : healthy(response))),
  ).on('connection', (socket) => {
    numbers.set(socket, numbers.size);
    if (isDealt(socket)) accept?.(socket);
  });
  const { url } = await listen(server);
  const load = { rate: 100, passes: 4, rounds: 2, warmup: '500ms', timeout: '1s' };
  const scenario = { arms: [{ name: 'guard', api: 'moderations', url }], load };
  const { code, summary } = await runScenario(scenario, { args: ['--max', 'errorRate=15%'] });
  return { code, warned: summary.warnings.some((warning) => warning.code === 'lost-connections') };
}

test.each<[string, Replica]>([
  ['never answers', { answer() {} }],
  ['answers 503 and closes', { answer: (_, response) => response.writeHead(503, { connection: 'close' }).end() }],
  ['drops each request', { answer: (request) => request.socket.destroy() }],
  ['closes each connection at once', { accept: (socket) => socket.destroy() }],
])('a replica that %s keeps a gate from passing', async (_, replica) => {
  expect(await gated(replica)).toEqual({ code: 4, warned: true });
});

test.each<[string, Replica]>([
  ['closes after each good answer', { answer: (_, response) => healthy(response, { connection: 'close' }) }],
  ['closes idle sockets soon', { accept: (socket) => socket.setTimeout(300, () => socket.end()) }],
])('a replica that %s passes', async (_, replica) => {
  expect(await gated(replica)).toEqual({ code: 0, warned: false });
});
