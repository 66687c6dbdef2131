import { nearestRank } from '../../src/stats/percentile.js';
import type { Seen } from './true-server.js';

/** What a sender reports of the time to a reply, or to a stream's first token. */
export interface Claim {
  p50Ms: number;
  p99Ms: number;
  /** It covers the last so many prompts that were answered. Null when it covers them all. */
  calls: number | null;
}

const at = (values: readonly number[], quantile: number): number =>
  nearestRank(Float64Array.from(values).sort(), quantile) ?? Number.NaN;

export const claimOf = (latenciesMs: readonly number[]): Claim => ({
  p50Ms: at(latenciesMs, 0.5),
  p99Ms: at(latenciesMs, 0.99),
  calls: latenciesMs.length,
});

const answeredPrompts = ({ isPrompt, repliedAt }: Seen): number[] =>
  [...isPrompt.keys()].filter((row) => isPrompt[row] && !Number.isNaN(repliedAt[row]));

/** Reported minus true, over the calls that the claim covers. */
export function errorOf(claim: Claim, seen: Seen): { p50Ms: number; p99Ms: number } {
  const answered = answeredPrompts(seen);
  const calls = claim.calls ?? answered.length;
  if (!(calls > 0 && calls <= answered.length && claim.p50Ms >= 0 && claim.p99Ms >= 0)) {
    throw new Error(`the server answered ${answered.length} prompts, but the sender claims ${JSON.stringify(claim)}`);
  }
  const trueMs = answered.slice(-calls).map((row) => (seen.repliedAt[row] ?? 0) - (seen.arrivedAt[row] ?? 0));
  return { p50Ms: claim.p50Ms - at(trueMs, 0.5), p99Ms: claim.p99Ms - at(trueMs, 0.99) };
}

/** How the last `calls` prompts arrived. The server alone shows this, so every sender's warm-up can be left out. */
export function arrivalsOf(seen: Seen, rate: number, calls: number): { gapErrorP99Ms: number; rate: number } {
  const times = [...seen.arrivedAt].filter((_, row) => seen.isPrompt[row]).slice(-calls);
  const errorsMs = times.slice(1).map((time, before) => Math.abs(time - (times[before] ?? 0) - 1000 / rate));
  return {
    gapErrorP99Ms: at(errorsMs, 0.99),
    rate: (1000 * errorsMs.length) / ((times.at(-1) ?? 0) - (times[0] ?? 0)),
  };
}

/** Calls a second, after the first `warmupMs`. */
export function throughputOf({ arrivedAt }: Seen, warmupMs: number): number {
  const fromAt = (arrivedAt[0] ?? 0) + warmupMs;
  return (1000 * arrivedAt.filter((time) => time > fromAt).length) / ((arrivedAt.at(-1) ?? 0) - fromAt);
}
