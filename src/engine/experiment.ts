import { fileError, InterruptedError, MeasurementError, messageOf } from '../base/errors.js';
import { duration } from '../base/format.js';
import { judgeObserver } from '../features/judge/judge.js';
import type { Summary } from '../figures/summary.js';
import type { LoadedScenario } from '../scenario/read.js';
import { assertFree } from '../store/folder.js';
import type { ObserverFactory } from './observer.js';
import { assertItemsAreSent } from './requests.js';
import { serverObserver } from './scrape.js';
import { Session, type SessionOptions } from './session.js';
import { type ReadyWorkload, readyWorkloads } from './workloads.js';

const OBSERVERS: readonly ObserverFactory[] = [serverObserver, judgeObserver];
/** The longest that a timer can wait. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface RunResult {
  folder: string;
  summary: Summary;
  /** Whether the caller's signal ended it early. */
  interrupted: boolean;
}

export interface Experiment {
  /** Refuses bad input before any call is made. */
  validate?(session: Session): void;
  /** Runs after the check calls. */
  measure(session: Session): Promise<void>;
}

async function runSession(session: Session, experiment: Experiment): Promise<void> {
  const { signal, maxTimeMs = MAX_TIMER_MS } = session.options;
  const stop = (): void => session.stop();
  const timer = setTimeout(
    () => {
      const message = `The run was stopped at its time limit of ${duration(maxTimeMs)}. Raise --max-time, or plan fewer calls.`;
      session.warn({ code: 'out-of-time', message });
      stop();
    },
    Math.min(maxTimeMs, MAX_TIMER_MS),
  );
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  let complete = false;
  try {
    session.signal.throwIfAborted();
    await session.check();
    await experiment.measure(session);
    for (const observer of session.observers) if (!session.signal.aborted) await observer.finish?.();
    complete = !session.signal.aborted;
  } catch (error) {
    if (!session.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
    await session.stopServers();
    if (session.hasLog) await session.log.close(complete);
  }
}

function announce(workloads: readonly ReadyWorkload[], session: Session): void {
  for (const reading of new Set(workloads.flatMap(({ readings }) => readings))) session.progress.note(reading);
}

/** Leaves nothing of the session behind, so that its payloads can be collected before the log is read back. */
export async function measureInto(
  loaded: LoadedScenario,
  options: SessionOptions,
  experiment: Experiment,
): Promise<string> {
  if (options.out !== undefined) assertFree(options.out);
  const session = new Session(loaded, await readyWorkloads(loaded), options);
  session.observers.push(...OBSERVERS.map((create) => create(session)));
  for (const target of session.targets) for (const workload of session.workloads) assertItemsAreSent(target, workload);
  experiment.validate?.(session);
  announce(session.workloads, session);
  const recover = (): string => `\`railgauge report ${session.log.folder}\` recovers the calls written so far.`;
  try {
    await runSession(session, experiment);
  } catch (error) {
    if (error instanceof MeasurementError && session.hasLog) error.message += `\n${recover()}`;
    throw error;
  }
  if (!session.hasLog && options.signal?.aborted)
    throw new InterruptedError('interrupted before any call was measured.');
  if (!session.hasLog)
    throw new MeasurementError('the time limit passed before any call was measured; raise --max-time.');
  const { folder, failure } = session.log;
  if (failure)
    throw new MeasurementError(
      `the run stopped: ${messageOf(fileError(folder, failure))}. With room made, ${recover()}`,
    );
  return folder;
}

/** Takes an experiment from its scenario to its reports. Every figure is computed from the logs, read back. */
export async function runExperiment(
  loaded: LoadedScenario,
  options: SessionOptions,
  experiment: Experiment,
): Promise<RunResult> {
  const folder = await measureInto(loaded, options, experiment);
  // Loaded only now, to keep the start of a run short.
  const summary = await (await import('../render/write.js')).reportOn(folder);
  return { folder, summary, interrupted: !summary.complete && options.signal?.aborted === true };
}
