import { expect, test } from 'vitest';
import { type Draw, hunt } from './hunt.js';

// bench/hunt.ts makes thousands of draws. 77 and 1023 are overloaded servers whose calls have yet to time out.
// In 271, 585, 759 and 1705, an overloaded replica is spared by its own busy sockets.
const SEEDS = [...Array(12).keys(), 77, 1023, 271, 585, 759, 1705];

test('no server clearly beyond a limit passes, and one clearly within it never fails', async () => {
  const draws: Draw[] = [];
  for (const seed of SEEDS) draws.push(await hunt(seed));
  const stories = (side: Draw['side'], ...outcomes: Draw['outcome'][]) =>
    draws.filter((draw) => draw.side === side && outcomes.includes(draw.outcome)).map(({ story }) => story);
  expect(stories('beyond', 'pass')).toEqual([]);
  expect(stories('within', 'fail', 'not-valid')).toEqual([]);
  expect(stories('within', 'inconclusive').length).toBeLessThanOrEqual(1);
  expect(stories('beyond', 'fail').length).toBeGreaterThanOrEqual(3);
}, 120_000);
