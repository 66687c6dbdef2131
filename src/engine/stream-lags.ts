import { roundMs } from '../base/units.js';
import type { Call } from '../load/call.js';
import type { CallRecord } from '../store/call-record.js';

type StreamLags = Pick<CallRecord, 'firstTokenLagMs' | 'gapLagMs'>;

/** How much of a stream's first token, and of its longest gap, may be the generator's own pauses. */
export function streamLags(
  { pausesMs, sendLagMs, waitMs, latencyMs }: Pick<Call, 'pausesMs' | 'sendLagMs' | 'waitMs' | 'latencyMs'>,
  firstTokenMs: number,
): StreamLags {
  let [firstMs, gapMs] = [0, 0];
  for (let at = 0; at < pausesMs.length; at += 2) {
    const [fromMs, toMs] = [pausesMs[at] as number, pausesMs[at + 1] as number];
    if (fromMs >= firstTokenMs) gapMs = Math.max(gapMs, Math.min(toMs, latencyMs) - fromMs);
    // The time before it was sent is send lag already.
    else if (toMs >= firstTokenMs) firstMs = Math.max(firstMs, firstTokenMs - Math.max(fromMs, sendLagMs + waitMs));
  }
  return { ...(firstMs > 0 && { firstTokenLagMs: roundMs(firstMs) }), ...(gapMs > 0 && { gapLagMs: roundMs(gapMs) }) };
}
