import { expect, test } from 'vitest';
import { mcnemarP, pairedDifference } from '../../src/stats/agreement.js';
import { fisherLessP } from '../../src/stats/fisher.js';
import { nearestRank } from '../../src/stats/percentile.js';
import { difference, proportion } from '../../src/stats/proportion.js';
import { sectionHalfWidth } from '../../src/stats/sections.js';
import { near, nearEstimate, reference } from './reference.js';

test.each(reference.percentiles)(
  'quantile $quantile of $count values is at rank $rank',
  ({ count, quantile, rank }) => {
    expect(
      nearestRank(
        Float64Array.from({ length: count }, (_, index) => index + 1),
        quantile,
      ),
    ).toBe(rank);
  },
);

test.each(reference.sections)('sections about their mean give the t interval (%#)', (recorded) => {
  expect(sectionHalfWidth(recorded.estimate, recorded.replicates) / recorded.halfWidth).toBeCloseTo(1, 6);
});

test.each(reference.wilson)('Wilson interval of $hits in $total', ({ hits, total, estimate }) => {
  expect(proportion(hits, total)).toEqual(nearEstimate(estimate));
});

test.each(reference.mcnemar)('exact McNemar of $onlyA against $onlyB', ({ onlyA, onlyB, p }) => {
  expect(Math.abs(mcnemarP(onlyA, onlyB) - p)).toBeLessThanOrEqual(p * 1e-7);
});

test.each(reference.twoGroups)("Fisher's test and the difference of $counts", (recorded) => {
  const [hits, total, otherHits, otherTotal] = recorded.counts;
  expect(fisherLessP(hits, total, otherHits, otherTotal)).toEqual(near(recorded.fisherLessP, 9));
  expect(difference(proportion(hits, total), proportion(otherHits, otherTotal))).toEqual(
    nearEstimate(recorded.difference),
  );
});

test('the interval of a paired difference holds the true one about 95% of the time', () => {
  // Exact: every table of 40 pairs, weighted by its multinomial chance.
  const [pairs, shares] = [40, [0.6, 0.05, 0.15, 0.2]];
  const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));
  let coverage = 0;
  for (let both = 0; both <= pairs; both++) {
    for (let onlyA = 0; both + onlyA <= pairs; onlyA++) {
      for (let onlyB = 0; both + onlyA + onlyB <= pairs; onlyB++) {
        const counts = { both, onlyA, onlyB, neither: pairs - both - onlyA - onlyB };
        const { low, high } = pairedDifference(counts);
        if (low > 0.1 || high < 0.1) continue;
        coverage += Object.values(counts).reduce(
          (p, n, kind) => (p * shares[kind] ** n) / factorial(n),
          factorial(pairs),
        );
      }
    }
  }
  expect(coverage).toBeGreaterThan(0.94);
  expect(coverage).toBeLessThan(0.97);
});
