import { createHash } from 'node:crypto';
import { InputError } from '../base/errors.js';
import { count, significant } from '../base/format.js';
import { listOf } from '../base/lists.js';
import { toMs } from '../base/units.js';
import { flagName } from '../base/words.js';
import { stepsToFullLoad } from '../corpus/task.js';
import type { Arrivals } from '../load/schedule.js';
import { LOAD_DEFAULTS, LOAD_LIMITS, type Load, type LoadSpec, overrideLoad, rivalsOf } from '../scenario/load.js';
import type { CellPlan } from '../store/manifest.js';
import type { CellMarks } from '../store/purpose.js';
import type { Target } from './target.js';
import type { ReadyWorkload } from './workloads.js';

const DEFAULT_PASSES = 5;
const DEFAULT_CELL_MS = 60_000;
const WARMUP = { latencies: 10, minMs: 1000, firstCalls: 20 };
const TRACE_RATE_TOLERANCE = 0.1;
const TIMEOUT = { latencies: 20, minMs: 10_000 };

export interface Cell {
  plan: CellPlan;
  target: Target;
  group: Group;
  /** The least number of warm-up calls, should this be the arm's first turn. */
  firstWarmupCalls: number;
}

/** The cells that take turns: every arm under one workload and load. */
export interface Group {
  id: string;
  workload: ReadyWorkload;
  load: Load;
  arrivals: Arrivals;
  /** Seeds the item order and the arrivals. */
  key: (string | number)[];
  cells: Cell[];
  /** For a group that was lengthened after it was measured: the rounds that it has had. */
  roundsTaken?: number;
}

export interface GroupOptions {
  rate: number;
  concurrency: number;
  /** Overrides the workload's load. */
  load?: LoadSpec;
  /** Stands for the rate in the ids. */
  label?: string;
  /** Used when the scenario names none; constant unless given. */
  defaultArrivals?: Arrivals;
  /** Added to the ids. A group with another tag also gets another order and fresh arrivals. */
  tag?: string;
  /** Copied to each cell's plan. */
  marks?: CellMarks;
}

function describe(arrivals: Arrivals): string {
  if (arrivals.kind === 'bursts')
    return `bursts of ${arrivals.size}${arrivals.overMs ? ` over ${arrivals.overMs} ms` : ''}`;
  if (arrivals.kind !== 'trace') return arrivals.kind;
  return `trace ${createHash('sha256').update(arrivals.gapsMs).digest('hex').slice(0, 8)}`;
}

function passesOf(load: Load, arrivals: Arrivals, rate: number, items: number): number {
  const nearest = (calls: number): number => Math.max(1, Math.round(calls / items));
  if (load.passes !== undefined) return load.passes;
  if (load.duration !== undefined) return nearest((toMs(load.duration) / 1000) * rate);
  if (arrivals.kind === 'trace') return Math.ceil((arrivals.gapsMs.length + 1) / items);
  return Math.min(DEFAULT_PASSES, nearest((DEFAULT_CELL_MS / 1000) * rate));
}

/** The trace with the mean gap of what `calls` calls replay of it, where that is far from the mean of the whole. */
function asReplayed(arrivals: Arrivals, calls: number): Arrivals {
  if (arrivals.kind !== 'trace' || calls < 2) return arrivals;
  const { gapsMs, meanGapMs } = arrivals;
  const rest = (calls - 1) % gapsMs.length;
  const restMs = gapsMs.subarray(0, rest).reduce((sum, gapMs) => sum + gapMs, 0);
  const replayedMs = ((calls - 1 - rest) * meanGapMs + restMs) / (calls - 1);
  const differs = replayedMs > 0 && Math.abs(replayedMs / meanGapMs - 1) > TRACE_RATE_TOLERANCE;
  return differs ? { ...arrivals, meanGapMs: replayedMs } : arrivals;
}

/** The passes and the rate of a trace that is replayed at its own pace. */
function ownPace(
  load: Load,
  trace: Extract<Arrivals, { kind: 'trace' }>,
  items: number,
): { passes: number; rate: number } {
  let rate = 1000 / trace.meanGapMs;
  const durationMs = toMs(load.duration ?? '0s');
  let [within, elapsedMs] = [0, 0];
  while (within < trace.gapsMs.length && elapsedMs < durationMs) elapsedMs += trace.gapsMs[within++] ?? 0;
  if (durationMs > 0 && elapsedMs >= durationMs) rate = (1000 * within) / durationMs;
  const passes = passesOf(load, trace, rate, items);
  const { meanGapMs } = asReplayed(trace, passes * items) as typeof trace;
  return { passes, rate: significant(1000 / meanGapMs, 6) };
}

const lengthsOf = ({ items }: ReadyWorkload): number[] => items.map(({ steps }) => steps?.length ?? 1);

export const meanSteps = (workload: ReadyWorkload): number =>
  lengthsOf(workload).reduce((sum, length) => sum + length, 0) / workload.items.length;

/** These two are of what is sent at once: an item, or one step of a task. */
export const meanTokens = (workload: ReadyWorkload): number =>
  workload.items.reduce((sum, { tokens }) => sum + tokens, 0) / workload.items.length / meanSteps(workload);

export const mostTokens = ({ items }: ReadyWorkload): number =>
  items.reduce((most, { tokens, stepTokens = [tokens] }) => Math.max(most, ...stepTokens), 0);

function taskSettings({ items }: ReadyWorkload, { think = '0s' }: Load): Pick<CellPlan, 'mostSteps' | 'thinkMs'> {
  const mostSteps = items.reduce((most, { steps = [] }) => Math.max(most, steps.length), 0);
  return mostSteps > 0 ? { mostSteps, thinkMs: toMs(think) } : {};
}

/** Fills in the defaults that depend on the workload, the rate and the check calls. Pure. */
export function planGroup(
  workload: ReadyWorkload,
  targets: readonly Target[],
  seed: number,
  options: GroupOptions,
): Group {
  const { rate, concurrency, tag, marks } = options;
  const load = overrideLoad(workload.load, options.load);
  const whole = workload.arrivals ?? options.defaultArrivals ?? { kind: 'constant' };
  const own = whole.kind === 'trace' ? ownPace(load, whole, workload.items.length) : null;
  const passes = own?.rate === rate ? own.passes : passesOf(load, whole, rate, workload.items.length);
  const calls = passes * workload.items.length;
  const arrivals = asReplayed(whole, calls);
  const warmupCalls = (toMs(load.warmup ?? '0s') / 1000) * rate;
  if (Math.max(calls, warmupCalls) > LOAD_LIMITS.calls) {
    throw new InputError(
      `${workload.name} at ${count(rate)} calls a second needs ${count(Math.max(calls, warmupCalls))} calls, over the ` +
        `limit of ${count(LOAD_LIMITS.calls)} for a cell; lower passes, duration or warmup.`,
    );
  }

  const sweepsCaps = listOf(load.concurrency).length > 1;
  const id = [workload.name, options.label ?? rate, sweepsCaps ? `cap${concurrency}` : [], tag ?? []].flat().join('/');
  const group: Group = { id, workload, load, arrivals, key: [seed, workload.name, tag ?? ''], cells: [] };
  group.cells = targets.map((target) => ({
    target,
    group,
    firstWarmupCalls: load.warmup ? 1 : WARMUP.firstCalls,
    plan: {
      id: `${target.name}/${id}`,
      group: id,
      arm: target.name,
      workload: workload.name,
      rate,
      arrivals: describe(arrivals),
      concurrency,
      cache: target.cacheMode(load.cache),
      timeoutMs: load.timeout ? toMs(load.timeout) : TIMEOUT.minMs,
      warmupMs: load.warmup ? toMs(load.warmup) : WARMUP.minMs,
      passes,
      rounds: Math.min(load.rounds, calls),
      calls,
      ...taskSettings(workload, load),
      ...workload.marks,
      ...marks,
    },
  }));
  fitToCheckCalls(group);
  return group;
}

/** Lengthens the default timeout and warm-up to suit the check calls that have been made so far. */
export function fitToCheckCalls({ workload, load, cells }: Group): void {
  const targets = cells.map(({ target }) => target);
  // An arm that has yet to be started is taken to be as slow as the slowest that has been checked.
  const expectedMs = (target: Target, tokens: number): number =>
    Math.max(...(target.checked ? [target] : targets).map((known) => known.expectedMs(tokens)));
  const slowestMs = Math.max(...targets.map((target) => expectedMs(target, mostTokens(workload))));
  const rampSteps = stepsToFullLoad(lengthsOf(workload));
  for (const { plan, target } of cells) {
    if (!load.timeout) plan.timeoutMs = Math.max(TIMEOUT.minMs, Math.ceil(TIMEOUT.latencies * slowestMs));
    if (load.warmup) continue;
    const callMs = expectedMs(target, meanTokens(workload));
    const rampMs = (rampSteps - 1) * (callMs + (plan.thinkMs ?? 0));
    plan.warmupMs = Math.max(WARMUP.minMs, Math.ceil(WARMUP.latencies * callMs + rampMs));
  }
}

export const cellsOf = (groups: readonly Group[]): Cell[] => groups.flatMap(({ cells }) => cells);

/** The rates that the scenario asks for. A trace without one is replayed at its own. */
export function ratesOf({ name, load, arrivals, items }: ReadyWorkload): number[] {
  if (load.rate !== undefined && typeof load.arrivals === 'object' && 'speed' in load.arrivals) {
    throw new InputError(`${name} has both a rate and a trace speed; a rate rescales the trace, so give only one.`);
  }
  if (load.rate !== undefined) return listOf(load.rate);
  const rival = rivalsOf('rate').find((key) => key in load);
  if (rival)
    throw new InputError(
      `${name} has ${rival} in place of a rate, which only \`run\` in one process can find. Give it a rate.`,
    );
  if (arrivals?.kind !== 'trace') {
    const instead = rivalsOf('rate').map(
      (key) =>
        ` Concurrency is only a cap; to load it with so many calls at once, use load.${key} or --${flagName(key)}.`,
    );
    const hint = load.concurrency === LOAD_DEFAULTS.concurrency ? '' : instead.join('');
    throw new InputError(
      `no rate is set for ${name}; add "load: {rate: 100}" to the scenario, or pass --rate 100.${hint}`,
    );
  }
  const { rate } = ownPace(load, arrivals, items.length);
  if (rate >= LOAD_LIMITS.minRate && rate <= LOAD_LIMITS.maxRate) return [rate];
  throw new InputError(
    `the trace of ${name} has ${rate} calls a second, which is out of range; check its unit and speed.`,
  );
}

/** A group for each workload, rate and cap of the scenario. */
export function planRun(workloads: readonly ReadyWorkload[], targets: readonly Target[], seed: number): Group[] {
  return workloads.flatMap((workload) =>
    ratesOf(workload).flatMap((rate) =>
      listOf(workload.load.concurrency).map((concurrency) => planGroup(workload, targets, seed, { rate, concurrency })),
    ),
  );
}

/** How long a turn in a fixed slot waits after its last call is due: a timeout, and the longest task's time to think. */
export const slotTailMs = ({ timeoutMs, mostSteps = 1, thinkMs = 0 }: CellPlan): number =>
  timeoutMs + (mostSteps - 1) * thinkMs;

/** About how long a turn takes: its warm-up, its schedule, and the last scored and unscored replies. */
export function turnMs({ plan, target, group, firstWarmupCalls }: Cell, first: boolean): number {
  const gapMs = 1000 / plan.rate;
  const warmupCalls = plan.warmupMs > 0 ? Math.max(first ? firstWarmupCalls : 1, Math.ceil(plan.warmupMs / gapMs)) : 0;
  const callMs = target.expectedMs(meanTokens(group.workload));
  const laterStepsMs = plan.mostSteps
    ? (stepsToFullLoad(lengthsOf(group.workload)) - 1) * (callMs + (plan.thinkMs ?? 0))
    : 0;
  const drainMs = (plan.warmupMs > 0 ? 2 : 1) * callMs + laterStepsMs;
  const ownMs = (warmupCalls + plan.calls / plan.rounds - 1) * gapMs + drainMs;
  return ownMs + (group.workload.asideMs?.(plan, ownMs, group.cells.length) ?? 0);
}
