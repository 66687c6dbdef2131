import { describe, expect, test } from 'vitest';
import { conclude } from '../../../src/features/capacity/conclude.js';
import { withEarlier } from '../../../src/features/capacity/estimate.js';
import { fitCrossing } from '../../../src/features/capacity/fit.js';
import { timeKeeper } from '../../../src/features/capacity/forecast.js';
import { nextStep } from '../../../src/features/capacity/search.js';
import { tallyOf } from '../../../src/features/capacity/tally.js';
import type { Trial } from '../../../src/features/capacity/trial.js';
import { SERVERS, searchWithin } from './known-servers.js';
import { searchOn } from './simulated.js';

/** A step on a server whose odds of a late call grow as the tenth power of the rate, and are 1 to 99 at 100 a second. */
function stepAt(rate: number, more: Partial<Trial> = {}, calls = 5000): Trial {
  const odds = (rate / 100) ** 10 / 99;
  const late = (calls * odds) / (1 + odds);
  const judged: Pick<Trial, 'result' | 'missed'> =
    rate > 100 ? { result: 'fail', missed: ['p99'] } : { result: 'pass', missed: [] };
  const tallies: Trial['tallies'] = [{ metric: 'p99', of: 'corpus', calls, late, clumpSquares: late }];
  return { rate, step: 'search', ...judged, doubtful: false, futile: false, tallies, ...more };
}
const STEPS = [50, 130, 90, 110, 95, 105].map((rate) => stepAt(rate));
const BACKLOG: Partial<Trial> = { result: 'fail', missed: ['backlog'] };
const estimateOf = (...more: Trial[]) => conclude([...STEPS, ...more], 1e5, 'done').estimate;

test('late calls that follow each other are one clump, until the queue has cleared', () => {
  const times = [1, 1, 30, 15, 30, 1, 30, 1, 1, Number.NaN];
  const tally = tallyOf(
    times.length,
    (row) => times[row],
    20,
    () => 1,
  );
  expect(tally).toEqual({ calls: 9, late: 3, clumpSquares: 2 ** 2 + 1 });
});

describe('the fit', () => {
  test('finds where a known curve crosses its limit', () => {
    const { value, low, high } = estimateOf();
    expect(Math.abs((value ?? 0) - 100)).toBeLessThan(1);
    expect([(low ?? 0) > 93, (high ?? 200) < 107]).toEqual([true, true]);
  });

  test('is less sure when late calls come in clumps', () => {
    const width = (clump: number) => {
      const points = STEPS.flatMap(({ rate, tallies = [] }) =>
        tallies.map((tally) => ({ ...tally, rate, clumpSquares: clump * tally.late })),
      );
      const { rateAt } = fitCrossing(points, 0.01);
      return rateAt(0.975) - rateAt(0.025);
    };
    expect(width(25)).toBeGreaterThan(2 * width(1));
  });

  test.each([
    ['a backlog', 97, [stepAt(97, BACKLOG)]],
    ['a backlog just above it', 101, [stepAt(101, BACKLOG)]],
    ['a backlog whose repeat was cut short', 101, [stepAt(101, BACKLOG), stepAt(101, { stopped: true })]],
    ['what the server did when overloaded', 96, [stepAt(200, { ...BACKLOG, throughput: 96 })]],
  ])('never passes %s', (_, ceiling, more) => {
    const { value, high } = estimateOf(...more);
    expect(value).toBeLessThanOrEqual(ceiling);
    expect(high).toBeLessThanOrEqual(ceiling);
  });

  test('forgets a backlog that a longer step at the same rate did not have', () => {
    expect(estimateOf(stepAt(92, BACKLOG), stepAt(92)).value).toBeGreaterThan(99);
  });
});

describe('a confirmation whose own interval reaches past the limit', () => {
  const open: Partial<Trial> = { step: 'confirm', result: 'inconclusive', missed: ['p99'], settled: true };

  test.each([
    ['passes under the interval of every step', 90, {}, 'pass'],
    ['does not pass within it', 99, {}, 'inconclusive'],
    ['does not pass if it may be falling behind', 90, { settled: false }, 'inconclusive'],
    ['does not pass for a limit that is not fitted', 90, { missed: ['p99', 'errorRate'] }, 'inconclusive'],
  ] as [string, number, Partial<Trial>, string][])('%s', (_, rate, more, result) => {
    expect(withEarlier(stepAt(rate, { ...open, ...more }), STEPS).result).toBe(result);
  });

  test('is not planned on within the interval', () => {
    const { rate, confirmed, estimate } = conclude([...STEPS, stepAt(99, open)], 1e5, 'max-time');
    expect([90, 95]).toContain(rate);
    expect(rate).toBeLessThanOrEqual(estimate.low ?? 0);
    expect(confirmed).toBe(false);
  });
});

test('short steps above a quota are not planned on when time runs out', () => {
  const refused = stepAt(40, { step: 'confirm', result: 'fail', missed: ['p99'], clear: true, quota: 12 });
  const trials = [stepAt(10), stepAt(20), stepAt(40), refused];
  expect(conclude(trials, 40, 'max-time')).toMatchObject({ rate: 10, confirmed: false, estimate: { value: 12 } });
});

test('one stray late call does not turn the search back', () => {
  const tallies: Trial['tallies'] = [{ metric: 'p99', of: 'corpus', calls: 80, late: 1, clumpSquares: 1 }];
  const first = stepAt(20, { aim: 'rough', result: 'fail', missed: ['p99'], doubtful: true, tallies });
  expect(nextStep([first], { startRate: 20, minRate: 1, maxRate: 1e5 })).toMatchObject({ rate: 20, longer: true });
});

test('a backlog in a first step with no late call is run again before it is believed', () => {
  const first = stepAt(20, { ...BACKLOG, aim: 'rough', clear: true }, 60);
  expect(nextStep([first], { startRate: 20, minRate: 1, maxRate: 1e5 })).toMatchObject({ rate: 20, longer: true });
});

test('a slice of the benchmark: on five known servers, the estimate is near the truth and the rate under it', () => {
  const found = SERVERS.flatMap((server) => [0, 1].map((seed) => ({ ...server, ...searchWithin(server, seed) })));
  const count = (holds: (one: (typeof found)[number]) => boolean) => found.filter(holds).length;
  expect(count(({ estimate, truth }) => Math.abs((estimate.value ?? 0) / truth - 1) < 0.1)).toBeGreaterThanOrEqual(8);
  expect(count(({ estimate: { low, high }, truth }) => (low ?? 1e9) <= truth && truth <= (high ?? 0))).toBeGreaterThan(
    8,
  );
  expect(count(({ rate, truth }) => rate === null || rate > truth)).toBe(0);
  expect(count(({ confirmed }) => confirmed)).toBeGreaterThanOrEqual(7);
  expect(count(({ tookMs, seconds }) => tookMs > 1000 * seconds)).toBe(0);
});

test.each(['constant', 'poisson'] as const)('a hold under %s arrivals lasts at least its time', (arrivals) => {
  let lastDueMs = 0;
  const alter = ({ dueMs }: { dueMs: number }): false => {
    lastDueMs = dueMs;
    return false;
  };
  for (const seed of [0, 1, 2, 3]) {
    const setting = { arrivals, seed, holdMs: 200_000, bounds: { startRate: 2, maxRate: 2 } };
    searchOn({ slots: 9, serviceMs: 10, alter }, { p50: 99 }, setting);
    expect(lastDueMs + 500).toBeGreaterThanOrEqual(200_000);
  }
});

test('the stated time is revised once a search will pass it, and never beyond --max-time', () => {
  const revise = timeKeeper(100_000, 300_000);
  expect(revise(40_000, 60_000)).toBeNull();
  expect(revise(90_000, 60_000)).toBe('This will take longer than stated: about 2 min 50 s in all.');
  expect(revise(100_000, 60_000)).toBeNull();
  expect(revise(200_000, 900_000)).toContain('about 5 min in all');
  expect(revise(250_000, 900_000)).toBeNull();
});
