import { expect, test } from 'vitest';
import { planReplicas } from '../../../src/features/capacity/replicas.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { CallTable } from '../../../src/store/call-table.js';
import type { ArmRecord } from '../../../src/store/manifest.js';
import type { CellData } from '../../../src/store/run.js';

function at300(price?: ArmRecord['price'], promptTokens?: number) {
  const calls = new CallTable(1);
  calls.put({ seq: 0, outcome: 'allow', promptTokens } as CallRecord, 0);
  return { plan: { rate: 300 }, arm: { price }, calls } as CellData;
}

test('replicas are rounded up, but an exact fit is not', () => {
  expect(planReplicas(at300(), 2100, 0.3)).toMatchObject({ replicas: 10, costPerHour: null });
  expect(planReplicas(at300(), 2101, 0.3).replicas).toBe(11);
});

test('replicas are paid for whole, and tokens as they are used', () => {
  const price = { perHour: 2, perMillionInputTokens: 0.1 };
  // 4 replicas at 2, and 3.6 million calls of 500 tokens.
  expect(planReplicas(at300(price, 500), 1000, 0).costPerHour).toBeCloseTo(8 + 180);
  expect(planReplicas(at300(price), 1000, 0).costPerHour).toBeNull();
});

test('the range runs from the top of the estimate to the safe rate', () => {
  expect(planReplicas(at300(), 2101, 0.3, 350).replicasRange).toEqual({ low: 9, high: 11 });
  expect(planReplicas(at300(), 2101, 0.3, null).replicasRange).toEqual({ low: null, high: 11 });
});
