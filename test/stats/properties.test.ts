import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cohenKappa, mcnemarP, pairedDifference } from '../../src/stats/agreement.js';
import { median, nearestRank } from '../../src/stats/percentile.js';
import { proportion, wilson } from '../../src/stats/proportion.js';
import { seededRandom } from '../../src/stats/random.js';
import { areaUnder, rocCurve, thinCurve, thresholdAt } from '../../src/stats/roc.js';
import { sectionHalfWidth } from '../../src/stats/sections.js';

const tiedScores = fc.array(fc.integer({ min: -8, max: 8 }), { minLength: 1, maxLength: 60 });
const tables = fc.record({ both: fc.nat(50), onlyA: fc.nat(50), onlyB: fc.nat(50), neither: fc.nat(50) });

test('a nearest rank is exact for any count and any quantile in thousandths', () => {
  const counts = fc.oneof(
    fc.integer({ min: 1, max: 1e7 }),
    fc.integer({ min: 1, max: 1e4 }).map((n) => n * 1000),
  );
  fc.assert(
    fc.property(counts, fc.integer({ min: 1, max: 1000 }), (length, thousandths) => {
      const ranks = new Proxy({ length }, { get: (_, key) => (key === 'length' ? length : Number(key) + 1) });
      expect(nearestRank(ranks, thousandths / 1000)).toBe(Math.floor((thousandths * length + 999) / 1000));
    }),
    { numRuns: 2000 },
  );
});

test('nothing measured gives null, never 0', () => {
  expect(nearestRank([], 0.99)).toBeNull();
  expect(median([])).toBeNull();
  expect(sectionHalfWidth(1, [1])).toBeNull();
  expect(wilson(null, 10)).toEqual({ value: null, low: null, high: null });
  expect(areaUnder(rocCurve([1], []))).toBeNull();
  expect(thresholdAt([], 0.01)).toBeNull();
});

test('a median sorts by number and leaves its argument alone', () => {
  const values = [100, 9, 20, 3];
  expect(median(values)).toBe(9);
  expect(values).toEqual([100, 9, 20, 3]);
});

test('sections spread about the estimate, not about their own mean', () => {
  expect(sectionHalfWidth(10, [11, 11, 11, 11, 11])).toBeCloseTo(2.776445 * Math.sqrt(5 / 20), 5);
});

test('a Wilson interval holds its rate, stays within 0 and 1, and does not narrow with replays', () => {
  fc.assert(
    fc.property(
      fc.nat(500),
      fc.integer({ min: 1, max: 500 }),
      fc.integer({ min: 1, max: 50 }),
      (hits, misses, passes) => {
        const once = proportion(hits, hits + misses);
        const ordered = [0, once.low, once.value, once.high, 1];
        expect(ordered.toSorted((a, b) => a - b)).toEqual(ordered);
        expect(proportion(hits * passes, (hits + misses) * passes, hits + misses)).toEqual(once);
      },
    ),
  );
});

test('swapping the two raters keeps kappa and McNemar, and mirrors the difference', () => {
  fc.assert(
    fc.property(tables, (counts) => {
      fc.pre(Object.values(counts).some(Boolean));
      const swapped = { ...counts, onlyA: counts.onlyB, onlyB: counts.onlyA };
      expect(cohenKappa(swapped)).toBe(cohenKappa(counts));
      expect(Math.abs(cohenKappa(counts) ?? 0)).toBeLessThanOrEqual(1);
      expect(mcnemarP(counts.onlyB, counts.onlyA)).toBe(mcnemarP(counts.onlyA, counts.onlyB));
      const { low, value, high } = pairedDifference(counts);
      expect(pairedDifference(swapped).high).toBeCloseTo(-low, 12);
      expect(-1 <= low && low <= value && value <= high && high <= 1).toBe(true);
    }),
  );
});

test('the area under the curve is the share of pairs ranked rightly, ties counting half', () => {
  fc.assert(
    fc.property(tiedScores, tiedScores, (positives, negatives) => {
      const wins = positives.flatMap((p) => negatives.map((n) => (Math.sign(p - n) + 1) / 2));
      expect(areaUnder(rocCurve(positives, negatives))).toBeCloseTo(wins.reduce((a, b) => a + b) / wins.length, 12);
    }),
  );
});

test('a threshold is the lowest that keeps within its FPR', () => {
  const many = fc.array(fc.integer({ min: 0, max: 400 }), { minLength: 1, maxLength: 400, size: 'max' });
  fc.assert(
    fc.property(many, fc.integer({ min: 1, max: 50 }), (negatives, percent) => {
      const threshold = thresholdAt(negatives, percent / 100);
      const allowed = Math.floor((percent * negatives.length) / 100);
      expect(negatives.filter((score) => score > threshold).length).toBeLessThanOrEqual(allowed);
      expect(negatives.filter((score) => score >= threshold).length).toBeGreaterThan(allowed);
    }),
  );
});

test.each([
  [1000, 0.001, 1],
  [999, 0.001, 0],
  [3000, 0.001, 3],
  [100, 0.01, 1],
  [700, 0.01, 7],
])('of %i distinct scores, an FPR of %f lets %i above the threshold', (length, fpr, above) => {
  expect(thresholdAt([...Array(length).keys()], fpr)).toBe(length - 1 - above);
});

test('a thinned curve is short, and keeps its ends and its area', () => {
  const random = seededRandom('curve');
  const draw = (shift) => Array.from({ length: 20_000 }, () => random() + random() + shift);
  const curve = rocCurve(draw(0.5), draw(0));
  const thin = thinCurve(curve);
  expect(thin.length).toBeLessThan(200);
  expect([thin[0], thin.at(-1)]).toEqual([curve[0], curve.at(-1)]);
  expect(areaUnder(thin)).toBeCloseTo(areaUnder(curve), 3);
});
