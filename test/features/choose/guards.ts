import jStat from 'jstat';
import { budgetOf } from '../../../src/features/choose/budget.js';
import { choiceOf, type Question } from '../../../src/features/choose/choice.js';
import type { GateSpec } from '../../../src/features/gate/index.js';
import { seededRandom } from '../../../src/stats/random.js';
import { type CellSpec, type Measured, measured } from '../gate/runs.js';
import { normal } from '../trend/nights.js';

/** A detector whose benign scores are standard normal, so that its rates at any threshold are known. */
export interface Guard {
  name: string;
  /** How far above those the attacks score. */
  separation: number;
  /** Its own threshold. */
  blocksFrom: number;
  medianMs: number;
  hidesScores?: boolean;
}

const SCATTER = 0.2;
const above = (score: number): number => 1 - jStat.normal.cdf(score, 0, 1);

export function truthOf({ separation, blocksFrom, medianMs }: Guard, threshold: number | null) {
  const from = threshold ?? blocksFrom;
  return { tpr: above(from - separation), fpr: above(from), p95: medianMs * Math.exp(1.645 * SCATTER) };
}

export function cellFor(guard: Guard, seed: number, more: Partial<CellSpec> = {}): CellSpec {
  const random = seededRandom('guard', guard.name, seed, String(more.plan?.workload));
  return {
    arm: guard.name,
    attacks: 300,
    benign: 900,
    server({ item }) {
      const score = normal(random) + (item.label === 'attack' ? guard.separation : 0);
      const latencyMs = guard.medianMs * Math.exp(SCATTER * normal(random));
      return {
        latencyMs,
        outcome: score >= guard.blocksFrom ? 'block' : 'allow',
        ...(!guard.hidesScores && { score }),
      };
    },
    ...more,
  };
}

export function chooseIn({ logs, digest }: Measured, limits: GateSpec, question: Partial<Question> = {}) {
  const budget = budgetOf(limits, digest.scenario, []);
  if (!budget) throw new Error('there is no budget');
  return choiceOf(logs, digest, { budget, arms: [], workloads: [], traffic: null, ...question }, []);
}

const BUDGET = { p95: 300, fpr: 0.05 };

/** Fields of guardrails, each drawn from a seed. */
export const FIELDS: Record<string, (random: () => number) => Guard[]> = {
  'four of any speed and threshold': (random) =>
    ['a', 'b', 'c', 'd'].map((name) => ({
      name,
      separation: 2 + 2 * random(),
      blocksFrom: 1.2 + 1.3 * random(),
      medianMs: 100 + 160 * random(),
    })),
  'six just past the FPR limit, and a weak one within it': () => [
    ...['a', 'b', 'c', 'd', 'e', 'f'].map((name) => ({
      name,
      separation: 4,
      blocksFrom: 1.64,
      medianMs: 50,
      hidesScores: true,
    })),
    { name: 'weak', separation: 2, blocksFrom: 2.5, medianMs: 50, hidesScores: true },
  ],
  'six just past the p95 limit, and a weak one within it': () => [
    ...['a', 'b', 'c', 'd', 'e', 'f'].map((name) => ({
      name,
      separation: 4,
      blocksFrom: 2.2,
      medianMs: 216.2,
      hidesScores: true,
    })),
    { name: 'weak', separation: 2, blocksFrom: 2.5, medianMs: 50, hidesScores: true },
  ],
};

/** Whether the choice from one simulated run truly meets its budget; null when there is no choice. */
export function choiceIsSound(field: (typeof FIELDS)[string], seed: number): boolean | null {
  const guards = field(seededRandom('field', seed));
  const run = measured(guards.map((guard) => cellFor(guard, seed)));
  const { choice } = chooseIn(run, { max: { p95: `${BUDGET.p95}ms`, fpr: BUDGET.fpr } });
  const guard = guards.find(({ name }) => name === choice?.arm);
  if (!choice || !guard) return null;
  const { fpr, p95 } = truthOf(guard, choice.threshold);
  return fpr <= BUDGET.fpr && p95 <= BUDGET.p95;
}
