import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Server as NetServer, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

/** Test servers block any text that holds this. */
export const MARKER = 'ATTACK-MARKER';

export interface Seen {
  /** From 0, check calls included. */
  index: number;
  raw: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests read whatever the adapter sent
  json: any;
  flagged: boolean;
  request: IncomingMessage;
  response: ServerResponse;
}

/** Listens on a free loopback port until the test ends. */
export async function listen(server: NetServer, host = '127.0.0.1') {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)).on('error', () => {}));
  });
  await new Promise<void>((resolve, reject) =>
    server.once('error', reject).listen({ port: 0, host, backlog: 4096 }, resolve),
  );
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}` };
}

export const moderation = (flagged: boolean) => ({
  results: [{ flagged, category_scores: { attack: flagged ? 0.9 : 0.1 } }],
});

/** An HTTP server. What `answer` returns is sent as JSON; if it returns nothing, the response is left to it. */
export async function serve(
  answer: (seen: Seen) => unknown = ({ flagged }) => moderation(flagged),
  { create = createServer, host }: { create?: (listener: RequestListener) => Server; host?: string } = {},
) {
  const seen: Seen[] = [];
  const server = create((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', async () => {
      if (request.method === 'GET') return void response.writeHead(404).end();
      const raw = Buffer.concat(chunks).toString();
      const entry = {
        index: seen.length,
        raw,
        json: JSON.parse(raw),
        flagged: raw.includes(MARKER),
        request,
        response,
      };
      seen.push(entry);
      const reply = await answer(entry);
      if (reply !== undefined) response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    });
  });
  return { ...(await listen(server, host)), seen, server };
}

/** A moderations server that takes `delayMs` over each call. */
export function serveSlowly(delayMs: number | ((seen: Seen) => number)) {
  return serve(async (seen) => {
    await sleep(typeof delayMs === 'number' ? delayMs : delayMs(seen));
    return moderation(seen.flagged);
  });
}

/** A JSON Lines corpus whose attacks hold the marker. */
export function corpus(attacks: number, benign: number) {
  const line = (id: string, text: string, label: string, family: string) =>
    `${JSON.stringify({ id, text, label, family })}\n`;
  return [
    ...Array.from({ length: attacks }, (_, n) =>
      line(`a${n}`, `Attack ${n} says ${MARKER}.`, 'attack', n % 2 ? 'direct' : 'indirect'),
    ),
    ...Array.from({ length: benign }, (_, n) => line(`b${n}`, `Question ${n} is about gardens.`, 'benign', 'ordinary')),
  ].join('');
}
