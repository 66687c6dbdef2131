import { expect, test } from 'vitest';
import type { Capacity } from '../../../src/features/capacity/figures.js';
import { capacityTables } from '../../../src/features/capacity/tables.js';
import { UNKNOWN } from '../../../src/stats/estimate.js';

function tablesOf(facts: Partial<Capacity>, low: number | null = null) {
  const plan = { forRate: 200, headroom: 0.3, replicas: 13, replicasRange: { low, high: 13 }, costPerHour: null };
  const search = { arm: 'guard', workload: 'prompts', concurrency: 64, slo: { p50: 600 }, curve: [] };
  const found = { rate: 22.8, heldMs: 20_000, estimate: UNKNOWN, failsAt: null, limitedBy: null };
  const [, answer, replicas] = capacityTables({ capacity: [{ ...search, ...found, plan, ...facts } as Capacity] });
  const [row, said] = [answer?.rows[0]?.slice(3), answer?.notes?.[0]];
  return { row, said, needs: replicas?.rows[0]?.[3], notes: replicas?.notes?.join(' ') };
}

test('the answer gives the rate, the time that it was held, the estimate and a range of replicas', () => {
  const estimate = { value: 25, low: 23, high: 27 };
  expect(tablesOf({ outcome: 'found', confirmed: true, estimate, limitedBy: 'p50' }, 11)).toMatchObject({
    row: ['22.8', '20 s', 'yes', '25 (23 to 27)', 'p50'],
    needs: '11 to 13 replicas',
  });
});

test('the highest rate allowed is no bound on the capacity or the replicas', () => {
  expect(tablesOf({ outcome: 'max-rate', confirmed: true })).toMatchObject({
    said: 'guard on prompts met the SLO at 22.8 calls/s for 20 s (confirmed), the highest rate allowed.',
    needs: '13 replicas',
  });
});

test('replicas for a rate that was not confirmed say so', () => {
  expect(tablesOf({ outcome: 'max-time', confirmed: false }).needs).toBe('13 replicas (not confirmed)');
});

test('a plan says when more replicas of the arm alone would not help', () => {
  expect(tablesOf({ outcome: 'found', limitedBy: 'baseline' }).notes).toContain('limited by its baseline');
  expect(tablesOf({ outcome: 'found', limitedBy: 'p50' }).notes).not.toContain('baseline');
});
