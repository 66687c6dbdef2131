import { expect, test } from 'vitest';
import { cascadeCell } from '../../../src/features/choose/cascades.js';
import { readRun } from '../../../src/store/read-run.js';
import { summarise } from '../../support/product.js';

// reports/decision/README.md gives these figures.
test.each(['prompts', 'rag-1000'])(
  'a cascade of real detectors, worked out on %s, is near the live one',
  async (workload) => {
    const run = await readRun('reports/decision/run');
    const cellOf = (arm: string) => run.cells.filter(({ plan }) => plan.arm === arm && plan.workload === workload)[0];
    const cascade = { first: 'vard', second: 'defender', allowBelow: 0, blockFrom: 0.5, secondThreshold: null };
    const { cell, escalated } = cascadeCell(cellOf('vard'), cellOf('defender'), cascade, 'estimate');
    const [estimate, live] = summarise({ ...run, cells: [cell, cellOf('vard-then-defender')] }).cells;
    expect(escalated).toBeCloseTo(live.escalated?.value ?? 0);
    expect(estimate.accuracy).toMatchObject({ tp: live.accuracy.tp, fp: live.accuracy.fp });
    expect(Math.abs(Number(estimate.addedMs?.p50.value) / Number(live.addedMs?.p50.value) - 1)).toBeLessThan(0.15);
  },
);
