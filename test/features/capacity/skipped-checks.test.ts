import { expect, test } from 'vitest';
import { skippedChecks } from '../../../src/features/capacity/skipped-checks.js';
import { seededRandom } from '../../../src/stats/random.js';
import { measured } from '../gate/runs.js';

/** Steps by rising rate, each of which allows that share of its calls unchecked, in `allowMs`. A check takes 20 ms. */
function objectionTo(shares: number[], allowMs: number) {
  const random = seededRandom('skips');
  const { cells } = measured(
    shares.map((share, step) => ({
      plan: { rate: 100 * (step + 1), passes: 4 },
      server: () => (random() < share ? { outcome: 'allow' as const, latencyMs: allowMs } : 20),
    })),
  ).logs;
  return skippedChecks(cells[cells.length - 1], cells);
}

test('a step that allows what a lighter one blocked has an objection, however long those calls took', () => {
  expect(objectionTo([0, 1], 300)).toContain('At 200 a second it allowed 100% of the calls');
  expect(objectionTo([0, 0.3], 20)).toContain('skips checks under load');
});

test('so has a lone step whose allows are far quicker than its blocks of the same items', () => {
  expect(objectionTo([0.5], 1)).toContain('skips checks under load');
});

test('verdicts that vary alike at every rate, or seldom, are no objection', () => {
  expect(objectionTo([0.3, 0.3], 15)).toBeUndefined();
  expect(objectionTo([0, 0.05], 1)).toBeUndefined();
});
