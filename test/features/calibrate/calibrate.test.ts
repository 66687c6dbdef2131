import { expect, it } from 'vitest';
import { highestRate } from '../../../src/features/calibrate/limit.js';

const HELD = { calls: 100, failures: 0, sendLagP99Ms: 0.1, latencyP99Ms: 0.5, serverBusy: 0.5 };
const machine = (limit: number, beyond: object) => async (rate: number) => ({
  ...HELD,
  rate,
  ...(rate > limit && beyond),
});

it.each([
  [25_000, { sendLagP99Ms: 80, latencyP99Ms: 90 }, 'generator'],
  [700, { latencyP99Ms: 90 }, 'generator'],
  [25_000, { latencyP99Ms: 90, serverBusy: 1 }, 'server'],
])('brackets a limit of %i with %j, and blames the %s', async (limit, beyond, limitedBy) => {
  const found = await highestRate(machine(limit, beyond), 1e6);
  expect(found.limitedBy).toBe(limitedBy);
  expect(found.rate).toBeLessThanOrEqual(limit);
  expect(found.failsAt).toBeGreaterThan(limit);
  expect(Number(found.failsAt) / Number(found.rate)).toBeLessThanOrEqual(1.2);
});

it('forgives one stall, and finds no rate where none holds', async () => {
  let steps = 0;
  const stallsOnce = async (rate: number) => ({ ...HELD, rate, failures: steps++ === 1 ? 5 : 0 });
  expect(await highestRate(stallsOnce, 9000)).toEqual({ rate: 9000, failsAt: null, limitedBy: 'max-rate' });
  expect(await highestRate(machine(0, { failures: 1 }), 1e6)).toMatchObject({ rate: null, failsAt: 250 });
});
