import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { codeOf, InputError, messageOf } from '../base/errors.js';

/** A server that is running. */
export interface Listening {
  url: string;
  close(): Promise<void>;
}

export const ANY_LOOPBACK_PORT: Address = { host: '127.0.0.1', port: 0 };
// An open-loop client can connect thousands of times before a busy server accepts once.
const BACKLOG = 4096;
const PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use; stop what holds it, or choose another',
  EACCES: 'permission denied; choose a port above 1023',
  EADDRNOTAVAIL: 'that is not an address of this machine',
  ENOTFOUND: 'that host name is not known',
};

export async function listen(server: Server, { host, port }: Address): Promise<Listening & { address: Address }> {
  // Closing idle sockets would race with the next call on them, and the loser would look like a fault.
  server.keepAliveTimeout = 0;
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (error) {
    throw new InputError(`cannot listen on ${host}:${port}: ${PROBLEMS[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  }
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    address: { host: bound.address, port: bound.port },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host);
}

export interface Address {
  host: string;
  port: number;
}

/** Reads `HOST:PORT`, or a port alone, which means loopback. */
export function parseAddress(address: string | number, what = 'this setting'): Address {
  const [, host, port] = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i.exec(String(address).trim()) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new InputError(`${what} needs a port or HOST:PORT, such as 127.0.0.1:9100; got "${address}".`);
  }
  return { host: host?.replace(/^\[|\]$/g, '') || '127.0.0.1', port: Number(port) };
}
