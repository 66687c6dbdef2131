import { expect, test } from 'vitest';
import { differenceEstimates, latencyEstimates } from '../../src/figures/intervals.js';
import { differences, ratios } from '../../src/figures/stored/contrast.js';
import { PERCENTILE_NAMES } from '../../src/stats/estimate.js';
import { seededRandom } from '../../src/stats/random.js';
import { exactShare, weightedRank } from '../../src/stats/share-interval.js';
import { COLUMNS, coverage, normal, seriesFrom, slowMode, timedOf } from '../support/coverage.js';

const TRIALS = 80;

// bench/coverage.ts has every column, with enough trials to hold the targets themselves.
test.each(COLUMNS.filter(({ name }) => /slow mode|80%$/.test(name)))('intervals hold the truth: $name', (column) => {
  const { held } = coverage(column.server, column.calls, TRIALS, 300_000);
  const slack = Math.sqrt((column.least * (1 - column.least)) / TRIALS);
  expect(Math.min(...Object.values(held))).toBeGreaterThanOrEqual(column.least - slack);
});

test('a slow mode that no section shows still bounds the p99, and what is added to it', () => {
  const slow = timedOf(new Float64Array(1000).map((_, row) => (row % 125 === 0 ? 400 : 20)));
  const quick = timedOf(new Float64Array(1000).fill(15));
  expect(slow.sections.map(({ p99 }) => p99)).toEqual([20, 20, 20, 20, 20]);
  expect(latencyEstimates(slow).p99).toMatchObject({ value: 20, low: 20, high: 400 });
  expect(differenceEstimates(slow, quick).p99).toMatchObject({ value: 5, low: 5, high: 385 });
  expect(differences(seriesFrom(quick), seriesFrom(slow)).p99).toMatchObject({ value: 5, low: 5, high: 385 });
});

test('the spread of the items cancels between two arms', () => {
  const random = seededRandom('items');
  const items = new Float64Array(1000).map(() => 500 * Math.exp(0.5 * normal(random)));
  const added = differenceEstimates(timedOf(items.map((ms) => ms + 5)), timedOf(items));
  for (const name of PERCENTILE_NAMES)
    expect([added[name].low, added[name].high].map((ms) => Math.abs((ms ?? 0) - 5) < 1)).toEqual([true, true]);
});

test('no bound is impossible, and a difference agrees with its ratio', () => {
  const random = seededRandom('possible');
  const draw = () => {
    const [scale, sigma] = [Math.exp(normal(random)), random()];
    const ofRound = Array.from({ length: 5 }, () => scale * Math.exp(sigma * normal(random)));
    const times = slowMode(0.05 * random())(400, 5, random);
    return times.map((ms, row) => Math.min(9000, ms * ofRound[Math.floor(row / 80)]));
  };
  const shown = new Set<number>();
  for (let trial = 0; trial < 150; trial++) {
    const times = draw();
    const [a, b] = [seriesFrom(timedOf(times)), seriesFrom(timedOf(draw()))];
    const [minus, over] = [differences(a, b), ratios(a, b)];
    for (const name of PERCENTILE_NAMES) {
      const side = ({ low, high }: (typeof minus)['p50'], none: number) =>
        Number((low ?? none) > none) - Number((high ?? none) < none);
      expect(a.estimates[name].low).toBeGreaterThanOrEqual(Math.min(...times) - 0.001);
      expect(a.estimates[name].high ?? 0).toBeLessThanOrEqual(10_000);
      expect(minus[name].low ?? 0).toBeGreaterThan(-(a.estimates[name].high ?? 1));
      expect(over[name].low ?? 1).toBeGreaterThan(0);
      expect(side(over[name], 1)).toBe(side(minus[name], 0));
      shown.add(side(minus[name], 0));
    }
  }
  expect(shown.size).toBe(3);
});

test("Clopper and Pearson's interval has the textbook's bounds", () => {
  expect(exactShare(0.1, 10).map((share) => share.toFixed(4))).toEqual(['0.0025', '0.4450']);
  expect(exactShare(0.5, 100).map((share) => share.toFixed(4))).toEqual(['0.3983', '0.6017']);
  // Ten events have a Poisson interval of 4.795 to 18.39.
  expect(exactShare(1e-5, 1e6).map((share) => (share * 1e6).toFixed(1))).toEqual(['4.8', '18.4']);
});

test('a weight counts as that many calls', () => {
  const strata = [
    { runs: [Float64Array.of(1, 4)], weight: 3 },
    { runs: [Float64Array.of(2, 5), Float64Array.of(3, 6)], weight: 1 },
  ];
  const ranks = Array.from({ length: 10 }, (_, rank) => weightedRank(strata, (rank + 1) / 10));
  expect(ranks).toEqual([1, 1, 1, 2, 3, 4, 4, 4, 5, 6]);
});
