import fc from 'fast-check';
import { expect, test } from 'vitest';
import { armOrder, roundOrder } from '../../src/engine/order.js';

const cells = fc
  .record({
    strata: fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 10, maxLength: 120 }),
    passes: fc.integer({ min: 1, max: 7 }),
    rounds: fc.integer({ min: 1, max: 10 }),
    seed: fc.integer(),
  })
  .map((cell) => ({
    ...cell,
    orders: Array.from({ length: cell.rounds }, (_, round) => roundOrder(cell.strata, cell, round, [cell.seed])),
  }));

test('rounds are equal, and together hold each item once a pass', () => {
  fc.assert(
    fc.property(cells, ({ strata, passes, orders }) => {
      const sizes = orders.map(({ items }) => items.length);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      const all = orders.flatMap(({ items }) => [...items]);
      expect(all).toHaveLength(passes * strata.length);
      for (let from = 0; from < all.length; from += strata.length) {
        expect(all.slice(from, from + strata.length).sort((a, b) => a - b)).toEqual([...strata.keys()]);
      }
    }),
  );
});

test('each round holds each stratum in its share', () => {
  fc.assert(
    fc.property(cells, ({ strata, orders }) => {
      const share = strata.filter((stratum) => stratum === 'a').length / strata.length;
      for (const { items } of orders) {
        expect(Math.abs(items.filter((item) => strata[item] === 'a').length - share * items.length)).toBeLessThan(3);
      }
    }),
  );
});

test('each pass has a new order', () => {
  const { items } = roundOrder(Array(30).fill('a'), { passes: 2, rounds: 1 }, 0, [1]);
  expect(items.subarray(0, 30)).not.toEqual(items.subarray(30));
});

test('over as many rounds as arms, each arm takes each place once', () => {
  const orders = [0, 1, 2].map((round) => armOrder(['x', 'y', 'z'], round, [1]));
  for (const place of [0, 1, 2]) expect(orders.map((order) => order[place]).sort()).toEqual(['x', 'y', 'z']);
});
