import { hasVerdict } from '../../store/call-record.js';
import type { CallTable } from '../../store/call-table.js';
import { meanOf, valuesOf } from './columns.js';
import type { ScrapedFigures } from './scraped.js';

/** Means over the calls with a verdict, since means add up and percentiles do not. */
export interface TimeSplit {
  /** The whole call. */
  totalMs: number;
  /** Before the request was sent: the wait for the concurrency cap, and send lag. */
  clientMs: number;
  queueMs: number | null;
  inferenceMs: number | null;
  /** The network, parsing, and whichever of the two above is not known. Null if the parts exceed the whole. */
  restMs: number | null;
  /** All the time that the server says that it had the request. */
  serverMs: number | null;
  /**
   * Replies come first. Metrics fill in for them, unless their parts exceed the whole, as a slow warm-up can make them.
   */
  source: 'replies' | 'metrics' | 'both';
}

export function timeSplit(calls: CallTable, scraped: ScrapedFigures | null): TimeSplit | null {
  let [answered, total, client] = [0, 0, 0];
  for (let row = 0; row < calls.length; row++) {
    if (!hasVerdict(calls.outcome[row])) continue;
    answered++;
    total += calls.packed.latencyMs.at(row);
    client += calls.packed.waitMs.at(row) + calls.packed.sendLagMs.at(row);
  }
  if (answered === 0) return null;
  const replied = (field: 'queueMs' | 'inferenceMs' | 'serverMs'): number | null => {
    const values = valuesOf(calls, field);
    // A mean over some of the calls is no part of the mean over all.
    return values.length === answered ? meanOf(values) : null;
  };
  const [queue, inference, serverMs] = [replied('queueMs'), replied('inferenceMs'), replied('serverMs')];
  const [totalMs, clientMs] = [total / answered, client / answered];
  // Metrics also cover the unscored calls, a cold start among them. Parts that exceed the whole are not of these calls.
  const fits = (queue ?? scraped?.queueMs ?? 0) + (inference ?? scraped?.inferenceMs ?? 0) <= totalMs - clientMs;
  const queueMs = queue ?? (fits ? scraped?.queueMs : null) ?? null;
  const inferenceMs = inference ?? (fits ? scraped?.inferenceMs : null) ?? null;
  const fromReplies = (queue ?? inference ?? serverMs) !== null;
  const fromMetrics = queueMs !== queue || inferenceMs !== inference;
  if (!fromReplies && !fromMetrics) return null;
  const rest = totalMs - clientMs - (queueMs ?? 0) - (inferenceMs ?? 0);
  const source = fromReplies && fromMetrics ? 'both' : fromReplies ? 'replies' : 'metrics';
  return { totalMs, clientMs, queueMs, inferenceMs, restMs: rest < 0 ? null : rest, serverMs, source };
}
