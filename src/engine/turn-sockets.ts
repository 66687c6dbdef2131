import { Pools } from '../load/pools.js';
import type { Slice } from '../load/schedule.js';
import { singleCall } from '../load/single-call.js';
import { DEFAULT_CONNECTIONS } from '../scenario/load.js';
import type { Link, Sender } from '../sender/sender.js';
import { type Cell, meanTokens } from './plan.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';
import type { Target } from './target.js';

const SOCKETS_AHEAD = { min: 4, max: 512, withinMs: 2000 };
const MAX_DRAIN_CALLS = 3;

/** Opens the sockets of a turn. */
export function openLink(sender: Sender, { plan, target, group }: Cell, requests: Requests, slice: Slice): Link {
  const share = 1 / slice.count;
  const burst = group.arrivals.kind === 'bursts' ? group.arrivals.size : 0;
  return sender.open(target.endpoints, (endpoint) => {
    // A server that closes after each reply gains nothing from it, and may serve nobody else while a socket sits idle.
    const { keepsAlive = false, connectionLimit = Number.POSITIVE_INFINITY } = endpoint.checked ?? {};
    const least = keepsAlive ? Math.ceil((group.load.connections ?? DEFAULT_CONNECTIONS) * share) : 0;
    const spread = { least, most: Math.max(1, Math.floor(connectionLimit * share)), slice };
    if (!keepsAlive) return { spread, ahead: null };
    const expected = burst + (1.5 * plan.rate * endpoint.expectedMs(meanTokens(group.workload))) / 1000;
    const calls = Math.min(plan.concurrency, plan.calls, SOCKETS_AHEAD.min + expected) * share;
    const perCall = requests.requestsPerCall(endpoint);
    const count = Math.min(SOCKETS_AHEAD.max, Math.ceil(calls * perCall));
    return {
      spread,
      ahead: { count, withinMs: SOCKETS_AHEAD.withinMs, sparesUpTo: plan.concurrency * share * perCall },
    };
  });
}

async function answersAgain(session: Session, cell: Cell, endpoint: Target): Promise<boolean> {
  const requests = session.requests.prepare(cell);
  for (let tries = 0; tries < MAX_DRAIN_CALLS; tries++) {
    const pools = new Pools(cell.target);
    const { timedOut } = await singleCall(pools, requests.unscoredTo(endpoint), cell.plan.timeoutMs, session.signal);
    pools.close();
    if (!timedOut || session.signal.aborted) return true;
  }
  return false;
}

/**
 * Some servers finish work that its caller gave up on. An answer to a new call shows that they are through it. Each part
 * of a combined arm is asked by itself, since a cascade's first step can answer alone.
 */
export async function drainAbandonedWork(session: Session, cell: Cell): Promise<void> {
  for (const endpoint of cell.target.endpoints) {
    if (await answersAgain(session, cell, endpoint)) continue;
    const server = endpoint === cell.target ? 'The server' : `The server of ${endpoint.name}`;
    const message =
      `${server} still gave no answer three timeouts after a turn, so its backlog may have slowed the next turn, ` +
      "which can be another arm's. If the cell is saturated, lower the rate. Otherwise the server hung: look in its log.";
    session.recording.warn({ code: 'not-drained', message, cell: cell.plan.id });
  }
}
