import type { Context } from '../corpus/item.js';
import type { Guardrail } from '../guardrails/guardrail.js';
import type { ReadingWithText } from '../guardrails/reading.js';
import { type Answer, type Call, isReply, type Step } from '../load/call.js';
import { CAUSES } from '../load/failure.js';
import type { CallRecord } from '../store/call-record.js';

export type CallReading = Omit<ReadingWithText, 'outcome'> & Pick<CallRecord, 'outcome' | 'steps'>;

/** A step that knows what its answers mean. The call's reading is that of its last step. */
export interface Ask extends Step {
  next?(call: Call): Ask | null;
  read(answers: readonly Answer[]): CallReading;
}

/** An item's requests to an arm, serialised ahead. */
export interface Prepared {
  /** By the name of each arm with an address, how many requests it may be sent at once. */
  requestsTo(arm: string): number;
  /** The call's first step. */
  ask(): Ask;
}

/** What a call that began with an `Ask` came to. */
export function readingOf({ step, answers, cause }: Call): CallReading {
  return step ? (step as Ask).read(answers) : { outcome: 'timeout', cause };
}

/** Reads the answers to one arm's requests. A window's block stands, whatever became of the other windows. */
export function readAnswers(guardrail: Guardrail, answers: readonly Answer[], context: Context): CallReading {
  if (answers.every(isReply)) return guardrail.read(answers, context);
  const cause = answers.find((answer) => typeof answer === 'string');
  const timedOut = answers.includes(undefined) || cause === CAUSES.neverSent;
  const replies = answers.filter(isReply);
  const reading = replies.length > 0 ? guardrail.read(replies, context) : undefined;
  if (reading?.outcome !== 'block') return { outcome: timedOut ? 'timeout' : 'error', cause };
  return { ...reading, windows: answers.length, partFailure: `a window: ${cause ?? 'timeout'}` };
}

/** What one part of a sequence came to. Its times are its own, without those of the parts before it. */
export interface Asked {
  reading: CallReading;
  latencyMs: number;
  sendLagMs: number;
  waitMs: number;
  connection: number | undefined;
}

/** Yields what to ask next, which may take several steps itself, hears what it came to, and returns the call's reading. */
export type Sequence = Generator<Ask, CallReading, Asked>;

/** Makes one call of a sequence. It must yield at least once. */
export function inSequence(sequence: Sequence): Ask {
  let before = { latencyMs: 0, sendLagMs: 0, waitMs: 0 };
  let state = sequence.next();
  const follow = (ask: Ask): Ask => ({
    requests: ask.requests,
    to: ask.to,
    pauseMs: ask.pauseMs,
    next(call) {
      const further = ask.next?.(call);
      if (further) return follow(further);
      const { latencyMs, sendLagMs, waitMs } = call;
      state = sequence.next({
        reading: ask.read(call.answers),
        latencyMs: latencyMs - before.latencyMs,
        sendLagMs: sendLagMs - before.sendLagMs,
        waitMs: waitMs - before.waitMs,
        connection: call.connection,
      });
      before = { latencyMs, sendLagMs, waitMs };
      return state.done ? null : follow(state.value);
    },
    read: (answers) => (state.done ? state.value : ask.read(answers)),
  });
  if (state.done) throw new Error('a sequence must ask something');
  return follow(state.value);
}
