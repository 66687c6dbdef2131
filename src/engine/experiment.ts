import { fileError, InputError, InterruptedError, MeasurementError, messageOf } from '../base/errors.js';
import { duration } from '../base/format.js';
import type { LoadedScenario } from '../scenario/read.js';
import { assertFree } from '../store/folder.js';
import type { EngineExtension } from './observer.js';
import { assertItemsAreSent } from './requests.js';
import { serverObserver } from './scrape.js';
import { Session, type SessionOptions } from './session.js';
import { shownResponseWarnings } from './shown-responses.js';
import { targetsOf } from './target.js';
import { assertTasksFit } from './task.js';
import { readyWorkloads } from './workloads.js';

/** The longest that a timer can wait. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Plans a run and refuses bad input, before any call is made. It returns what to do after the check calls. */
export type Experiment = (session: Session) => () => Promise<void>;

async function runSession(session: Session, procedure: () => Promise<void>): Promise<void> {
  const { signal, maxTimeMs = MAX_TIMER_MS } = session.options;
  const stop = (): void => session.stop();
  const timer = setTimeout(
    () => {
      const message = `The run was stopped at its time limit of ${duration(maxTimeMs)}. Raise --max-time, or plan fewer calls.`;
      session.recording.warn({ code: 'out-of-time', message });
      stop();
    },
    Math.min(maxTimeMs, MAX_TIMER_MS),
  );
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  let complete = false;
  try {
    session.signal.throwIfAborted();
    session.sender.start();
    await session.arms.check();
    for (const observer of session.observers) await observer.ready?.();
    await procedure();
    for (const observer of session.observers) if (!session.signal.aborted) await observer.finish?.();
    complete = !session.signal.aborted;
  } catch (error) {
    if (!session.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
    for (const observer of session.observers) observer.close?.();
    session.requests.clear();
    await session.sender.end();
    await session.arms.stopServers();
    session.recording.log?.close(complete);
  }
}

/** A session with its workloads built, before any call. */
export async function newSession(loaded: LoadedScenario, options: SessionOptions): Promise<Session> {
  const { out, maxTimeMs = 0 } = options;
  if (typeof maxTimeMs !== 'number' || !(maxTimeMs >= 0))
    throw new InputError('maxTimeMs needs a number of milliseconds.');
  if (out !== undefined) assertFree(out);
  // Only a plain run is held against a baseline, so only it replays regression slices.
  const withSlices = (options.kind ?? 'run') === 'run';
  const [allTargets, allWorkloads] = [await targetsOf(loaded), await readyWorkloads(loaded, withSlices)];
  const targets = allTargets.filter(({ arm }) => arm.measure !== false);
  const session = new Session(
    loaded,
    targets,
    allWorkloads.filter(({ measure }) => measure !== false),
    options,
    {
      targets: allTargets.filter(({ arm }) => arm.measure === false),
      workloads: allWorkloads.filter(({ measure }) => measure === false),
    },
  );
  const endpoints = [...new Set(targets.flatMap((target) => target.endpoints))];
  for (const target of endpoints) for (const workload of session.workloads) assertItemsAreSent(target, workload);
  assertTasksFit(targets, allWorkloads);
  session.recording.manifest.warnings.push(...shownResponseWarnings(endpoints, session.workloads));
  return session;
}

const recoveryHint = (folder: string): string => `\`railgauge report ${folder}\` recovers the calls written so far.`;

/**
 * Takes an experiment from its scenario to its logs, and resolves to their folder. Nothing of the session is left
 * behind, so that its payloads can be collected before the log is read back.
 */
export async function measureInto(
  features: readonly EngineExtension[],
  loaded: LoadedScenario,
  options: SessionOptions,
  experiment: Experiment,
): Promise<string> {
  const session = await newSession(loaded, options);
  const { recording, workloads, progress } = session;
  session.observers.push(serverObserver(session), ...features.flatMap((feature) => feature.observer?.(session) ?? []));
  session.planners.push(...features.flatMap((feature) => feature.planner?.(session) ?? []));
  const procedure = experiment(session);
  for (const reading of new Set(workloads.flatMap(({ readings }) => readings))) progress.note(reading);
  try {
    await runSession(session, procedure);
  } catch (error) {
    if (error instanceof MeasurementError && recording.log) error.message += `\n${recoveryHint(recording.log.folder)}`;
    throw error;
  }
  if (session.failure) throw session.failure.error;
  if (!recording.log && options.signal?.aborted)
    throw new InterruptedError('interrupted before any call was measured.');
  if (!recording.log)
    throw new MeasurementError('the time limit passed before any call was measured; raise --max-time.');
  const { folder, failure } = recording.log;
  if (!failure) return folder;
  throw new MeasurementError(
    `the run stopped: ${messageOf(fileError(folder, failure))}. With room made, ${recoveryHint(folder)}`,
  );
}
