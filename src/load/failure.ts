import { codeOf } from '../base/errors.js';

export const MAX_REPLY_BYTES = 16 * 2 ** 20;

/** Why a request got no whole reply, as calls.jsonl says it. None of these quotes the server. */
export const CAUSES = {
  refused: 'connection refused',
  reset: 'connection closed before any reply',
  cutShort: 'reply cut short',
  notHttp: 'the reply is not HTTP',
  tooLarge: `reply over ${MAX_REPLY_BYTES / 2 ** 20} MiB`,
  tooMuchAtOnce: 'too many large replies at once',
  undecodable: 'the reply could not be decompressed',
  noConnection: 'no connection within the time limit',
  outOfPorts: 'client out of ports',
  outOfHandles: 'client out of file handles',
  neverSent: 'never sent',
} as const;

/** These are the generator's fault, not the server's. */
export const CLIENT_CAUSES: readonly string[] = [CAUSES.outOfPorts, CAUSES.outOfHandles];

const BY_CODE: Record<string, string> = {
  ECONNREFUSED: CAUSES.refused,
  ECONNRESET: CAUSES.reset,
  EPIPE: CAUSES.reset,
  EADDRNOTAVAIL: CAUSES.outOfPorts,
  EADDRINUSE: CAUSES.outOfPorts,
  EAGAIN: CAUSES.outOfPorts,
  ENOBUFS: CAUSES.outOfPorts,
  EMFILE: CAUSES.outOfHandles,
  ENFILE: CAUSES.outOfHandles,
};

export function causeOf(error: unknown): string {
  const code = codeOf(error);
  return code === undefined ? CAUSES.reset : (BY_CODE[code] ?? code);
}
