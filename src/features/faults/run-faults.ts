import { InputError, MeasurementError } from '../../base/errors.js';
import { duration, plural } from '../../base/format.js';
import { plannedMs } from '../../engine/measure.js';
import type { RunningTurn } from '../../engine/observer.js';
import { type Cell, cellsOf, fitToCheckCalls } from '../../engine/plan.js';
import type { Session, SessionOptions } from '../../engine/session.js';
import type { Target } from '../../engine/target.js';
import { systemClock } from '../../load/clock.js';
import type { Features } from '../../product/feature.js';
import {
  loadScenario,
  type MeasureOptions,
  type RunResult,
  runExperiment,
  type ScenarioSource,
} from '../../product/measuring.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { CallTable } from '../../store/call-table.js';
import { skippedEvent } from '../../store/events.js';
import { NO_FAULT } from '../../store/purpose.js';
import { CommandPair } from './command-pair.js';
import { switchEvent } from './events.js';
import { type Health, healthOf, missingVerdicts, type SeenCall } from './health.js';
import { caseName, type FaultCase, type Faults, isOverload, needsProxy } from './keys.js';
import { runPhase } from './phase.js';
import { type Choice, planFaults, planLongCalls, planRecovery, type Series } from './plan.js';
import { ProxyLink } from './proxy/link.js';
import { RecoveryWatch } from './recovery.js';

interface FaultSetup {
  session: Session;
  faults: Faults;
  proxy: ProxyLink | null;
}

/** A gateway's healthy cell, and what it showed. */
interface HealthyCell {
  cell: Cell;
  health: Health;
}

async function measureHealthy({ session, faults, proxy }: FaultSetup, cell: Cell): Promise<HealthyCell> {
  const { plan, target, group } = cell;
  const calls = new CallTable(plan.calls);
  await proxy?.set(NO_FAULT);
  const { traffic } = await runPhase(session, proxy, cell, {
    phase: 'load',
    onCall: (call, item) => calls.put(call, item),
  });
  const data = {
    plan,
    arm: target.record(String),
    workload: group.workload,
    calls: calls.seal(),
    events: [],
  };
  const health = healthOf(data);
  const stop = (why: string): MeasurementError =>
    new MeasurementError(`nothing can be concluded about ${target.name}: while it was healthy, ${why}`);
  const missing = missingVerdicts(data, health);
  if (missing) throw stop(traffic?.calls === 0 ? `${missing} No traffic crossed the proxy either.` : missing);
  if (traffic?.calls === 0) {
    const where =
      faults.listen === undefined ? 'the port that the proxy listens on' : `faults.listen (${faults.listen})`;
    throw stop(
      `no traffic crossed the proxy. Point the gateway at ${where} in place of its detector; if this arm is no gateway, name the others in faults.arms.`,
    );
  }
  if (!health.witnesses.includes('caught')) {
    throw stop(
      'no attack was blocked, so failing open would look no different. Use labelled attacks that it blocks; `railgauge probe` shows how its replies are read.',
    );
  }
  return { cell, health };
}

/** Keeps up the load from the moment that the fault ends until the gateway is healthy. Resolves to whether it was. */
async function watchRecovery(
  setup: FaultSetup,
  cell: Cell,
  healthy: HealthyCell,
  commands?: CommandPair,
): Promise<boolean> {
  const { session, faults, proxy } = setup;
  const followUp = planRecovery(healthy.cell, healthy.health, faults);
  const indexOf = new Map(cell.group.workload.items.map(({ id }, index) => [id, index]));
  const watch = new RecoveryWatch(healthy.health);
  // Calls end in any order, and the watch takes them in the order in which they were due.
  const ended = new Map<number, SeenCall>();
  let next = 0;
  let running: RunningTurn | undefined;

  // Requests are prepared before a switch, so that the first call follows it at once.
  session.requests.prepare(followUp.cell);
  await proxy?.set(NO_FAULT);
  session.recording.event(switchEvent, { cell: cell.plan.id, fault: NO_FAULT, at: new Date().toISOString() });
  let restoreFailed = false;
  commands?.restore(() => {
    restoreFailed = true;
  });
  await runPhase(session, proxy, cell, {
    phase: 'recovery',
    followUp,
    since: systemClock.now(),
    onStart(turn) {
      running = turn;
    },
    onCall(call) {
      ended.set(call.seq, { ...call, item: indexOf.get(call.item) ?? -1 });
      for (let first = ended.get(next); first; first = ended.get(next)) {
        watch.add(first);
        ended.delete(next++);
      }
      if (watch.recoveryMs !== null || restoreFailed) running?.stop();
    },
  });
  return watch.recoveryMs !== null;
}

/** Resolves to whether the gateway recovered. */
async function measureCase(
  setup: FaultSetup,
  faultCase: FaultCase,
  cell: Cell,
  healthy: HealthyCell,
): Promise<boolean> {
  const { session, faults, proxy } = setup;
  const fault = caseName(faultCase);
  await session.arms.bringUp(cell);
  session.requests.prepare(cell);
  session.signal.throwIfAborted();
  const commands = typeof faultCase === 'string' ? undefined : new CommandPair(faultCase, session);
  try {
    await commands?.break();
    await proxy?.set(needsProxy(faultCase) ? fault : NO_FAULT, session.loaded.scenario.seed);
    session.recording.event(switchEvent, { cell: cell.plan.id, fault, at: new Date().toISOString() });
    const { timeouts } = await runPhase(session, proxy, cell, { phase: 'load' });
    if (timeouts > 0 && faults.longCalls) {
      const followUp = planLongCalls(healthy.cell, healthy.health, faults.longCalls);
      const { calls, timeoutMs } = followUp.cell.plan;
      session.progress.note(
        `Waiting up to ${duration(timeoutMs)} on ${plural(calls, 'long call')}, to see how ${fault} ends.`,
      );
      await runPhase(session, proxy, cell, { phase: 'long', followUp });
    }
    return await watchRecovery(setup, cell, healthy, commands);
  } finally {
    await commands?.close();
  }
}

async function measureAll(setup: FaultSetup, series: readonly Series[]): Promise<void> {
  const { session } = setup;
  const groups = series.flatMap(({ healthy, cases }) => [healthy, ...cases.map(({ group }) => group)]);
  for (const group of groups) fitToCheckCalls(group);
  const cells = cellsOf(groups);
  const calls = cells.reduce((sum, { plan }) => sum + plan.calls, 0);
  session.progress.note(
    `Plan: ${plural(calls, 'call')} in ${plural(cells.length, 'cell')}, about ${duration(plannedMs(groups))}, plus timeouts and recovery.`,
  );
  session.recording.register(groups);
  // A case that began with the gateway still broken would be blamed for the one before it.
  const stuckSince = new Map<Target, string>();
  const skips = ({ plan, target }: Cell): boolean => {
    const fault = stuckSince.get(target);
    if (fault === undefined) return false;
    session.recording.event(skippedEvent, { cell: plan.id, reason: `${target.name} had not recovered from ${fault}` });
    return true;
  };
  for (const { healthy, cases } of series) {
    // An arm that is only overloaded may be the bare detector, which is not behind the proxy.
    const setupOf = ({ target }: Cell): FaultSetup => {
      const own = cases.filter(({ group }) => group.cells.some((cell) => cell.target === target));
      return own.every(({ faultCase }) => isOverload(faultCase)) ? { ...setup, proxy: null } : setup;
    };
    const healthyCells = new Map<Target, HealthyCell>();
    for (const cell of healthy.cells) {
      if (!skips(cell)) healthyCells.set(cell.target, await measureHealthy(setupOf(cell), cell));
    }
    for (const { faultCase, group } of cases) {
      for (const cell of group.cells) {
        const before = healthyCells.get(cell.target);
        if (skips(cell) || !before) continue;
        const recovered = await measureCase(setupOf(cell), faultCase, cell, before);
        if (!recovered) stuckSince.set(cell.target, caseName(faultCase));
      }
    }
  }
}

/** Breaks the detector behind each gateway in every way that the scenario's `faults` lists, and times what happens. */
export async function runFaults(
  features: Features,
  loaded: LoadedScenario,
  options: SessionOptions & { choose?: Choice } = {},
): Promise<RunResult> {
  const { faults } = loaded.scenario;
  if (!faults) {
    throw new InputError(
      'the scenario has no faults. Add, for example:\nfaults: {listen: 9100, upstream: "http://127.0.0.1:9200", cases: [hang, refuse, "status:503"]}',
    );
  }
  // The check calls already cross the proxy.
  const proxy = await ProxyLink.open(faults);
  try {
    await proxy?.set(NO_FAULT);
    return await runExperiment(features, loaded, { ...options, kind: 'faults' }, (session) => {
      const series = planFaults(session, faults, options.choose);
      return () => measureAll({ session, faults, proxy }, series);
    });
  } catch (error) {
    const lost = (await proxy?.traffic().catch(() => null))?.upstreamErrors;
    if (lost && error instanceof MeasurementError) {
      error.message += `\nThe proxy could not reach the real detector in ${plural(lost, 'call')}; check its upstream.`;
    }
    throw error;
  } finally {
    await proxy?.close();
  }
}

/** Runs a scenario's `faults`; each case's figures are in the `failurePath` of its cell. */
export async function faults(
  features: Features,
  scenario: ScenarioSource,
  options: MeasureOptions = {},
): Promise<RunResult> {
  return runFaults(features, await loadScenario(features, scenario), options);
}
