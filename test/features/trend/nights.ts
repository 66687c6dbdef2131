import { type NamedRun, trendOf } from '../../../src/features/trend/series.js';
import { proportion } from '../../../src/stats/proportion.js';
import { type Random, seededRandom } from '../../../src/stats/random.js';
import { measured } from '../gate/runs.js';

const { digest: TEMPLATE } = measured(20);

export const normal = (random: Random): number =>
  Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

export interface Night {
  p50: number;
  p95?: number;
  p99?: number;
  /** Of 225 attacks. */
  caught?: number;
  valid?: boolean;
}

/** The summary of one night's run. Its own intervals are tight, so that drift between runs is all that is left. */
export function nightOf(
  index: number,
  { p50, p95 = 2 * p50, p99 = 3 * p50, caught = 216, valid = true }: Night,
): NamedRun {
  const time = (value: number) => ({ value, low: 0.995 * value, high: 1.005 * value, censored: false });
  const addedMs = { p50: time(p50), p95: time(p95), p99: time(p99) };
  const tpr = proportion(caught, 225);
  const cells = TEMPLATE.cells.map((cell) => ({
    ...cell,
    valid,
    addedMs,
    accuracy: { ...cell.accuracy, tpr, effectiveTpr: tpr },
  }));
  const startedAt = new Date(Date.UTC(2026, 2, 1 + index, 2)).toISOString();
  return { path: `night-${index}`, digest: { ...TEMPLATE, id: `id-${index}`, startedAt, cells } };
}

export interface Drift {
  /** The standard deviation of a night's speed, as a share. */
  spread: number;
  /** How much of one night's drift is still there on the next. */
  lingers?: number;
  /** The chance of a night on which the runner is twice as slow. */
  strays?: number;
  /** From this night on, the guardrail is so many times as slow. */
  change?: { night: number; times: number };
}

export const DRIFTS: Record<string, Drift> = {
  '3% from night to night': { spread: 0.03 },
  '10% from night to night': { spread: 0.1 },
  '5%, half of which lingers': { spread: 0.05, lingers: 0.5 },
  '5%, and one night in 30 twice as slow': { spread: 0.05, strays: 1 / 30 },
};

/** The changes that `trend` reports in 30 simulated nights. */
export function changesIn({ spread, lingers = 0, strays = 0, change }: Drift, seed: number) {
  const random = seededRandom('nights', seed);
  let drift = normal(random);
  const runs = Array.from({ length: 30 }, (_, index) => {
    drift = lingers * drift + Math.sqrt(1 - lingers ** 2) * normal(random);
    const speed =
      Math.exp(spread * drift) * (random() < strays ? 2 : 1) * (change && index >= change.night ? change.times : 1);
    const near = (ms: number, scatter: number) => ms * speed * Math.exp(scatter * normal(random));
    const caught = 216 + Math.round(normal(random));
    return nightOf(index, { p50: near(20, 0.005), p95: near(40, 0.03), p99: near(60, 0.08), caught });
  });
  return trendOf(runs).series.flatMap(({ metric, changes }) => changes.map((one) => ({ metric, ...one })));
}
