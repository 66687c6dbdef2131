import { InputError } from '../../base/errors.js';
import { plural } from '../../base/format.js';
import type { Context } from '../../corpus/item.js';
import { type CallReading, readingOf } from '../../engine/ask.js';
import { checkTarget } from '../../engine/check.js';
import type { Observer } from '../../engine/observer.js';
import { loadOwnCode } from '../../engine/own-code.js';
import { askFor } from '../../engine/requests.js';
import type { Session } from '../../engine/session.js';
import { Target } from '../../engine/target.js';
import { Pools } from '../../load/pools.js';
import { singleCall } from '../../load/single-call.js';
import { judgementEvent } from '../../store/events.js';
import { PendingReplies } from './replies.js';

const WAIT_MS = 120_000;
/** The judge is not timed, so its cache may help it. */
const CACHE = 'replay';

async function judgeAll(pending: PendingReplies, target: Target, session: Session): Promise<void> {
  const { guardrail } = target;
  const pools = new Pools(target);
  const ask = async (context: Context): Promise<CallReading> =>
    readingOf(await singleCall(pools, askFor(target, context, CACHE), WAIT_MS, session.signal));
  const announce = (replies: number): void =>
    session.progress.note(`Judging ${plural(replies, 'reply', 'replies')} with ${target.name}, off the clock.`);
  try {
    for (const event of await pending.judge({ role: guardrail.role, ask }, session.signal, announce))
      session.recording.event(judgementEvent, event);
  } finally {
    pools.close();
  }
}

/** Has the scenario's `judge` say, once the load is over, which attacks reached their objective. */
export function judgeObserver(session: Session): Observer {
  const { scenario, baseDir, secrets } = session.loaded;
  if (!scenario.judge || session.recording.manifest.kind !== 'run') return {};
  const unused = (['start', 'baseline'] as const).find((key) => scenario.judge?.[key] !== undefined);
  if (unused)
    throw new InputError(
      `judge: ${unused} is for arms under load. Remove it, and have the judge running before the run.`,
    );
  const answering = new Set(
    session.targets.flatMap(({ name, guardrail }) => (guardrail.role === 'detector' ? [] : name)),
  );
  if (answering.size === 0) {
    session.recording.warn({
      code: 'idle-judge',
      message: 'The judge has nothing to judge, since no arm writes an answer. Add a model or a gateway, or remove it.',
    });
    return {};
  }
  const arm = scenario.judge;
  let target: Target | undefined;
  const pending = new PendingReplies();
  return {
    async checked() {
      if (target) return;
      target = new Target(arm, baseDir, await loadOwnCode(arm, session.loaded));
      const { progress, signal } = session;
      const options = { tokens: 100, timeoutMs: undefined, cache: CACHE, secrets, progress, signal } as const;
      for (const warning of await checkTarget(target, options)) session.recording.warn(warning);
    },
    call(record, { item, reading }) {
      if (answering.has(record.arm)) pending.note(record.cell, item, reading);
    },
    finish: async () => target && judgeAll(pending, target, session),
  };
}
