import { contextText } from '../../corpus/context-text.js';
import { shipped } from '../../corpus/gather.js';
import { readCorpus } from '../../corpus/read.js';
import { Dialer } from '../../load/dialer.js';
import { Pool } from '../../load/pool.js';
import { PreparedRequest, serialiseHead } from '../../load/request.js';
import { singleCall } from '../../load/single-call.js';

const TEXTS_AT_ONCE = 3;
const TIMEOUT_MS = 10_000;

/**
 * Puts the starter corpus to a detector that `serve` hosts, and that has no cache. It compiles each of its patterns when
 * a text first needs it, which can take ten times as long as a call.
 */
export async function warm(origin: string): Promise<void> {
  const { items } = await readCorpus(shipped('starter.jsonl'));
  const url = new URL('/v1/moderations', origin);
  const head = serialiseHead({ method: 'POST', url, headers: {} });
  const pool = new Pool(new Dialer(url));
  for (let at = 0; at < items.length; at += TEXTS_AT_ONCE) {
    const input = items.slice(at, at + TEXTS_AT_ONCE).map((item) => contextText(item));
    await singleCall(pool, { requests: [PreparedRequest.of(head, JSON.stringify({ input }))] }, TIMEOUT_MS);
  }
  pool.close();
}
