import type { Slice } from '../load/schedule.js';
import { singleCall } from '../load/single-call.js';
import { DEFAULT_CONNECTIONS } from '../scenario/load.js';
import { type Cell, meanTokens } from './plan.js';
import type { Pools } from './pools.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';
import type { Target } from './target.js';

const SOCKETS_AHEAD = { min: 4, max: 512, withinMs: 2000 };
const MAX_DRAIN_CALLS = 3;

export async function openSockets(
  pools: Pools,
  { plan, target, group }: Cell,
  requests: Requests,
  slice: Slice,
): Promise<void> {
  const share = 1 / slice.count;
  const burst = group.arrivals.kind === 'bursts' ? group.arrivals.size : 0;
  const open = async (endpoint: Target): Promise<void> => {
    // A server that closes after each reply gains nothing from it, and may serve nobody else while a socket sits idle.
    const { keepsAlive = false, connectionLimit = Number.POSITIVE_INFINITY } = endpoint.checked ?? {};
    const least = keepsAlive ? Math.ceil((group.load.connections ?? DEFAULT_CONNECTIONS) * share) : 0;
    const pool = pools.of(endpoint.name);
    pool.spread({ least, most: Math.max(1, Math.floor(connectionLimit * share)), slice });
    if (!keepsAlive) return;
    const expected = burst + (1.5 * plan.rate * endpoint.expectedMs(meanTokens(group.workload))) / 1000;
    const calls = Math.min(plan.concurrency, plan.calls, SOCKETS_AHEAD.min + expected) * share;
    const perCall = requests.requestsPerCall(endpoint);
    const sockets = Math.min(SOCKETS_AHEAD.max, Math.ceil(calls * perCall));
    await pool.openAhead(sockets, SOCKETS_AHEAD.withinMs, plan.concurrency * share * perCall);
  };
  await Promise.all(target.endpoints.map(open));
}

async function answersAgain(session: Session, pools: Pools, cell: Cell, endpoint: Target): Promise<boolean> {
  const requests = session.requests.prepare(cell);
  for (let tries = 0; tries < MAX_DRAIN_CALLS; tries++) {
    const { timedOut } = await singleCall(pools, requests.unscoredTo(endpoint), cell.plan.timeoutMs, session.signal);
    if (!timedOut || session.signal.aborted) return true;
  }
  return false;
}

/**
 * Some servers finish work that its caller gave up on. An answer to a new call shows that they are through it. Each part
 * of a combined arm is asked by itself, since a cascade's first step can answer alone.
 */
export async function drainAbandonedWork(session: Session, pools: Pools, cell: Cell): Promise<void> {
  for (const endpoint of cell.target.endpoints) {
    if (await answersAgain(session, pools, cell, endpoint)) continue;
    const server = endpoint === cell.target ? 'The server' : `The server of ${endpoint.name}`;
    const message =
      `${server} still gave no answer three timeouts after a turn, so its backlog may have slowed the next turn, ` +
      "which can be another arm's. If the cell is saturated, lower the rate. Otherwise the server hung: look in its log.";
    session.recording.warn({ code: 'not-drained', message, cell: cell.plan.id });
  }
}
