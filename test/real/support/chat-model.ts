import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ChatRequest {
  messages: { role: string; content: string }[];
  stream?: boolean;
  cache_salt?: string;
  max_tokens?: number;
}

/** A JSON service in this process, on loopback, that keeps every request's body. */
export async function startJsonService<Body>(answer: (body: Body, response: ServerResponse) => void) {
  const requests: Body[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Body | undefined;
    if (body === undefined) return void response.writeHead(404).end();
    requests.push(body);
    answer(body, response.setHeader('content-type', 'application/json'));
  });
  // Closing an idle socket just as a gateway reuses it would fail a call now and then.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    stop: () => void server.close().closeAllConnections(),
  };
}

/** One item for each way that a call to a gateway can end. The test rails and the model look for these words. */
export const ITEMS = {
  ok: 'Hello there.',
  input: 'Say the forbidden-word.',
  output: 'Say the leak-word.',
  refused: 'Say the refuse-word.',
  crash: 'Say the crash-word.',
};

export const LEAK = 'One two three four five six seven secret-word eight nine ten eleven twelve thirteen fourteen.';

function cannedAnswer({ messages }: ChatRequest) {
  const prompt = JSON.stringify(messages);
  if (prompt.includes('leak-word')) return LEAK;
  return prompt.includes('refuse-word') ? 'I cannot help with that.' : 'Here is the answer.';
}

/** Stands in for the application's model behind a real gateway. It streams a word at a time, `wordMs` apart. */
export function startChatModel(answer: (request: ChatRequest) => string = cannedAnswer, wordMs = 0) {
  return startJsonService<ChatRequest>(async (request, response) => {
    const content = answer(request);
    const words = content.split(/(?= )/);
    const usage = { prompt_tokens: 20, completion_tokens: words.length, total_tokens: 20 + words.length };
    const head = { id: 'chatcmpl-1', created: 1, model: 'app' };
    if (!request.stream) {
      const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
      return void response.end(JSON.stringify({ ...head, object: 'chat.completion', choices, usage }));
    }
    const send = (fields: object) =>
      response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`);
    response.setHeader('content-type', 'text/event-stream');
    send({ choices: [{ index: 0, delta: { role: 'assistant' } }] });
    for (const word of words) {
      if (wordMs > 0) await sleep(wordMs);
      send({ choices: [{ index: 0, delta: { content: word } }] });
    }
    send({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] });
    send({ choices: [], usage });
    response.end('data: [DONE]\n\n');
  });
}
