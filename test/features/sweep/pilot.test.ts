import { describe, expect, it } from 'vitest';
import { nextMove, type Trial } from '../../../src/features/sweep/pilot.js';
import { heldAt, pilot, type Queue } from './pilots.js';

describe('12 slots of 50 ms, which serve 240 a second', () => {
  const queue = { slots: 12, meanMs: 50 };

  it('hold 1 call at 20 a second and 8 at 160, and cannot hold 48', () => {
    const [one, eight, many] = pilot(queue, [1, 8, 48]);
    expect(one).toMatchObject({ rate: expect.closeTo(20, 1), limit: null });
    expect(eight).toMatchObject({ rate: expect.closeTo(160, 1), limit: null });
    expect(many.limit).toBe('server');
    expect(many.rate).toBeGreaterThan(0.85 * 240);
    expect(many.rate).toBeLessThan(240);
  });

  it('cannot hold 48 by refusing the rest', () => {
    const [found] = pilot({ ...queue, sheds: true }, [48]);
    expect(found.limit).toBe('server');
    expect(found.rate).toBeLessThan(240);
  });
});

it('finds the 40 a second of a cascade that sends a quarter of its calls on to 2 slots of 200 ms', () => {
  const cascade = { slots: 2, meanMs: 200, first: { ms: 20, share: 0.25 } };
  const found = Array.from({ length: 10 }, (_, seed) => pilot(cascade, [32], seed)[0]);
  expect(found.filter(({ rate, limit }) => limit !== 'server' || rate < 0.8 * 40)).toEqual([]);
  // Which calls go on is left to chance, so a short turn can miss a mild overload.
  expect(found.filter(({ rate }) => rate < 1.1 * 40).length).toBeGreaterThanOrEqual(8);
});

describe('when the trials have run out', () => {
  const trial = (rate: number, grew: boolean): Trial => ({
    ...{ rate, grew, throughput: rate, calls: 400 },
    ...{ meanMs: 75, deviationMs: 5, failedShare: 0, sentLate: false },
  });

  it.each([
    ['states a capacity between close rates', [trial(26, false), trial(28, true), trial(66, true)], 'server'],
    ['states none between rates that are far apart', [trial(26, false), trial(66, true), trial(68, true)], 'trials'],
    ['states none if no rate kept up', [trial(26, true), trial(66, true)], 'trials'],
  ])('%s', (_, trials, limit) => {
    expect(nextMove(trials, 8, 20, 12)).toMatchObject({ found: { limit } });
  });
});

describe.each<[string, Queue, number]>([
  ['one fast slot', { slots: 1, meanMs: 4, scatter: 0.3, isPoisson: true }, 1],
  ['scattered times', { slots: 64, meanMs: 200, scatter: 0.8 }, 32],
  ['random arrivals', { slots: 12, meanMs: 50, scatter: 0.3, isPoisson: true }, 8],
  ['a slow model', { slots: 16, meanMs: 2000, scatter: 0.4 }, 8],
])('%s', (_, queue, target) => {
  it(`gets a rate that holds about ${target}, in most pilots`, () => {
    const found = Array.from({ length: 10 }, (_, seed) => pilot(queue, [target], seed)[0]);
    const near = found.filter(({ rate, limit }) => !limit && Math.abs(heldAt(queue, rate) / target - 1) < 0.15);
    expect(near.length).toBeGreaterThanOrEqual(8);
  });
});
