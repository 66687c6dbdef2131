import { assessStep, evidenceOf } from '../../../src/features/capacity/assess-step.js';
import { conclude } from '../../../src/features/capacity/conclude.js';
import { withEarlier } from '../../../src/features/capacity/estimate.js';
import { watchForHopeless } from '../../../src/features/capacity/hopeless.js';
import { nextStep } from '../../../src/features/capacity/search.js';
import { boundsOf, callsOf } from '../../../src/features/capacity/sizing.js';
import type { Step, Trial } from '../../../src/features/capacity/trial.js';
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
  /** Log-normal service times with this spread, and `serviceMs` as their median. */
  sigma?: number;
  /** Changes a call after the queue has timed it. `nth` counts the search's steps from 0. */
  alter?(call: CallRecord, step: Step, nth: number): Partial<CallRecord> | false;
}

export interface Setting {
  arrivals?: 'constant' | 'poisson';
  seed?: number;
  items?: number;
  bounds?: Partial<Bounds>;
  baseline?: Queue;
  holdMs?: number;
  maxTimeMs?: number;
  attackShare?: number;
  /** Hopeless steps are cut short, as the command does. */
  stopsEarly?: boolean;
}

/** Gives each arrival's latency. They must come in order. */
export function serverOf({ slots, serviceMs, varies, sigma }: Queue, random: () => number) {
  const freeAt = new Float64Array(slots).fill(Number.NEGATIVE_INFINITY);
  const exponential = () => -Math.log(1 - random());
  const normal = () => Math.sqrt(2 * exponential()) * Math.cos(2 * Math.PI * random());
  return (atMs: number) => {
    const soonestMs = freeAt.reduce((least, ms) => Math.min(least, ms));
    const factor = sigma ? Math.exp(sigma * normal()) : varies ? exponential() : 1;
    const endMs = Math.max(atMs, soonestMs) + serviceMs * factor;
    freeAt[freeAt.indexOf(soonestMs)] = endMs;
    return endMs - atMs;
  };
}

const warmupMsOf = ({ serviceMs }: Queue) => Math.max(1000, 10 * serviceMs);

function cellOf(
  name: string,
  queue: Queue,
  step: Step,
  nth: number,
  calls: number,
  setting: Setting,
  slo?: Slo,
): CellData & { stopped: boolean; tookMs: number } {
  const { arrivals = 'constant', seed = 1, items: size = 100 } = setting;
  const items = Array.from({ length: size }, (_, n) => ({
    id: `i${n}`,
    label: n % 2 ? 'benign' : 'attack',
    tokens: 9,
  }));
  const warmupMs = warmupMsOf(queue);
  const { warmupDueMs, dueMs } = buildSchedule({
    arrivals: { kind: arrivals },
    rate: step.rate,
    firstSeq: 0,
    calls,
    warmupMs,
    key: [seed, nth],
  });
  const latencyAt = serverOf(queue, seededRandom(seed, nth, 'service'));
  warmupDueMs.forEach(latencyAt);
  const table = new CallTable(calls);
  const isHopeless = slo && setting.stopsEarly ? watchForHopeless(slo, calls, 0) : () => false;
  let [stopAtMs, endMs] = [Number.POSITIVE_INFINITY, 0];
  dueMs.forEach((atMs, seq) => {
    if (atMs > stopAtMs) return;
    const latencyMs = Math.min(TIMEOUT_MS, latencyAt(atMs));
    const verdict = setting.baseline || (seq % size) % 2 ? 'allow' : 'block';
    const outcome = latencyMs === TIMEOUT_MS ? 'timeout' : verdict;
    const call = { seq, round: 0, pass: 0, dueMs: atMs, sendLagMs: 0, waitMs: 0, latencyMs, outcome } as CallRecord;
    Object.assign(call, queue.alter?.(call, step, nth));
    table.put(call, seq % size);
    endMs = Math.max(endMs, atMs + call.latencyMs);
    if (isHopeless(call)) stopAtMs = Math.min(stopAtMs, atMs + call.latencyMs);
  });
  const stopped = table.length < calls;
  // Unscored load goes on until the last scored call ends, and then drains too.
  let drainedMs = endMs;
  for (let atMs = dueMs[calls - 1] ?? 0; !stopped && atMs < endMs; atMs += 1000 / step.rate)
    drainedMs = Math.max(drainedMs, atMs + Math.min(TIMEOUT_MS, latencyAt(atMs)));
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
    stopped,
    tookMs: drainedMs - (warmupDueMs[0] ?? 0),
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
    holdMs: setting.holdMs,
  };
  const trials: Trial[] = [];
  let tookMs = 0;
  const plannedMs = (step: Step) => warmupMsOf(queue) + (1000 * callsOf(step, sizing)) / step.rate;
  const hasTime = (steps: readonly Step[]) => {
    const totalMs = steps.reduce((sum, step) => sum + plannedMs(step), 0);
    return tookMs + totalMs + Math.min(totalMs, TIMEOUT_MS) <= (setting.maxTimeMs ?? Number.POSITIVE_INFINITY);
  };
  for (let step = nextStep(trials, bounds, hasTime); step; step = nextStep(trials, bounds, hasTime)) {
    if (!hasTime([step])) return { ...conclude(trials, bounds.maxRate, 'max-time'), trials, tookMs };
    const calls = callsOf(step, sizing);
    const guard = cellOf('guard', queue, step, trials.length, calls, setting, slo);
    const model = setting.baseline && cellOf('model', setting.baseline, step, trials.length, calls, setting);
    const cells = model ? [guard, model] : [guard];
    const scenario = setting.attackShare === undefined ? {} : { traffic: { attackShare: setting.attackShare } };
    const run = {
      manifest: { arms: cells.map(({ arm }) => arm), scenario } as unknown as Manifest,
      cells,
      events: [],
      warnings: [],
    };
    const figures = { ...coreFigures(guard, run), accuracy: accuracyOf(talliesOf(guard)) };
    const judged = assessStep(figures, model && coreFigures(model, run), slo, guard.stopped);
    trials.push(withEarlier({ ...step, ...judged, ...evidenceOf(guard, run, figures, slo) }, trials));
    tookMs += guard.tookMs + (model?.tookMs ?? 0);
  }
  return { ...conclude(trials, bounds.maxRate, 'done'), trials, tookMs };
}
