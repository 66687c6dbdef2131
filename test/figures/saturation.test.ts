import { expect, test } from 'vitest';
import { isSaturated } from '../../src/figures/saturation.js';
import { seededRandom } from '../../src/stats/random.js';
import { cellOf } from '../support/cells.js';

const SETTING = { timeoutMs: 10_000, blocksQueue: true };

/** Five turns of 450 calls, each after 400 of warm-up, at four slots of about 10 ms with log-normal scatter. */
function isSaturatedAt(utilisation: number, poisson: boolean, sigma: number, seed: number) {
  const random = seededRandom(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const gapMs = 2.5 / utilisation;
  const calls = Array.from({ length: 5 }).flatMap(() => {
    const freeAt = [0, 0, 0, 0];
    let at = 0;
    const turn = Array.from({ length: 850 }, () => {
      at += poisson ? -gapMs * Math.log(1 - random()) : gapMs;
      freeAt.sort((a, b) => a - b);
      freeAt[0] = Math.max(at, freeAt[0]) + 10 * Math.exp(sigma * normal() - sigma ** 2 / 2);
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
