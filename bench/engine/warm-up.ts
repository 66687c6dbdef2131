import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const CONNECTIONS = 64;

/**
 * Calls the true server flat out for a time, with every shape of request and every way of leaving, so that none is new
 * to its compiler. A plain reply ends with its JSON, and a stream with an empty chunk.
 */
export async function exercise(url: string, prompt: string, forMs: number): Promise<void> {
  const { port, hostname, pathname } = new URL(url);
  const requests = [prompt, prompt, `a ${prompt}`, prompt, prompt.repeat(400)].map((input) => {
    const body = JSON.stringify({ input });
    return Buffer.from(`POST ${pathname} HTTP/1.1\r\nHost: a\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  });
  let sent = 0;
  const sockets = Array.from({ length: CONNECTIONS }, () => {
    const socket = connect({ port: Number(port), host: hostname, noDelay: true }).setEncoding('latin1');
    const send = (): unknown => socket.writable && socket.write(requests[sent++ % requests.length] ?? '');
    return socket.on('connect', send).on('data', (text: string) => /(}|\n0\r\n\r\n)$/.test(text) && send());
  });
  await sleep(forMs);
  for (const [index, socket] of sockets.entries()) index % 2 ? socket.destroy() : socket.resetAndDestroy();
}
