import { InputError } from '../base/errors.js';
import { count, duration, plural } from '../base/format.js';
import { toMs } from '../base/units.js';
import { assertClosedLoopCanRun, repeatClosedLoop } from '../features/run/closed-loop.js';
import type { LoadedScenario } from '../scenario/read.js';
import { type Experiment, type RunResult, runExperiment } from './experiment.js';
import { measure, plannedMs } from './measure.js';
import { type Group, planRun } from './plan.js';
import type { Session, SessionOptions } from './session.js';

export interface RunOptions extends Omit<SessionOptions, 'kind'> {
  /** Repeat each cell with autocannon, for contrast. */
  closedLoop?: boolean;
  /** How many rounds may be run again because this machine stalled in them. */
  redo?: number;
  /** Sees the plan before any call is made, and may refuse it by throwing. */
  review?(groups: readonly Group[], session: Session): void;
}

function plan(session: Session): Group[] {
  const { workloads, targets, loaded, options } = session;
  return planRun(workloads, targets, loaded.scenario.seed, options.shard !== undefined);
}

function assertFits(groups: readonly Group[], { options }: Session): void {
  const { shard, maxTimeMs = Number.POSITIVE_INFINITY } = options;
  const neededMs = plannedMs(groups, shard !== undefined);
  if (neededMs > maxTimeMs) {
    throw new InputError(
      `this run needs about ${duration(neededMs)}, over --max-time ${duration(maxTimeMs)}. ` +
        'Raise it, or lower passes, sample or warmup.',
    );
  }
  if (!shard) return;
  for (const { plan, target } of groups.flatMap(({ cells }) => cells)) {
    if (plan.concurrency < shard.count) {
      throw new InputError(
        `a cap of ${plan.concurrency} cannot be divided among ${shard.count} shards; raise concurrency.`,
      );
    }
    if (target.arm.start !== undefined) {
      throw new InputError(
        `${target.name} has a start command, which every shard would run; start the server yourself.`,
      );
    }
  }
}

function announcePlan(groups: readonly Group[], session: Session, options: RunOptions): void {
  const cells = groups.flatMap((group) => group.cells);
  const calls = cells.reduce((sum, { plan }) => sum + plan.calls, 0);
  const scoredMs = cells.reduce((sum, { plan }) => sum + (plan.calls * 1000) / plan.rate, 0);
  session.laterMs = plannedMs(groups, options.shard !== undefined) + (options.closedLoop ? scoredMs : 0);
  const share = options.shard ? `, of which this shard sends 1 in ${options.shard.count}` : '';
  session.progress.note(
    `Plan: ${plural(cells.length, 'cell')}, ${count(calls)} scored calls${share}, about ${duration(Math.max(1, Math.round(session.laterMs / 1000)) * 1000)}.`,
  );
  const unscoredMs = plannedMs(groups) - scoredMs;
  if (unscoredMs > Math.max(scoredMs / 2, 60_000)) {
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

export function scenarioExperiment(options: RunOptions): Experiment {
  return {
    validate(session) {
      if (options.closedLoop) assertClosedLoopCanRun(session.targets);
      const groups = plan(session);
      assertFits(groups, session);
      options.review?.(groups, session);
    },
    async measure(session) {
      // Planned again, since the check calls have set the default warm-up and timeout.
      const groups = plan(session);
      assertFits(groups, session);
      announcePlan(groups, session, options);
      session.register(groups);
      if (!options.shard) session.progress.note(`Logging to ${session.log.folder}`);
      await measure(session, groups, { redo: options.redo });
      for (const cell of options.closedLoop ? groups.flatMap(({ cells }) => cells) : [])
        if (!session.signal.aborted) await repeatClosedLoop(session, cell);
    },
  };
}

/** Measures every cell of a scenario, and writes the run folder. */
export function runScenario(loaded: LoadedScenario, options: RunOptions = {}): Promise<RunResult> {
  return runExperiment(loaded, options, scenarioExperiment(options));
}
