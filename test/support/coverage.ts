// How often an interval holds the truth, on servers whose truth is known. bench/coverage.ts prints it all.
import { differenceEstimates, latencyEstimates, type Timed } from '../../src/figures/intervals.js';
import { percentilesOf, sectioned } from '../../src/figures/sections.js';
import { differences, ratios, type Series } from '../../src/figures/stored/contrast.js';
import type { Estimate, PercentileName } from '../../src/stats/estimate.js';
import { type Random, seededRandom } from '../../src/stats/random.js';

const ROUNDS = 5;
const WARMUP_CALLS = 100;
const SERVICE_MS = 10;

/** The latencies of so many calls, in so many turns. */
export type Server = (calls: number, turns: number, random: Random) => Float64Array;

export const normal = (random: Random): number =>
  Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** One slot with Poisson arrivals and log-normal service. Each turn starts empty, with unscored load. */
export const queue =
  (utilisation: number, arrivals?: Random, slowdown = 1): Server =>
  (calls, turns, random) => {
    const times = new Float64Array(calls);
    for (let turn = 0, row = 0; turn < turns; turn++) {
      for (let call = -WARMUP_CALLS, backlogMs = 0; call < calls / turns; call++) {
        const gapMs = (-Math.log(1 - (arrivals ?? random)()) * SERVICE_MS) / utilisation;
        backlogMs = Math.max(0, backlogMs - gapMs) + slowdown * SERVICE_MS * Math.exp(0.5 * normal(random) - 0.125);
        if (call >= 0) times[row++] = backlogMs;
      }
    }
    return times;
  };

const independent =
  (draw: (random: Random) => number): Server =>
  (calls, _, random) =>
    new Float64Array(calls).map(() => draw(random));

export const slowMode = (share: number): Server =>
  independent((random) => (random() < share ? 400 : 20) * Math.exp(0.1 * normal(random)));

export const COLUMNS = [
  { name: 'queue at 10%', server: queue(0.1), calls: 4500, least: 0.93 },
  { name: 'queue at 50%', server: queue(0.5), calls: 4500, least: 0.93 },
  { name: 'queue at 80%', server: queue(0.8), calls: 4500, least: 0.9 },
  { name: 'queue at 80%, longer', server: queue(0.8), calls: 18_000, least: 0.93 },
  { name: '1.3% slow mode', server: slowMode(0.013), calls: 1000, least: 0.93 },
  { name: 'Pareto', server: independent((random) => 10 / (1 - random()) ** (1 / 1.5)), calls: 1000, least: 0.93 },
];

export function timedOf(times: Float64Array): Timed {
  const ofRow = new Uint16Array(times.length).map((_, row) => Math.floor((row * ROUNDS) / times.length));
  const split = sectioned({ by: 'round', count: ROUNDS, ofRow }, (row) => times[row] as number);
  return { ...split, timeoutMs: 10_000, saturated: false };
}

export const seriesFrom = (times: Timed): Series => ({ estimates: latencyEstimates(times), rounds: times.sections });

/** The reference that differences are taken from has a slow mode of its own, just too rare to reach its p99. */
const REFERENCE = slowMode(0.005);

export interface Coverage {
  /** Shares of the trials. A missing bound holds everything on its side. */
  held: Record<PercentileName | 'added' | 'difference' | 'ratio', number>;
  unbounded: number;
}

/** `added`, `difference` and `ratio` are of the p99. */
export function coverage(server: Server, calls: number, trials: number, truthCalls: number): Coverage {
  const random = seededRandom('coverage', calls);
  const truthOf = (of: Server) => percentilesOf(of(truthCalls, 1, random).sort()) as Record<PercentileName, number>;
  const [truth, baseMs] = [truthOf(server), truthOf(REFERENCE).p99];
  const held = { p50: 0, p95: 0, p99: 0, added: 0, difference: 0, ratio: 0 };
  const count = (name: keyof typeof held, { low, high }: Estimate, figure: number): void => {
    held[name] += Number((low ?? -Infinity) <= figure && figure <= (high ?? Infinity)) / trials;
  };
  let unbounded = 0;
  for (let trial = 0; trial < trials; trial++) {
    const [times, base] = [timedOf(server(calls, ROUNDS, random)), timedOf(REFERENCE(1000, ROUNDS, random))];
    const [own, other] = [seriesFrom(times), seriesFrom(base)];
    for (const name of ['p50', 'p95', 'p99'] as const) count(name, own.estimates[name], truth[name]);
    count('added', differenceEstimates(times, base).p99, truth.p99 - baseMs);
    count('difference', differences(other, own).p99, truth.p99 - baseMs);
    count('ratio', ratios(other, own).p99, truth.p99 / baseMs);
    unbounded += Number(own.estimates.p99.high === null) / trials;
  }
  return { held, unbounded };
}
