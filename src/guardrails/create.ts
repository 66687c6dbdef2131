import { InputError } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { didYouMean } from '../base/nearest.js';
import type { Reply } from '../load/reply.js';
import type { Adapter, CommonOptions } from './adapter.js';
import { chat, completions } from './chat/adapters.js';
import type { Guardrail } from './guardrail.js';
import { unreadable } from './json-reply.js';
import { ownModule } from './module.js';
import type { ReadingWithText } from './reading.js';
import { joinRoute } from './route.js';
import { isInView, seenBy, stageSeen } from './sees.js';
import { SERVICE_ADAPTERS } from './services/index.js';
import { atThreshold } from './threshold.js';
import { combineWindows, windowsOf } from './windows.js';

export const ADAPTERS: readonly Adapter[] = [chat, completions, ...SERVICE_ADAPTERS, ownModule];

export function adapterFor(api: string): Adapter {
  const adapter = ADAPTERS.find((candidate) => candidate.api === api);
  if (adapter) return adapter;
  const known = ADAPTERS.map((candidate) => candidate.api);
  throw new InputError(`unknown api "${api}". ${didYouMean(api, known)} Known: ${known.join(', ')}.`);
}

function merged(base: unknown, extra: unknown): unknown {
  if (extra === undefined) return base;
  if (!isRecord(base) || !isRecord(extra)) return extra;
  const changes = Object.entries(extra).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(changes) };
}

/** `arm` is a scenario's arm: its `api`, the common options and the adapter's own. */
export function createGuardrail(arm: CommonOptions & { api: string; baseline?: string; adapter?: unknown }): Guardrail {
  const adapter = adapterFor(arm.api);
  const codec = adapter.create(arm);
  // An adapter with a `body` of its own has used it already.
  const extra = 'body' in adapter.options.shape ? undefined : arm.body;
  const { sees = 'context', window } = arm;
  if (codec.role !== 'detector' && (window || sees === 'response')) {
    const key = window ? 'window' : 'sees: response';
    throw new InputError(`${key} is for an arm that only judges, and this one writes an answer. Remove it.`);
  }
  // Whatever its API, an arm that wraps another service is a gateway.
  const role = arm.baseline === undefined ? codec.role : 'gateway';
  // An adapter with a `threshold` of its own has applied it already.
  const threshold = 'threshold' in adapter.options.shape ? undefined : arm.threshold;
  if (threshold !== undefined && codec.role !== 'detector')
    throw new InputError('threshold is for an arm that gives a score, and this one writes an answer. Remove it.');
  const overridden = extra?.cache_salt !== undefined || extra?.cache_prompt === true;
  const readOne = (reply: Reply): ReadingWithText => {
    try {
      return threshold === undefined ? codec.read(reply) : atThreshold(codec.read(reply), threshold);
    } catch {
      // No reply, however odd, may end the run or lose its call.
      return unreadable('the reply broke its reader');
    }
  };
  return {
    url: joinRoute(arm.url, codec.route),
    method: codec.method ?? 'POST',
    role,
    cacheControl: overridden ? 'none' : (codec.cacheControl ?? 'none'),
    takes: (step) => isInView(step, sees, codec.role !== 'detector'),
    bodies(context, salt) {
      const seen = seenBy(context, sees, codec.pairs);
      const parts = window ? windowsOf(seen, window, sees === 'response') : [seen];
      return parts.map((part) => merged(codec.body(part, salt), extra));
    },
    read(replies, context) {
      const [only] = replies;
      const reading = only && !window ? readOne(only) : combineWindows(replies, readOne);
      if (reading.outcome === 'block' && role === 'detector') reading.stage ??= stageSeen(sees, context);
      return reading;
    },
  };
}
