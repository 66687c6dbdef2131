import { expect, it } from 'vitest';
import { PROMPTS } from '../../../src/features/faults/demo/demo.js';
import { gradeSendLag } from '../../../src/load/send-lag.js';
import { nearestRank } from '../../../src/stats/percentile.js';

it.each([0, 1, 4, 9, 13])('keeps a quick cell valid through a stall of 15 ms that starts at %d ms', (fromMs) => {
  const { sample, load } = PROMPTS;
  const lagsMs = Float64Array.from({ length: sample * load.passes }, (_, seq) => {
    const dueMs = (1000 * seq) / load.rate;
    return dueMs < fromMs ? 0 : Math.max(0, fromMs + 15 - dueMs);
  });
  expect(gradeSendLag(nearestRank(lagsMs.sort(), 0.99) ?? Number.POSITIVE_INFINITY, 15)).not.toBe('spoiled');
});
