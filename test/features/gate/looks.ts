// Gates that go on until they are decided, on simulated servers whose truth is known. bench/until-decided.ts prints them.

import { applyGate } from '../../../src/features/gate/gate.js';
import { FULL_ROUNDS, lengthsOf, openCells } from '../../../src/features/gate/look-plan.js';
import type { Gate } from '../../../src/features/gate/rules.js';
import { percentilesOf, sectioned, sectionsOf } from '../../../src/figures/sections.js';
import type { CellDigest } from '../../../src/figures/stored/digest.js';
import type { PercentileName } from '../../../src/stats/estimate.js';
import { wilson } from '../../../src/stats/proportion.js';
import { type Random, seededRandom } from '../../../src/stats/random.js';
import { PackedColumn } from '../../../src/store/packed-column.js';
import { normal, queue, type Server, seriesFrom, slowMode } from '../../support/coverage.js';
import { gateOf } from '../../support/product.js';
import { measured } from './runs.js';

/** The default plan for the starter corpus, with time for four times as much. */
const PLANNED = { passes: 5, rounds: 5, calls: 2250 };
const ROUND_CALLS = PLANNED.calls / PLANNED.rounds;
const LENGTHS = lengthsOf(PLANNED, 4);

export interface Case {
  /** The rules, for a figure that is `ratio` times its limit. */
  gate(ratio: number): Gate;
  arms(ratio: number): Record<string, Server>;
  errorShare?(ratio: number): number;
}

/** 20 ms, with a scatter of its own for each call, and another for each whole turn. */
const drifting =
  (turnScatter: number, factor = 1): Server =>
  (calls, _, random) => {
    const turnMs = 20 * factor * Math.exp(turnScatter * normal(random));
    return new Float64Array(calls).map(() => turnMs * Math.exp(0.2 * normal(random)));
  };

function limitOn(name: PercentileName, server: Server, knownMs?: number): Case {
  let truthMs = knownMs;
  return {
    gate(ratio) {
      truthMs ??= percentilesOf(server(2_000_000, 1, seededRandom('truth')).sort())[name] as number;
      return gateOf({ max: { [name]: `${(truthMs / ratio).toFixed(3)}ms` } });
    },
    arms: () => ({ new: server }),
  };
}

export const CASES: Record<string, Case> = {
  'p50, turns that differ by 5%': limitOn('p50', drifting(0.05), 20),
  'p95, a queue at 50%': limitOn('p95', queue(0.5)),
  'p99, a queue at 10%': limitOn('p99', queue(0.1)),
  'p99, a queue at 50%': limitOn('p99', queue(0.5)),
  'p99, a queue at 80%': limitOn('p99', queue(0.8)),
  'p99, a slow mode of 1.3%': limitOn('p99', slowMode(0.013)),
  'an error rate of 1%': {
    gate: () => gateOf({ max: { errorRate: '1%' } }),
    arms: () => ({ new: drifting(0) }),
    errorShare: (ratio) => 0.01 * ratio,
  },
  '10% slower at p50, turns that differ by 2%': {
    gate: () => gateOf({ againstArm: 'old', tolerance: '10%' }),
    arms: (ratio) => ({ old: drifting(0.02), new: drifting(0.02, 1 + 0.1 * ratio) }),
  },
};

function figuresOf(times: readonly number[], failed: number): Partial<CellDigest> {
  const { length } = times;
  const round = new Uint16Array(length).map((_, row) => row / ROUND_CALLS);
  const dueMs = new Float64Array(length).map((_, row) => 10 * (row % ROUND_CALLS));
  const looks = LENGTHS.length;
  const split = sectioned(
    { ...sectionsOf({ round, packed: { dueMs: PackedColumn.of(dueMs) }, length }), looks },
    (row) => times[row] as number,
  );
  const { estimates, rounds } = seriesFrom({ ...split, timeoutMs: 10_000, saturated: false });
  return {
    looks,
    calls: length,
    addedCalls: length,
    latencyMs: estimates,
    addedMs: estimates,
    rounds: rounds.map((ms) => ({ latencyMs: ms, addedMs: ms })) as CellDigest['rounds'],
    errorRate: wilson(failed / length, length, looks),
  };
}

export interface Outcomes {
  /** Shares of the gates. */
  pass: number;
  fail: number;
  /** The mean of their rounds, as a share of the default plan's. */
  time: number;
}

export function outcomesOf(kind: Case, ratio: number, gates: number): Outcomes {
  const [gate, arms, errorShare] = [kind.gate(ratio), kind.arms(ratio), kind.errorShare?.(ratio) ?? 0];
  const template = measured(Object.keys(arms).map((arm) => ({ arm, server: 1 }))).digest;
  const ids = template.cells.map(({ id }) => id);
  const one = (random: Random): { decision: string; rounds: number } => {
    const seen = Object.values(arms).map((server) => ({ server, times: [] as number[], failed: 0 }));
    let last = { decision: 'inconclusive', rounds: 0 };
    for (const { rounds, calls } of LENGTHS) {
      for (const arm of seen) {
        for (let call = arm.times.length; call < calls; call++) arm.failed += Number(random() < errorShare);
        while (arm.times.length < calls) arm.times.push(...arm.server(ROUND_CALLS, 1, random));
      }
      const cells = seen.map(
        ({ times, failed }, at) => ({ ...template.cells[at], ...figuresOf(times, failed) }) as CellDigest,
      );
      const result = applyGate(gate, { run: { ...template, cells } });
      last = { decision: result.decision, rounds };
      if (openCells(result, ids, () => rounds < FULL_ROUNDS).length === 0) break;
    }
    return last;
  };
  const all = Array.from({ length: gates }, (_, seed) => one(seededRandom('looks', ratio, seed)));
  const share = (wanted: string): number => all.filter(({ decision }) => decision === wanted).length / gates;
  const rounds = all.reduce((sum, result) => sum + result.rounds, 0);
  return { pass: share('pass'), fail: share('fail'), time: rounds / gates / PLANNED.rounds };
}
