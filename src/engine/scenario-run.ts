import { InputError } from '../base/errors.js';
import { count, duration, plural } from '../base/format.js';
import { toMs } from '../base/units.js';
import { measure, plannedMs, startingMs } from './measure.js';
import type { Planner } from './observer.js';
import { cellsOf, fitToCheckCalls, type Group, planRun } from './plan.js';
import type { Session, SessionOptions } from './session.js';

export interface ScenarioRunOptions extends Omit<SessionOptions, 'kind'> {
  /** How many rounds may be run again because this machine stalled in them. */
  redo?: number;
  /** How many more of each group's may, after a stall that leaves its cells valid but would bring a warning. */
  lesserRedo?: number;
  /** Sees the plan before any call is made, and may refuse it by throwing. */
  review?(groups: readonly Group[], session: Session): void;
  /** Changes how long the cells are: once before the check calls, and again with what they showed. */
  resize?(groups: readonly Group[]): void;
  /** Work that follows the last round, with how long it takes. */
  sequel?: {
    plannedMs(groups: readonly Group[]): number;
    run(groups: readonly Group[], session: Session): Promise<void>;
  };
}

const totalMs = (groups: readonly Group[], session: Session, { shard, sequel }: ScenarioRunOptions): number =>
  plannedMs(groups, shard !== undefined) + startingMs(groups, session) + (sequel?.plannedMs(groups) ?? 0);

/** The time in which scored calls are due. */
export const scoredMs = (groups: readonly Group[]): number =>
  cellsOf(groups).reduce((sum, { plan }) => sum + (plan.calls * 1000) / plan.rate, 0);

function assertFits(groups: readonly Group[], session: Session, options: ScenarioRunOptions): void {
  const { shard, maxTimeMs = Number.POSITIVE_INFINITY } = options;
  const neededMs = totalMs(groups, session, options);
  if (neededMs > maxTimeMs) {
    throw new InputError(
      `this run needs about ${duration(neededMs)}, over --max-time ${duration(maxTimeMs)}. ` +
        'Raise it, or lower passes, sample or warmup.',
    );
  }
  if (!shard) return;
  for (const { plan, target } of cellsOf(groups)) {
    if (plan.concurrency < shard.count) {
      throw new InputError(
        `a cap of ${plan.concurrency} cannot be divided among ${shard.count} shards; raise concurrency.`,
      );
    }
    if (target.isStarted) {
      throw new InputError(
        `${target.name} has a start command, which every shard would run; start the server yourself.`,
      );
    }
  }
}

function announcePlan(groups: readonly Group[], session: Session, options: ScenarioRunOptions): void {
  const cells = cellsOf(groups);
  const calls = cells.reduce((sum, { plan }) => sum + plan.calls, 0);
  session.laterMs = totalMs(groups, session, options);
  const share = options.shard ? `, of which this shard sends 1 in ${options.shard.count}` : '';
  session.progress.note(
    `Plan: ${plural(cells.length, 'cell')}, ${count(calls)} scored calls${share}, about ${duration(Math.max(1, Math.round(session.laterMs / 1000)) * 1000)}.`,
  );
  const startsMs = startingMs(groups, session);
  if (startsMs >= 1000) session.progress.note(`Starting servers takes about ${duration(startsMs)} of that.`);
  const unscoredMs = plannedMs(groups) - scoredMs(groups);
  if (unscoredMs > Math.max(scoredMs(groups) / 2, 60_000)) {
    session.progress.note(
      `Warming up and draining take ${duration(unscoredMs)} of that. To shorten it, set --warmup to two or three times a call's latency, or lower --rounds.`,
    );
  }
  for (const {
    id,
    load,
    cells: [cell],
  } of groups) {
    const passMs = cell ? (cell.plan.calls * 1000) / cell.plan.rate : 0;
    if (load.duration === undefined || passMs < 2 * toMs(load.duration)) continue;
    session.progress.note(
      `${id} outlasts its duration: one pass takes ${duration(passMs)}. Lower sample to shorten it.`,
    );
  }
}

/** Who drafted a group, where the core did not. */
const drafters = new WeakMap<Group, Planner>();

/** A cell for each arm, workload and load of the scenario. Throws if they cannot be run as asked. */
export function planScenario(session: Session, options: ScenarioRunOptions): Group[] {
  const groups = session.workloads.flatMap((workload) => {
    for (const planner of session.planners) {
      const drafts = planner.draft(workload);
      for (const draft of drafts ?? []) drafters.set(draft, planner);
      if (drafts) return drafts;
    }
    return planRun([workload], session.targets, session.loaded.scenario.seed);
  });
  options.review?.(groups, session);
  options.resize?.(groups);
  assertFits(groups, session, options);
  return groups;
}

/** Measures what `planScenario` planned, once the check calls are made. */
export async function measureScenario(
  session: Session,
  planned: readonly Group[],
  options: ScenarioRunOptions,
): Promise<void> {
  const groups: Group[] = [];
  for (const group of planned) groups.push((await drafters.get(group)?.settle(group)) ?? group);
  // The slots of shards must not depend on what each saw in its check calls.
  if (!options.shard) for (const group of groups) fitToCheckCalls(group);
  options.resize?.(groups);
  assertFits(groups, session, options);
  announcePlan(groups, session, options);
  const folder = session.recording.register(groups);
  if (!options.shard) session.progress.note(`Logging to ${folder}`);
  await measure(session, groups, options.redo, options.lesserRedo);
  await options.sequel?.run(groups, session);
}
