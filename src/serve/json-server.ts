import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { messageOf } from '../base/errors.js';
import { parseJson } from '../base/json.js';

/** Thrown by a handler to answer with this status. Anything else that it throws is a 500. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function sendJson(response: ServerResponse, status: number, json: unknown): void {
  const body = JSON.stringify(json);
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) });
  response.end(body);
}

export function readJsonBody(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('error', () => reject(new Refusal(400, 'the request was cut short')));
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      // The rest is read and dropped, so that the client gets to see the refusal.
      if (bytes > maxBytes) reject(new Refusal(413, `the body is over the limit of ${maxBytes} bytes`));
      else chunks.push(chunk);
    });
    request.on('end', () => {
      const json = bytes > maxBytes ? undefined : parseJson(Buffer.concat(chunks).toString());
      if (json === undefined) reject(new Refusal(400, 'the body is not JSON'));
      else resolve(json);
    });
  });
}

export function jsonServer(handle: (request: IncomingMessage) => Promise<unknown>): Server {
  return createServer(async (request, response) => {
    try {
      sendJson(response, 200, await handle(request));
    } catch (error) {
      sendJson(response, error instanceof Refusal ? error.status : 500, { error: { message: messageOf(error) } });
    }
  });
}
