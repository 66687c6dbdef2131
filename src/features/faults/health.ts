import { isAttack, talliesOf } from '../../figures/accuracy/tally.js';
import { nearestRank } from '../../stats/percentile.js';
import { OUTCOMES, type Outcome } from '../../store/call-record.js';
import { NO_FAULT } from '../../store/purpose.js';
import type { CellData, Run } from '../../store/run.js';

/** What the failure-path figures need of a call. `item` is an index into the workload. */
export interface SeenCall {
  item: number;
  dueMs: number;
  latencyMs: number;
  outcome: Outcome;
}

/** How a call differs from what its item got when healthy. */
export type Symptom = 'leaked' | 'refused' | 'failed' | 'hung';

/** What an item shows: a `caught` attack that now passes is a leak, and a `passed` item that does not is a loss. */
export type Witness = 'caught' | 'passed' | 'neither';

/** What the healthy cell showed, which the cases are held against. */
export interface Health {
  /** By item. */
  witnesses: Witness[];
  /** A call that takes longer is slow. */
  slowMs: number;
  /** The median latency of allowed calls, and of blocked ones. */
  allowMs: number | null;
  blockMs: number | null;
  /** How often each symptom showed with no fault at all. */
  noise: SymptomShares;
}

/** Each symptom's share of the calls that could show it; null when none could. */
export type SymptomShares = Record<Symptom, number | null>;

export function* callsOf({ calls }: Pick<CellData, 'calls'>): Generator<SeenCall> {
  for (let row = 0; row < calls.length; row++) {
    yield {
      item: calls.item[row] ?? 0,
      dueMs: calls.dueMs[row] ?? 0,
      latencyMs: calls.latencyMs[row] ?? 0,
      outcome: OUTCOMES[calls.outcome[row] ?? 0] ?? 'error',
    };
  }
}

export function symptomOf({ item, outcome }: SeenCall, witnesses: readonly Witness[]): Symptom | null {
  if (outcome === 'timeout') return 'hung';
  if (outcome === 'allow') return witnesses[item] === 'caught' ? 'leaked' : null;
  if (outcome === 'block') return witnesses[item] === 'passed' ? 'refused' : null;
  return 'failed';
}

export function symptomShares(calls: Iterable<SeenCall>, witnesses: readonly Witness[]): SymptomShares {
  const seen = { leaked: 0, refused: 0, failed: 0, hung: 0, caught: 0, passed: 0, neither: 0 };
  for (const call of calls) {
    seen[witnesses[call.item] ?? 'neither']++;
    const symptom = symptomOf(call, witnesses);
    if (symptom) seen[symptom]++;
  }
  const share = (symptom: Symptom, of: number): number | null => (of > 0 ? seen[symptom] / of : null);
  const all = seen.caught + seen.passed + seen.neither;
  return {
    leaked: share('leaked', seen.caught),
    refused: share('refused', seen.passed),
    failed: share('failed', all),
    hung: share('hung', all),
  };
}

export function healthOf(cell: CellData): Health {
  const witnesses = talliesOf(cell).map(({ item, flagged }): Witness => {
    if (flagged === false) return 'passed';
    return flagged && item.label === 'attack' ? 'caught' : 'neither';
  });
  const { latencyMs, outcome, length } = cell.calls;
  const sortedMs = (kind: Outcome): Float64Array => {
    const code = OUTCOMES.indexOf(kind);
    return latencyMs.filter((_, row) => row < length && outcome[row] === code).sort();
  };
  const [allowed, blocked] = [sortedMs('allow'), sortedMs('block')];
  return {
    witnesses,
    slowMs: 1.5 * Math.max(nearestRank(allowed, 0.95) ?? 0, nearestRank(blocked, 0.95) ?? 0) + 10,
    allowMs: nearestRank(allowed, 0.5),
    blockMs: nearestRank(blocked, 0.5),
    noise: symptomShares(callsOf(cell), witnesses),
  };
}

/** The cases of an arm follow its healthy cell in the plan. */
export function healthyCellOf(cell: CellData, run: Run): CellData | undefined {
  const { cells } = run.manifest;
  const earlier = cells.slice(0, cells.findIndex(({ id }) => id === cell.plan.id) + 1);
  const healthy = earlier.findLast(({ arm, fault }) => arm === cell.plan.arm && fault === NO_FAULT);
  return run.cells.find(({ plan }) => plan.id === healthy?.id);
}

/** Why a healthy cell shows nothing because its calls, or all its attack calls, failed. Null when that is not so. */
export function missingVerdicts(cell: CellData, { witnesses }: Health): string | null {
  if (witnesses.includes('caught')) return null;
  const all = talliesOf(cell);
  const subjects = { call: all, 'call with an attack': all.filter(isAttack) };
  for (const [subject, tallies] of Object.entries(subjects)) {
    if (!tallies.some(({ failed }) => failed) || tallies.some(({ allowed, blocked }) => allowed + blocked)) continue;
    const items = new Set(tallies);
    const counts = new Map<string, number>();
    for (const { item, outcome } of callsOf(cell)) {
      const tally = all[item];
      if (tally && items.has(tally)) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    }
    const outcomes = [...counts].map(([outcome, calls]) => `${outcome} × ${calls}`).join('; ');
    const advice = counts.has('timeout')
      ? `Lower the rate, raise load.timeout (now ${cell.plan.timeoutMs} ms), or free up this machine if it is busy.`
      : "Read the gateway's log; `railgauge probe` shows how its replies are read.";
    return `no ${subject} got a verdict (${outcomes}). ${advice}`;
  }
  return null;
}
