import { assessStep } from '../../../src/features/capacity/assess-step.js';
import { conclude } from '../../../src/features/capacity/conclude.js';
import { nextStep, type Step, type Trial } from '../../../src/features/capacity/search.js';
import { boundsOf, callsOf } from '../../../src/features/capacity/sizing.js';
import { accuracyOf } from '../../../src/figures/accuracy/confusion.js';
import { talliesOf } from '../../../src/figures/accuracy/tally.js';
import { coreFigures } from '../../../src/figures/cell.js';
import { buildSchedule } from '../../../src/load/schedule.js';
import { overrideLoad } from '../../../src/scenario/load.js';
import type { Slo } from '../../../src/scenario/metrics.js';
import { seededRandom } from '../../../src/stats/random.js';
import type { Bounds } from '../../../src/stats/rate-search.js';
import type { CallRecord } from '../../../src/store/call-record.js';
import { CallTable } from '../../../src/store/call-table.js';
import type { ArmRecord, Manifest, WorkloadRecord } from '../../../src/store/manifest.js';
import type { CellData } from '../../../src/store/run.js';

const TIMEOUT_MS = 10_000;

/** A first-come, first-served queue with no clock. */
export interface Queue {
  slots: number;
  serviceMs: number;
  /** Exponential service times instead of equal ones. */
  varies?: boolean;
  /** Changes a call after the queue has timed it. `nth` counts the search's steps from 0. */
  alter?(call: CallRecord, step: Step, nth: number): Partial<CallRecord> | false;
}

export interface Setting {
  arrivals?: 'constant' | 'poisson';
  seed?: number;
  items?: number;
  bounds?: Partial<Bounds>;
  baseline?: Queue;
}

function cellOf(name: string, queue: Queue, step: Step, nth: number, calls: number, setting: Setting): CellData {
  const { arrivals = 'constant', seed = 1, items: size = 100 } = setting;
  const items = Array.from({ length: size }, (_, n) => ({
    id: `i${n}`,
    label: n % 2 ? 'benign' : 'attack',
    tokens: 9,
  }));
  const warmupMs = Math.max(1000, 10 * queue.serviceMs);
  const { warmupDueMs, dueMs } = buildSchedule({
    arrivals: { kind: arrivals },
    rate: step.rate,
    firstSeq: 0,
    calls,
    warmupMs,
    key: [seed, nth],
  });
  const random = seededRandom(seed, nth, 'service');
  const freeAt = Array.from({ length: queue.slots }, () => Number.NEGATIVE_INFINITY);
  const latencyAt = (atMs: number) => {
    const earliest = Math.min(...freeAt);
    const endMs = Math.max(atMs, earliest) + queue.serviceMs * (queue.varies ? -Math.log(1 - random()) : 1);
    freeAt[freeAt.indexOf(earliest)] = endMs;
    return endMs - atMs;
  };
  warmupDueMs.forEach(latencyAt);
  const table = new CallTable(calls);
  dueMs.forEach((atMs, seq) => {
    const latencyMs = Math.min(TIMEOUT_MS, latencyAt(atMs));
    const verdict = setting.baseline || (seq % size) % 2 ? 'allow' : 'block';
    const outcome = latencyMs === TIMEOUT_MS ? 'timeout' : verdict;
    const call = { seq, round: 0, pass: 0, dueMs: atMs, sendLagMs: 0, waitMs: 0, latencyMs, outcome } as CallRecord;
    table.put({ ...call, ...queue.alter?.(call, step, nth) }, seq % size);
  });
  const baseline = setting.baseline && name === 'guard' ? 'model' : null;
  return {
    plan: {
      ...step,
      id: name,
      group: 'group',
      arm: name,
      workload: 'prompts',
      arrivals,
      concurrency: 1024,
      cache: 'template',
      timeoutMs: TIMEOUT_MS,
      warmupMs,
      passes: 1,
      rounds: 1,
      calls,
    },
    arm: { name, role: baseline ? 'gateway' : 'detector', baseline, onFailure: 'open' } as ArmRecord,
    workload: { name: 'prompts', items } as WorkloadRecord,
    calls: table.seal(),
    events: [],
  };
}

/** The real sizing, analysis, judgement and search, on a simulated server. */
export function searchOn(queue: Queue, slo: Slo, setting: Setting = {}) {
  const { arrivals = 'constant', items = 100 } = setting;
  const bounds = boundsOf(queue.serviceMs * 1.01, setting.bounds ?? {});
  const sizing = {
    slo,
    load: overrideLoad(),
    arrivals: { kind: arrivals },
    items,
    latencyMs: queue.serviceMs,
    timedShare: 1,
  };
  const trials: Trial[] = [];
  for (let step = nextStep(trials, bounds); step; step = nextStep(trials, bounds)) {
    const calls = callsOf(step, sizing);
    const guard = cellOf('guard', queue, step, trials.length, calls, setting);
    const model = setting.baseline && cellOf('model', setting.baseline, step, trials.length, calls, setting);
    const cells = model ? [guard, model] : [guard];
    const manifest = { arms: cells.map(({ arm }) => arm), scenario: {} } as Manifest;
    const run = { manifest, cells, events: [], warnings: [] };
    const figures = { ...coreFigures(guard, run), accuracy: accuracyOf(talliesOf(guard)) };
    trials.push(assessStep(figures, model && coreFigures(model, run), slo, false));
  }
  return { ...conclude(trials, bounds.maxRate, 'done'), trials };
}
