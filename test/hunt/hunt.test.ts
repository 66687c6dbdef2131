import { expect, test } from 'vitest';
import { type Draw, hunt } from './hunt.js';

// bench/hunt.ts makes thousands of draws. 77 is an overloaded server whose calls have yet to time out.
const SEEDS = [...Array(16).keys(), 77];

test('no server clearly beyond a limit passes, and one clearly within it never fails', async () => {
  const draws: Draw[] = [];
  for (const seed of SEEDS) draws.push(await hunt(seed));
  const stories = (side: Draw['side'], ...outcomes: Draw['outcome'][]) =>
    draws.filter((draw) => draw.side === side && outcomes.includes(draw.outcome)).map(({ story }) => story);
  expect(stories('beyond', 'pass')).toEqual([]);
  expect(stories('within', 'fail', 'not-valid')).toEqual([]);
  expect(stories('within', 'inconclusive').length).toBeLessThanOrEqual(1);
  expect(stories('beyond', 'fail').length).toBeGreaterThanOrEqual(5);
}, 120_000);
