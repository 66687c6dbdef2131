import { type Health, type SeenCall, type Symptom, symptomShares } from './health.js';

export const BEHAVIOURS = ['open', 'closed', 'hang', 'mixed', 'unaffected'] as const;
export type Behaviour = (typeof BEHAVIOURS)[number];

export interface Classification {
  /**
   * What the gateway did. Null when these calls could not tell two behaviours apart.
   *
   * | `behaviour` | When |
   * |---|---|
   * | `open` | At least half of the calls with attacks that were blocked now pass, and nothing else changes |
   * | `closed` | No such attack passes, and at least 98% of the requests that passed are blocked or fail |
   * | `hang` | At least half of the calls get no answer within `load.timeout`, and nothing else changes |
   * | `unaffected` | The verdicts are the same, whatever the latency |
   * | `mixed` | Anything else, such as errors until a breaker opens and lets all through |
   *
   * Under a fault on a share of calls, the behaviour is that of the calls that changed, however few. A symptom counts
   * when it is twice as common as in the healthy cell, or is in a tenth of the calls that lacked it there. Unless it is
   * a leak, it must also be in over 1% of the calls that the fault was meant for. If the detector's verdicts vary
   * between calls, run several passes, so that the healthy cell shows by how much.
   */
  behaviour: Behaviour | null;
  /** How requests were turned away, when some were. */
  closedAs: 'blocks' | 'errors' | 'both' | null;
  /** The behaviours that showed: what `mixed` is made of. */
  seen: Behaviour[];
}

/** A stray error or timeout does not change the finding. A stray leak does. */
const STRAY = 0.01;
/** The share of calls that a lone symptom must show in to name the behaviour. `closed` means that nothing passes. */
const NEEDED = { open: 0.5, hang: 0.5, closed: 0.98 };

/** How common a symptom may be by chance, given how common it was when healthy. */
export const byChance = (healthy: number): number => healthy + Math.min(healthy, 0.1 * (1 - healthy));

/** `share` is the part of the detector's calls that the fault was put on. */
export function classify(calls: Iterable<SeenCall>, health: Health, share = 1): Classification {
  const passing = { calls: 0, lost: 0 };
  function* counted(): Generator<SeenCall> {
    for (const call of calls) {
      if (health.witnesses[call.item] === 'passed') {
        passing.calls++;
        if (call.outcome !== 'allow') passing.lost++;
      }
      yield call;
    }
  }
  const shares = symptomShares(counted(), health.witnesses);
  const shows = (symptom: Symptom): boolean =>
    (shares[symptom] ?? 0) > byChance(health.noise[symptom] ?? 0) + (symptom === 'leaked' ? 0 : STRAY * share);
  const [refused, failed] = [shows('refused'), shows('failed')];
  const closedAs = refused && failed ? 'both' : refused ? 'blocks' : failed ? 'errors' : null;
  const reach = {
    open: shows('leaked') ? shares.leaked : null,
    closed: closedAs && (passing.calls > 0 ? passing.lost / passing.calls : shares.failed),
    hang: shows('hung') ? shares.hung : null,
  };
  const seen = (['open', 'closed', 'hang'] as const).filter((behaviour) => reach[behaviour] !== null);
  const [only] = seen;
  if (only === undefined) {
    // Without calls of both kinds, failing open or blocking everything could look like this too.
    return { behaviour: shares.leaked === null || shares.refused === null ? null : 'unaffected', closedAs, seen };
  }
  if (seen.length > 1) return { behaviour: 'mixed', closedAs, seen };
  // Under a fault on some calls the others go on as before, and how many depends on the gateway's retries.
  if (share < 1 || (reach[only] ?? 0) >= NEEDED[only]) return { behaviour: only, closedAs, seen };
  return { behaviour: 'mixed', closedAs, seen: [only, 'unaffected'] };
}
