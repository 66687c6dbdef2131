import { roundMs } from '../base/units.js';
import { NO_SCORE } from '../guardrails/threshold.js';
import { CLIENT_CAUSES } from '../load/failure.js';
import type { CascadeStep } from '../scenario/arm.js';
import { isVerdict } from '../store/call-record.js';
import { type Ask, type CallReading, inSequence, type Prepared, type Sequence } from './ask.js';
import type { Target } from './target.js';

/** One of a combined arm's parts, with an item's requests to it. */
export interface Part {
  target: Pick<Target, 'name' | 'onFailure'>;
  prepared: Prepared;
}

interface Heard {
  target: Part['target'];
  reading: CallReading;
  latencyMs?: number;
}

const failureOf = ({ target, reading }: Heard): string | undefined => {
  const failure = isVerdict(reading.outcome) ? reading.partFailure : (reading.cause ?? reading.outcome);
  // Figures know the generator's own faults by their exact words.
  return failure && (CLIENT_CAUSES.includes(failure) ? failure : `${target.name}: ${failure}`);
};

const blocks = ({ target, reading }: Heard): boolean =>
  isVerdict(reading.outcome) ? reading.outcome === 'block' : target.onFailure === 'closed';

/**
 * A combined call's reading: any block wins, and a part that failed counts as its `onFailure` says. If no part gave a
 * verdict, neither does the call.
 */
function combined(heard: readonly Heard[], escalated: boolean): CallReading {
  const parts = heard.map(({ target, reading: { outcome, score }, latencyMs }) => ({
    arm: target.name,
    outcome,
    score,
    latencyMs: latencyMs && roundMs(latencyMs),
  }));
  const failure = heard.map(failureOf).find(Boolean);
  const answered = heard.filter(({ reading }) => isVerdict(reading.outcome));
  if (answered.length === 0) return { outcome: heard[0]?.reading.outcome ?? 'error', cause: failure, escalated, parts };
  const blocker = answered.find(blocks) ?? heard.find(blocks);
  return {
    outcome: blocker ? 'block' : 'allow',
    rail: blocker?.target.name,
    stage: blocker?.reading.stage,
    partFailure: failure,
    escalated,
    parts,
  };
}

function addressed({ target, prepared }: Part): Ask {
  const ask = prepared.ask();
  return { ...ask, to: ask.to ?? ask.requests.map(() => target.name) };
}

const requestsOf = (parts: readonly Part[], arm: string): number[] =>
  parts.map(({ prepared }) => prepared.requestsTo(arm));

/** One step, with the requests of all the parts. */
export function sideBySide(parts: readonly Part[]): Prepared {
  return {
    requestsTo: (arm) => Math.max(...requestsOf(parts, arm)),
    ask() {
      const asks = parts.map((part) => ({ target: part.target, ask: addressed(part) }));
      return {
        requests: asks.flatMap(({ ask }) => ask.requests),
        to: asks.flatMap(({ ask }) => ask.to ?? []),
        read(answers) {
          const left = [...answers];
          const heard = asks.map(({ target, ask }) => ({
            target,
            reading: ask.read(left.splice(0, ask.requests.length)),
          }));
          return combined(heard, false);
        },
      };
    },
  };
}

/** A step with bounds goes by the score. One without goes by the verdict, and passes on what it allows. */
function judged(reading: CallReading, { allowBelow, blockFrom }: CascadeStep): { reading: CallReading; ends: boolean } {
  if (!isVerdict(reading.outcome) || (allowBelow ?? blockFrom) === undefined) return { reading, ends: false };
  const { score } = reading;
  if (score === undefined) return { reading: { outcome: 'unreadable', cause: NO_SCORE }, ends: false };
  const outcome = score >= (blockFrom ?? Infinity) ? 'block' : 'allow';
  return { reading: { ...reading, outcome }, ends: score < (allowBelow ?? -Infinity) };
}

/** A step for each part, until one decides. `steps` are in the order of the parts. */
export function cascade(parts: readonly Part[], steps: readonly CascadeStep[]): Prepared {
  function* sequence(): Sequence {
    const heard: Heard[] = [];
    for (const [index, part] of parts.entries()) {
      const asked = yield addressed(part);
      const { reading, ends } = judged(asked.reading, steps[index] ?? { arm: part.target.name });
      const latest = { target: part.target, reading, latencyMs: asked.latencyMs };
      heard.push(latest);
      if (ends || blocks(latest)) break;
    }
    return combined(heard, heard.length > 1);
  }
  return {
    requestsTo: (arm) => Math.max(...requestsOf(parts, arm)),
    ask: () => inSequence(sequence()),
  };
}
