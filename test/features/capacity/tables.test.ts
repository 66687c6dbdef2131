import { expect, test } from 'vitest';
import type { Capacity } from '../../../src/features/capacity/figures.js';
import { capacityTables } from '../../../src/features/capacity/tables.js';

function tablesOf(facts: Partial<Capacity>) {
  const plan = { forRate: 200, headroom: 0.3, replicas: 13, costPerHour: null };
  const search = { arm: 'guard', workload: 'prompts', concurrency: 64, slo: { p50: 600 }, curve: [] };
  const capacity = { ...search, rate: 22.8, failsAt: null, limitedBy: null, plan, ...facts } as Capacity;
  const [, answer, replicas] = capacityTables({ capacity: [capacity] });
  return { rate: answer?.rows[0]?.[3], needs: replicas?.rows[0]?.[3], notes: replicas?.notes?.join(' ') };
}

test.each([
  ['max-rate', true, '≥22.8', 'at most 13 replicas'],
  ['max-time', false, '22.8', '13 replicas (not confirmed)'],
  ['found', true, '22.8', '13 replicas'],
] as const)('only a confirmed rate is shown as a bound: %s, confirmed %s', (outcome, confirmed, rate, needs) => {
  expect(tablesOf({ outcome, confirmed })).toMatchObject({ rate, needs });
});

test('a plan says when more replicas of the arm alone would not help', () => {
  expect(tablesOf({ outcome: 'found', limitedBy: 'baseline' }).notes).toContain('limited by its baseline');
  expect(tablesOf({ outcome: 'found', limitedBy: 'p50' }).notes).not.toContain('baseline');
});
