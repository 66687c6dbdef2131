import { expect, test } from 'vitest';
import { shapeOf } from '../../src/figures/latency.js';
import { cellOf } from '../support/cells.js';

const SERVICE_MS = 10;
const SIZE = 40;

/** Five turns of bursts, each spread over `overMs`, at a server that takes one call at a time: 100 a second. */
function burstsAt(rate: number, burstsInTurn: number, overMs: number) {
  let freeAtMs = 0;
  const turn = Array.from({ length: burstsInTurn * SIZE }, (_, n) => {
    const dueMs = (Math.floor(n / SIZE) * SIZE * 1000) / rate + ((n % SIZE) * overMs) / SIZE;
    freeAtMs = Math.max(freeAtMs, dueMs) + SERVICE_MS;
    return { dueMs, latencyMs: freeAtMs - dueMs };
  });
  const plan = { rate, arrivals: `bursts of ${SIZE} over ${overMs} ms` };
  return cellOf('a', 5 * turn.length, (seq) => turn[seq % turn.length], { plan });
}

test.each([1, 2, 3, 5, 12])('turns of %i bursts that each drain are not saturated', (bursts) => {
  for (const rate of [20, 90]) expect(shapeOf(burstsAt(rate, bursts, 50)).backlog).toBe('steady');
});

test('the climb within one burst would pass for a backlog, were it not known to be a burst', () => {
  const cell = burstsAt(20, 1, 50);
  expect(shapeOf({ ...cell, plan: { ...cell.plan, arrivals: 'constant' } }).backlog).toBe('growing');
});

test.each([4, 12])('turns of %i bursts that each leave work for the next are saturated', (bursts) => {
  expect(shapeOf(burstsAt(120, bursts, 50)).backlog).toBe('growing');
});
