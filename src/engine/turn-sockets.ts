import type { Pool } from '../load/pool.js';
import { singleCall } from '../load/single-call.js';
import { type Cell, meanTokens } from './plan.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';

const SOCKETS_AHEAD = { min: 4, max: 512, withinMs: 2000 };
const MAX_DRAIN_CALLS = 3;

export async function openSockets(
  pool: Pool,
  { plan, target, group }: Cell,
  requests: Requests,
  share: number,
): Promise<void> {
  // A server that closes after each reply gains nothing from it, and may serve nobody else while a socket sits idle.
  if (!target.checked?.keepsAlive) return;
  const burst = group.arrivals.kind === 'bursts' ? group.arrivals.size : 0;
  const expected = burst + (1.5 * plan.rate * target.expectedMs(meanTokens(group.workload))) / 1000;
  const calls = Math.min(plan.concurrency, plan.calls, SOCKETS_AHEAD.min + expected) * share;
  const sockets = Math.min(SOCKETS_AHEAD.max, Math.ceil(calls * requests.requestsPerCall));
  await pool.openAhead(sockets, SOCKETS_AHEAD.withinMs, plan.concurrency * share * requests.requestsPerCall);
}

/** Some servers finish work that its caller gave up on. An answer to a new call shows that they are through it. */
export async function drainAbandonedWork(session: Session, pool: Pool, cell: Cell): Promise<void> {
  const { id, timeoutMs } = cell.plan;
  for (let tries = 0; tries < MAX_DRAIN_CALLS; tries++) {
    const { timedOut } = await singleCall(pool, session.requests.prepare(cell).unscored(), timeoutMs, session.signal);
    if (!timedOut || session.signal.aborted) return;
  }
  const message =
    'The server still gave no answer three timeouts after a turn, so its backlog may have slowed the next turn, ' +
    "which can be another arm's. Lower the rate.";
  session.recording.warn({ code: 'not-drained', message, cell: id });
}
