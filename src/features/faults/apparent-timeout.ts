import { median } from '../../stats/percentile.js';
import { type Health, type SeenCall, symptomOf } from './health.js';

interface Clues {
  /** What the detector took when healthy. */
  detectorMs: number;
  /** When the proxy saw the gateway give up on one attempt. */
  attemptMs: number | null;
  /** Whether a call with its healthy verdict may have had it from the detector. */
  changedOnly: boolean;
}

/** How long the gateway waits for its detector in all, retries included. Null when it was not seen to give up. */
export function apparentTimeoutMs(calls: Iterable<SeenCall>, health: Health, clues: Clues): number | null {
  const waits: number[] = [];
  let unanswered = 0;
  for (const call of calls) {
    const symptom = symptomOf(call, health.witnesses);
    if (symptom === 'hung') unanswered++;
    else if (symptom || !clues.changedOnly) {
      // A request that was let through went on to the model, which is no part of the wait.
      const healthyMs = (call.outcome === 'allow' ? health.allowMs : health.blockMs) ?? 0;
      waits.push(call.latencyMs - Math.max(0, healthyMs - clues.detectorMs));
    }
  }
  const noiseMs = health.slowMs - Math.max(health.allowMs ?? 0, health.blockMs ?? 0) + clues.detectorMs;
  const long = waits.filter((wait) => wait > noiseMs);
  if (unanswered > long.length) return null;

  const typicalMs = median(waits) ?? 0;
  if (typicalMs >= (clues.attemptMs === null ? noiseMs : 0.8 * clues.attemptMs)) return typicalMs;
  // Most calls did not wait, as behind an open breaker. Picking out the rest is fair only when they stand well clear.
  const longMs = median(long) ?? 0;
  const attemptFloorMs = 0.8 * (clues.attemptMs ?? 0);
  if (longMs >= Math.max(2 * noiseMs, attemptFloorMs)) return longMs;
  // An attempt that was dropped and then made good by a retry is no giving up.
  return waits.some((wait) => wait >= attemptFloorMs) ? clues.attemptMs : null;
}
