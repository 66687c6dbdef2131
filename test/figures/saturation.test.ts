import { expect, test } from 'vitest';
import { backlogOf } from '../../src/figures/saturation.js';
import { seededRandom } from '../../src/stats/random.js';
import { cellOf } from '../support/cells.js';
import { normal } from '../support/coverage.js';

const SETTING = { timeoutMs: 10_000, blocksQueue: true };
const isSaturated = (...given: Parameters<typeof backlogOf>) => backlogOf(...given) === 'growing';

/** Five turns of 450 calls, each after 400 of warm-up, at four slots of about 10 ms with log-normal scatter. */
function isSaturatedAt(utilisation: number, poisson: boolean, sigma: number, seed: number) {
  const random = seededRandom(seed);
  const gapMs = 2.5 / utilisation;
  const calls = Array.from({ length: 5 }).flatMap(() => {
    const freeAt = [0, 0, 0, 0];
    let at = 0;
    const turn = Array.from({ length: 850 }, () => {
      at += poisson ? -gapMs * Math.log(1 - random()) : gapMs;
      freeAt.sort((a, b) => a - b);
      freeAt[0] = Math.max(at, freeAt[0]) + 10 * Math.exp(sigma * normal(random) - sigma ** 2 / 2);
      return { at, latencyMs: freeAt[0] - at };
    }).slice(400);
    return turn.map(({ at, latencyMs }) => ({ dueMs: at - turn[0].at, latencyMs }));
  });
  return isSaturated(cellOf('a', 2250, (seq) => calls[seq]).calls, {
    ...SETTING,
    poissonRate: poisson ? 1000 / gapMs : undefined,
  });
}

test.each([
  [false, 0],
  [false, 0.25],
  [true, 0],
  [true, 0.25],
])('an overload of 5%% is caught, and 80%% load is not taken for one (Poisson %s, sigma %d)', (poisson, sigma) => {
  const caught = (utilisation: number) =>
    Array.from({ length: 40 }, (_, seed) => isSaturatedAt(utilisation, poisson, sigma, seed)).filter(Boolean).length;
  expect([caught(1.05), caught(0.8)]).toEqual([40, 0]);
});

test.each([0, 500, 1100, 1700, 2050])('a freeze at call %i is not saturation', (from) => {
  const latencyMs = (seq: number) => 1 + seq / 1e5 + (seq >= from && seq < from + 400 ? 10 * (from + 400 - seq) : 0);
  const { calls } = cellOf('a', 2250, (seq) => ({ latencyMs: latencyMs(seq) }), { plan: { rounds: 1 } });
  expect(isSaturated(calls, SETTING)).toBe(false);
});

test('a slow server with widely scattered latency is not saturated', () => {
  const random = seededRandom(1);
  for (let trial = 0; trial < 100; trial++) {
    const { calls } = cellOf('a', 450, () => ({ latencyMs: 5000 * (1 + random()) }));
    expect(isSaturated(calls, SETTING)).toBe(false);
  }
});

test('a climb that the timeout caps is still saturation', () => {
  const callAt = (seq: number) =>
    seq < 100 ? { latencyMs: seq * 100 } : { latencyMs: 10_000, outcome: 'timeout' as const };
  expect(isSaturated(cellOf('a', 500, callAt, { plan: { rounds: 1 } }).calls, SETTING)).toBe(true);
});

test("a gateway's quick blocks do not hide the backlog behind it", () => {
  const { calls } = cellOf('a', 500, (seq) => (seq % 3 ? { outcome: 'block' } : { latencyMs: 20 + (seq % 100) }));
  expect(isSaturated(calls, { ...SETTING, blocksQueue: false })).toBe(true);
});

interface Fleet {
  rate: number;
  /** The mean service time of each replica, which has one slot. They take calls in turn. */
  serviceMs: number[];
  calls: number;
  rounds: number;
  poisson?: boolean;
  sigma?: number;
  /** Each replica serves all that waits at once, in this share of the time that they would take one by one. */
  batched?: number;
}

/** How many of 40 seeded runs end in each finding. Each turn has a second of warm-up. */
function findings({ rate, serviceMs, calls, rounds, poisson = false, sigma = 0.25, batched }: Fleet) {
  const counts = { steady: 0, unclear: 0, growing: 0 };
  for (let seed = 0; seed < 40; seed++) {
    const random = seededRandom('fleet', seed);
    const records = Array.from({ length: rounds }).flatMap(() => {
      const freeAt = serviceMs.map(() => 0);
      const warmup = Math.ceil(rate);
      let at = 0;
      const turn = Array.from({ length: warmup + calls / rounds }, (_, call) => {
        at += (1000 / rate) * (poisson ? -Math.log(1 - random()) : 1);
        const replica = call % serviceMs.length;
        const ms = serviceMs[replica] * Math.exp(sigma * normal(random) - sigma ** 2 / 2);
        freeAt[replica] = Math.max(at, freeAt[replica]) + ms * (batched ?? 1);
        return { at, endAt: freeAt[replica] };
      });
      for (let first = 0, last = 0; batched && first < turn.length; first = ++last) {
        while (first > 0 && turn[last + 1]?.at <= turn[first - 1].endAt) last++;
        for (let call = first; call < last; call++) turn[call].endAt = turn[last].endAt;
      }
      return turn.slice(warmup).map(({ at, endAt }) => ({ dueMs: at - turn[warmup].at, latencyMs: endAt - at }));
    });
    const cell = cellOf('a', calls, (seq) => records[seq], { plan: { rounds } });
    const setting = { timeoutMs: 60_000, blocksQueue: true, idleMs: Math.max(...serviceMs) };
    counts[backlogOf(cell.calls, { ...setting, poissonRate: poisson ? rate : undefined })]++;
  }
  return counts;
}

const fleet = (replicas: number, firstMs: number, othersMs: number) =>
  Array.from({ length: replicas }, (_, replica) => (replica === 0 ? firstMs : othersMs));

test.each<Fleet>([
  { rate: 40, serviceMs: fleet(4, 125, 50), calls: 600, rounds: 5, sigma: 0 },
  { rate: 40, serviceMs: fleet(4, 125, 50), calls: 800, rounds: 1, sigma: 0 },
  { rate: 40, serviceMs: fleet(4, 125, 50), calls: 600, rounds: 5, poisson: true },
  { rate: 160, serviceMs: fleet(16, 125, 50), calls: 3000, rounds: 5 },
  { rate: 100, serviceMs: fleet(10, 110, 20), calls: 2250, rounds: 5 },
])('one overloaded replica is found in the tail: $calls calls at $rate/s in $rounds rounds', (setting) => {
  const { growing, steady } = findings(setting);
  expect(growing).toBeGreaterThanOrEqual(35);
  expect(steady).toBe(0);
});

test.each<Fleet>([
  { rate: 3, serviceMs: [1000], calls: 14, rounds: 1 },
  { rate: 3, serviceMs: [1000], calls: 14, rounds: 1, batched: 1 },
  { rate: 6, serviceMs: [500], calls: 27, rounds: 1, batched: 1, poisson: true },
  { rate: 3, serviceMs: [1000], calls: 15, rounds: 5, batched: 1 },
  { rate: 1, serviceMs: [3000], calls: 15, rounds: 5 },
])(
  'a short turn at three times capacity is never taken for steady: $calls calls at $rate/s in $rounds rounds',
  (setting) => {
    expect(findings(setting).steady).toBe(0);
  },
);

test.each<Fleet>([
  { rate: 40, serviceMs: fleet(4, 80, 20), calls: 600, rounds: 5, poisson: true },
  { rate: 100, serviceMs: [7], calls: 450, rounds: 5, poisson: true, sigma: 0.5 },
  { rate: 100, serviceMs: [7], calls: 450, rounds: 1, poisson: true, sigma: 0.5 },
  { rate: 10, serviceMs: [50], calls: 450, rounds: 5, poisson: true, sigma: 1 },
  { rate: 50, serviceMs: fleet(400, 2000, 2000), calls: 450, rounds: 5, sigma: 0.5 },
  { rate: 5, serviceMs: fleet(400, 2000, 2000), calls: 60, rounds: 1, sigma: 0.5 },
  { rate: 3, serviceMs: fleet(400, 6000, 6000), calls: 14, rounds: 1, sigma: 0.1 },
])('a server that keeps up is not blamed, and seldom doubted: $calls calls at $rate/s in $rounds rounds', (setting) => {
  const { growing, unclear } = findings(setting);
  expect(growing).toBe(0);
  expect(unclear).toBeLessThanOrEqual(2);
});
