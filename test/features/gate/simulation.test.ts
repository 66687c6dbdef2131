import { describe, expect, it } from 'vitest';
import { applyGate } from '../../../src/features/gate/gate.js';
import { latencyEstimates } from '../../../src/figures/intervals.js';
import { percentilesOf, sectioned } from '../../../src/figures/sections.js';
import type { CellDigest } from '../../../src/figures/stored/digest.js';
import { PERCENTILE_NAMES } from '../../../src/stats/estimate.js';
import { type Random, seededRandom } from '../../../src/stats/random.js';
import { gateOf } from '../../support/product.js';
import { measured } from './runs.js';

// One server with a queue: Poisson arrivals, and log-normal service with a mean of 10 ms. docs/ci.md has the figures.
const SERVICE_MS = 10;
const SIGMA = 0.5;
const CALLS = 4500;
const ROUNDS = 5;
const WARMUP_CALLS = 100;
const TRIALS = 500;
const SECTIONS = {
  by: 'round' as const,
  count: ROUNDS,
  ofRow: Uint16Array.from({ length: CALLS }, (_, row) => Math.floor((row * ROUNDS) / CALLS)),
};

/** Each turn starts with an empty queue and unscored load, as a real one does. */
function latencies(calls: number, turns: number, utilisation: number, arrivals: Random, service: Random, slowdown = 1) {
  const times = new Float64Array(calls);
  for (let turn = 0, row = 0; turn < turns; turn++) {
    for (let call = -WARMUP_CALLS, backlogMs = 0; call < calls / turns; call++) {
      const gapMs = (-Math.log(1 - arrivals()) * SERVICE_MS) / utilisation;
      const normal = Math.sqrt(-2 * Math.log(1 - service())) * Math.cos(2 * Math.PI * service());
      backlogMs = Math.max(0, backlogMs - gapMs) + slowdown * SERVICE_MS * Math.exp(SIGMA * normal - SIGMA ** 2 / 2);
      if (call >= 0) times[row++] = backlogMs;
    }
  }
  return times;
}

function figuresOf(times: Float64Array) {
  const split = sectioned(SECTIONS, (row) => times[row] as number);
  const estimates = latencyEstimates({ ...split, timeoutMs: 10_000, saturated: false });
  const rounds = split.sections.map((ms) => ({
    latencyMs: ms,
    addedMs: ms,
    firstTokenMs: null,
    addedFirstTokenMs: null,
  }));
  return { latencyMs: estimates, addedMs: estimates, rounds, calls: CALLS, addedCalls: CALLS };
}

describe('how often a 95% interval holds the true percentile', () => {
  it.each([
    { utilisation: 0.1, p99: 0.96, held: { p50: 476, p95: 476, p99: 473 } },
    { utilisation: 0.5, p99: 0.92, held: { p50: 478, p95: 466, p99: 467 } },
    { utilisation: 0.8, p99: 0.82, held: { p50: 470, p95: 455, p99: 424 } },
  ])('at utilisation $utilisation', ({ utilisation, p99, held: documented }) => {
    const random = seededRandom('coverage', utilisation);
    const truth = percentilesOf(latencies(2_000_000, 1, utilisation, random, random).sort());
    const held = { p50: 0, p95: 0, p99: 0 };
    for (let trial = 0; trial < TRIALS; trial++) {
      const { latencyMs } = figuresOf(latencies(CALLS, ROUNDS, utilisation, random, random));
      for (const name of PERCENTILE_NAMES) {
        const [{ low, high }, ms] = [latencyMs[name], truth[name] as number];
        held[name] += Number(low !== null && high !== null && low <= ms && ms <= high);
      }
    }
    // The target is itself a share of 250 repeats, and is met within its 95% sampling error.
    expect(held.p99 / TRIALS).toBeGreaterThanOrEqual(p99 - 1.96 * Math.sqrt((p99 * (1 - p99)) / 250));
    expect(held, 'docs/ci.md states these').toEqual(documented);
  });
});

describe('a gate on p50 with a tolerance of 10%, at 10% utilisation', () => {
  const template = measured(['old', 'new'].map((arm) => ({ arm, server: 1 }))).digest;
  const gate = gateOf({ againstArm: 'old', tolerance: '10%' });

  function decisions(slowdown: number) {
    const counts = { pass: 0, fail: 0, inconclusive: 0, 'not-valid': 0 };
    for (let trial = 0; trial < TRIALS; trial++) {
      // The arms share a schedule. Their service times are independent, which real items would make less so.
      const cells = template.cells.map((cell): CellDigest => {
        const [arrivals, service] = [seededRandom('arrivals', trial), seededRandom(cell.arm, trial)];
        const times = latencies(CALLS, ROUNDS, 0.1, arrivals, service, cell.arm === 'new' ? slowdown : 1);
        return { ...cell, ...figuresOf(times) };
      });
      counts[applyGate(gate, { run: { ...template, cells } }).outcome]++;
    }
    return counts;
  }

  it('passes identical arms', () => {
    const counts = decisions(1);
    expect(counts.fail).toBeLessThanOrEqual(0.02 * TRIALS);
    expect(counts.pass).toBeGreaterThanOrEqual(0.95 * TRIALS);
    expect(counts, 'docs/ci.md states these').toMatchObject({ pass: 500, fail: 0 });
  });

  it('fails an arm that is 20% slower', () => {
    const counts = decisions(1.2);
    expect(counts.fail).toBeGreaterThanOrEqual(0.95 * TRIALS);
    expect(counts, 'docs/ci.md states these').toMatchObject({ pass: 0, fail: 499 });
  });
});
