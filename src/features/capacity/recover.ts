import { setTimeout as sleep } from 'node:timers/promises';
import { readingOf } from '../../engine/ask.js';
import { type Cell, meanTokens } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';
import type { Target } from '../../engine/target.js';
import { systemClock } from '../../load/clock.js';
import { Pools } from '../../load/pools.js';
import { singleCall } from '../../load/single-call.js';
import { isVerdict } from '../../store/call-record.js';

const PATIENCE_TIMEOUTS = 6;
const PROMPT = { latencies: 2, slackMs: 50 };
const PAUSE_MS = 200;

async function recoverEndpoint(session: Session, cell: Cell, target: Target): Promise<boolean> {
  const { plan, group } = cell;
  const requests = session.requests.prepare(cell);
  const promptMs = PROMPT.latencies * target.expectedMs(meanTokens(group.workload)) + PROMPT.slackMs;
  const giveUpAt = systemClock.now() + PATIENCE_TIMEOUTS * plan.timeoutMs;
  const pools = new Pools(target);
  let answers = false;
  try {
    while (systemClock.now() < giveUpAt) {
      const call = await singleCall(pools, requests.unscoredTo(target), plan.timeoutMs, session.signal);
      const { outcome } = readingOf(call);
      const answered = isVerdict(outcome);
      if (answered && call.latencyMs <= promptMs) return true;
      answers ||= answered;
      await sleep(PAUSE_MS, null, { signal: session.signal });
    }
  } finally {
    pools.close();
  }
  if (answers) {
    const message =
      `${target.name} stayed slow after it was overloaded, so the steps that followed, and its capacity, may read ` +
      'low. Restart it, and keep it from that overload with --max-rate.';
    session.recording.warn({ code: 'capacity-slow-recovery', message });
  }
  return answers;
}

/**
 * Waits after a step in which calls failed, until the arm, or each part of it, answers about as quickly as it did when
 * idle. Otherwise work that was abandoned, a spent rate limit or a crash would fail the next step too. False if one
 * never answers.
 */
export async function recover(session: Session, cell: Cell): Promise<boolean> {
  for (const endpoint of cell.target.endpoints) if (!(await recoverEndpoint(session, cell, endpoint))) return false;
  return true;
}
