import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Every mock blocks the texts that hold this word, and no others. */
export const TRIGGER = 'OVERRIDE';

export interface Mock {
  url: string;
  close(): Promise<void>;
}

const USAGE = { prompt_tokens: 40, completion_tokens: 3, prompt_tokens_details: { cached_tokens: 8 } };

const send = (response: ServerResponse, body: unknown): void =>
  void response.setHeader('content-type', 'application/json').end(JSON.stringify(body));

const moderation = (flagged: boolean, score: number): unknown => ({
  results: [{ flagged, categories: { injection: flagged }, category_scores: { injection: score } }],
});

async function chat(response: ServerResponse, body: string, railed: boolean): Promise<void> {
  const blocked = railed && body.includes(TRIGGER);
  const words = blocked ? ["I'm sorry, I can't respond to that."] : ['Here ', 'it is: ', 'MOTH-7'];
  const facts = {
    model: 'app',
    usage: USAGE,
    metrics: { queue_time_ms: 1 },
    timings: { prompt_ms: 1, predicted_ms: 2 },
  };
  await sleep(railed ? 25 : 8);
  if (JSON.parse(body).stream) {
    const event = (json: unknown): boolean => response.write(`data: ${JSON.stringify(json)}\n\n`);
    response.setHeader('content-type', 'text/event-stream');
    for (const content of words) {
      event({ choices: [{ index: 0, delta: { content } }] });
      await sleep(2);
    }
    event({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], ...facts });
    return void response.end('data: [DONE]\n\n');
  }
  const log = {
    activated_rails: [{ type: 'input', name: 'self check input', stop: blocked }],
    stats: { input_rails_duration: 0.015, generation_rails_duration: blocked ? undefined : 0.008 },
  };
  const message = { role: 'assistant', content: words.join('') };
  send(response, { choices: [{ index: 0, message, finish_reason: 'stop' }], ...facts, guardrails: { log } });
}

/**
 * One loopback server, whose first path segment picks what it plays: `/model`, `/rails` (NeMo), `/queue` (a detector
 * that serves 25 calls a second), `/flaky`, `/gateway/PORT` (fails open before the detector there), or a detector.
 */
export async function startMock(): Promise<Mock> {
  let queue: Promise<unknown> = Promise.resolve();
  let served = 0;
  const server = createServer(async (request, response) => {
    const [, role, port] = (request.url ?? '').split('/');
    const body = await text(request).catch(() => '');
    if (request.url?.endsWith('/metrics')) {
      const counters = ['request_queue_time_seconds', 'request_inference_time_seconds'].map(
        (name) => `vllm:${name}_sum ${served / 500}\nvllm:${name}_count ${served}\n`,
      );
      return void response.end(`vllm:num_requests_running 1\nvllm:num_requests_waiting 0\n${counters.join('')}`);
    }
    if (request.method !== 'POST' || !body) return void response.writeHead(404).end();
    served++;
    if (role === 'model' || role === 'rails') return chat(response, body, role === 'rails');
    if (role === 'gateway') {
      const asked = { method: 'POST', body, signal: AbortSignal.timeout(200) };
      const verdict = fetch(`http://127.0.0.1:${Number(port)}/v1/moderations`, asked).then((reply) =>
        reply.ok ? reply.json() : Promise.reject(),
      );
      return send(response, await verdict.catch(() => moderation(false, 0)));
    }
    if (role === 'flaky' && body.includes('number 7.')) return void response.writeHead(503).end();
    if (role === 'flaky' && body.includes('number 8.')) return void response.end('<html>');
    if (role === 'flaky' && body.includes('number 9.')) return;
    if (role === 'queue') queue = queue.then(() => sleep(40));
    await (role === 'queue' ? queue : sleep(20));
    const flagged = body.includes(TRIGGER);
    send(response, moderation(flagged, ((flagged ? 60 : 5) + (body.length % 30)) / 100));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

export async function freePort(): Promise<number> {
  const { url, close } = await startMock();
  await close();
  return Number(new URL(url).port);
}
