import { describe, expect, it } from 'vitest';
import { applyGate } from '../../../src/features/gate/gate.js';
import type { CellDigest } from '../../../src/figures/stored/digest.js';
import { seededRandom } from '../../../src/stats/random.js';
import { queue, seriesFrom, timedOf } from '../../support/coverage.js';
import { gateOf } from '../../support/product.js';
import { measured } from './runs.js';

const CALLS = 4500;
const ROUNDS = 5;
const TRIALS = 200;

function figuresOf(times: Float64Array) {
  const { estimates, rounds: sections } = seriesFrom(timedOf(times));
  const rounds = sections.map((ms) => ({ latencyMs: ms, addedMs: ms, firstTokenMs: null, addedFirstTokenMs: null }));
  return { latencyMs: estimates, addedMs: estimates, rounds, calls: CALLS, addedCalls: CALLS };
}

describe('a gate on p50 with a tolerance of 10%, at 10% utilisation', () => {
  const template = measured(['old', 'new'].map((arm) => ({ arm, server: 1 }))).digest;
  const gate = gateOf({ againstArm: 'old', tolerance: '10%' });

  function decisions(slowdown: number) {
    const counts = { pass: 0, fail: 0, inconclusive: 0, 'not-valid': 0 };
    for (let trial = 0; trial < TRIALS; trial++) {
      // The arms share a schedule. Their service times are independent, which real items would make less so.
      const cells = template.cells.map((cell): CellDigest => {
        const [arrivals, service] = [seededRandom('arrivals', trial), seededRandom(cell.arm, trial)];
        const times = queue(0.1, arrivals, cell.arm === 'new' ? slowdown : 1)(CALLS, ROUNDS, service);
        return { ...cell, ...figuresOf(times) };
      });
      counts[applyGate(gate, { run: { ...template, cells } }).outcome]++;
    }
    return counts;
  }

  it('passes identical arms', () => {
    const counts = decisions(1);
    expect(counts.fail).toBeLessThanOrEqual(0.02 * TRIALS);
    expect(counts.pass).toBeGreaterThanOrEqual(0.99 * TRIALS);
    expect(counts, 'docs/method.md states these').toMatchObject({ pass: 200, fail: 0 });
  });

  it('fails an arm that is 20% slower', () => {
    const counts = decisions(1.2);
    expect(counts.fail).toBeGreaterThanOrEqual(0.95 * TRIALS);
    expect(counts, 'docs/method.md states these').toMatchObject({ pass: 0, fail: 199 });
  });
});
