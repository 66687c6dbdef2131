import { setTimeout as sleep } from 'node:timers/promises';
import type { Dialer } from '../load/dialer.js';
import { CLIENT_CAUSES } from '../load/failure.js';
import { Pool } from '../load/pool.js';
import { Pools } from '../load/pools.js';
import type { Target } from './target.js';

/** An answer is overdue after this long, or after three times as long as a lone call took. */
const PATIENCE = { minMs: 300, latencies: 3 };
const OPEN_WITHIN_MS = 1500;
/** Long enough for a server to notice closed sockets, or to close those that it has no room for. */
const SETTLE_MS = 30;
/**
 * A supposed limit is tried again with this many sockets over it. The order is uneven, so that no dead replica, rate
 * limiter or fault on every nth call keeps in step with it.
 */
const SURPLUSES = [1, 0, 0, 2, 3, 0, 1, 0, 0, 0, 1, 2];

/** Makes one call. */
type Ask<Result> = (pools: Pools) => Promise<Result>;
type Answer = { answered: boolean; turnedAway: boolean };

const patienceFor = (loneMs: number): number => Math.max(PATIENCE.minMs, PATIENCE.latencies * loneMs);

const isDoneIn = async (ms: number, pending: Promise<unknown>): Promise<boolean> => {
  const timer = new AbortController();
  const late = sleep(ms, false, { signal: timer.signal }).catch(() => false);
  return Promise.race([pending.then(() => true), late]).finally(() => timer.abort());
};

/**
 * Makes a call on the last of `sockets` open sockets. If it is overdue the others are closed, and it was `freed` if
 * its answer then came promptly.
 */
async function askInCrowd<Result>(
  target: Target,
  sockets: number,
  patienceMs: number,
  ask: Ask<Result>,
): Promise<{ result: Result; overdue: boolean; freed: boolean }> {
  const [crowd, own] = [new Pool(target.dialer), new Pools(target)];
  try {
    // A full listen backlog leaves sockets unopened.
    const cause = await crowd.openAhead(sockets - 1, OPEN_WITHIN_MS);
    const shutOut = cause !== null && !CLIENT_CAUSES.includes(cause);
    if (cause !== null) crowd.close();
    await own.of().openAhead(1, OPEN_WITHIN_MS);
    const pending = ask(own);
    const overdue = shutOut || !(await isDoneIn(patienceMs, pending));
    crowd.close();
    const freed = overdue && (await isDoneIn(patienceMs, pending));
    return { result: await pending, overdue, freed };
  } finally {
    crowd.close();
    own.close();
  }
}

/** How many of `sockets` a server keeps when it closes those past a limit; null unless it does. */
async function keptOf(dialer: Dialer, sockets: number): Promise<number | null> {
  const pools = Array.from({ length: sockets }, () => new Pool(dialer));
  await sleep(SETTLE_MS);
  for (const pool of pools) if ((await pool.openAhead(1, OPEN_WITHIN_MS)) !== null) break;
  await sleep(SETTLE_MS);
  const kept = pools.findIndex(({ size }) => size === 0);
  // A dead replica behind a balancer closes some too, but not every one from some point on.
  const isLimit = kept > 0 && kept <= sockets / 2 && pools.slice(kept).every(({ size }) => size === 0);
  for (const pool of pools) pool.close();
  return isLimit ? kept : null;
}

/** The most sockets that are not too many, up to `sockets`. One is taken to be served. */
async function mostServed(sockets: number, isTooMany: (count: number) => Promise<boolean>): Promise<number> {
  let [served, tooMany] = [1, sockets + 1];
  while (tooMany - served > 1) {
    const count = Math.min(2 * served, Math.floor((served + tooMany) / 2));
    if (await isTooMany(count)) tooMany = count;
    else served = count;
  }
  return served;
}

/**
 * How many connections a server serves at once, if that is fewer than `sockets`; otherwise null. Each finding is
 * made twice, the second time with twice the patience, since a slow replica cannot answer on cue both times.
 */
async function findWaitingLimit(
  target: Target,
  sockets: number,
  patienceMs: number,
  ask: Ask<Answer>,
): Promise<number | null> {
  const isTooMany = async (count: number, waitMs = patienceMs): Promise<boolean> => {
    await sleep(SETTLE_MS);
    const { result, freed } = await askInCrowd(target, count, waitMs, ask);
    return freed && result.answered;
  };
  const served = await mostServed(sockets, isTooMany);
  return served < sockets && (await isTooMany(served + 1, 2 * patienceMs)) ? served : null;
}

/** The same, for a server that closes the connections that it has no room for. */
async function findRefusalLimit(dialer: Dialer, sockets: number): Promise<number | null> {
  const kept = await keptOf(dialer, sockets);
  return kept !== null && kept === (await keptOf(dialer, sockets)) ? kept : null;
}

/** The same, for a server that keeps them all, but turns calls away while too many are open, idle or not. */
async function findSheddingLimit(
  target: Target,
  sockets: number,
  patienceMs: number,
  ask: Ask<Answer>,
): Promise<number | null> {
  const askAmong = async (count: number): Promise<Answer> => {
    await sleep(SETTLE_MS);
    return (await askInCrowd(target, count, patienceMs, ask)).result;
  };
  if (!(await askAmong(sockets)).turnedAway || !(await askAmong(1)).answered) return null;
  const served = await mostServed(sockets - 1, async (count) => (await askAmong(count)).turnedAway);
  for (const surplus of SURPLUSES) {
    const { answered, turnedAway } = await askAmong(served + surplus);
    if (surplus > 0 ? !turnedAway : !answered) return null;
  }
  // A scrape's own socket would tip it over.
  return Math.max(1, served - (target.arm.metrics ? 1 : 0));
}

/**
 * Makes a check call while as many sockets are open as a turn will have. Only if that goes badly are further calls
 * made, with `askShort`, to find how many connections the server serves at once. A limit above `sockets` is not found.
 */
export async function askAndFindLimit<Result extends Answer>(
  target: Target,
  { sockets, shortMs }: { sockets: number; shortMs: number },
  ask: Ask<Result>,
  askShort: Ask<Answer>,
): Promise<{ result: Result; connectionLimit?: number }> {
  const patienceMs = patienceFor(shortMs);
  const { result, overdue } = await askInCrowd(target, sockets, patienceMs, ask);
  let limit = result.answered ? null : await findRefusalLimit(target.dialer, sockets);
  if (result.turnedAway) limit ??= await findSheddingLimit(target, sockets, patienceMs, askShort);
  if (overdue && result.answered) {
    // Mostly it was only that the call was a long one.
    const short = await askInCrowd(target, sockets, patienceMs, askShort);
    if (short.overdue) limit = await findWaitingLimit(target, sockets, patienceMs, askShort);
  }
  if (limit === null) return { result };
  await sleep(SETTLE_MS);
  const again = (await askInCrowd(target, 1, patienceMs, ask)).result;
  await sleep(SETTLE_MS);
  return { result: again, connectionLimit: limit };
}
