import { type ChildProcess, fork } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { InputError, InterruptedError, MeasurementError } from '../../base/errors.js';
import { packageFile } from '../../base/package.js';
import type { ScenarioFlags } from '../../command/scenario-flags.js';
import { type LiveStatus, type Progress, SILENT } from '../../engine/progress.js';
import type { ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { Features } from '../../product/feature.js';
import { type RunResult, reportOn } from '../../product/measuring.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { assertFree, createFolder, FILES } from '../../store/folder.js';
import { readShards, writeMerged } from './merge.js';
import { planAsShard } from './shard.js';
import type { FromWorker, ToWorker } from './worker.js';

/** From when all are ready: time to write run.json, build the first schedule and open sockets. */
const START_IN_MS = 1000;

export interface WorkerSetup {
  count: number;
  flags: ScenarioFlags;
}

/** Counts add up. Percentiles do not, so the live line shows the slowest worker's. */
function together(first: LiveStatus, statuses: readonly LiveStatus[]): LiveStatus {
  const all = statuses.filter(({ cell, round }) => cell === first.cell && round === first.round);
  const sum = (field: 'calls' | 'rate' | 'inFlight' | 'errors'): number =>
    all.reduce((total, status) => total + status[field], 0);
  const most = (field: 'p50Ms' | 'p99Ms'): number | null =>
    first[field] === null ? null : Math.max(...all.map((status) => status[field] ?? 0));
  const counts = { calls: sum('calls'), rate: sum('rate'), inFlight: sum('inFlight'), errors: sum('errors') };
  return { ...first, ...counts, p50Ms: most('p50Ms'), p99Ms: most('p99Ms') };
}

const partOf = (folder: string, index: number): string => join(folder, 'shards', `${index}`);

/** Runs the workers to their end. The folder is made once all are ready; the first failure stops the rest. */
async function supervise(
  name: string,
  { count, flags }: WorkerSetup,
  { out, signal, includeText, command, maxTimeMs }: ScenarioRunOptions,
  progress: Progress,
): Promise<{ folder?: string; failure?: unknown }> {
  const outcome: { folder?: string; failure?: unknown } = {};
  const workers = Array.from({ length: count }, () =>
    fork(packageFile('dist/cli/main.js'), ['shard-worker'], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] }),
  );
  // A worker that cannot be reached has ended, which is dealt with there.
  const tell = (worker: ChildProcess, message: ToWorker): void => void worker.send?.(message, () => {});
  const stop = (): void => {
    for (const worker of workers) tell(worker, { type: 'stop' });
  };
  const fail = (failure: unknown): void => {
    outcome.failure ??= failure;
    stop();
  };
  function start(): void {
    if (outcome.failure || signal?.aborted) return;
    try {
      outcome.folder = createFolder(out, name);
    } catch (error) {
      fail(error);
      return;
    }
    const startAt = new Date(Date.now() + START_IN_MS).toISOString();
    for (const [index, worker] of workers.entries()) {
      tell(worker, { type: 'start', startAt, out: partOf(outcome.folder, index) });
    }
  }

  const statuses: LiveStatus[] = [];
  let [ready, turnsEnded] = [0, 0];
  function hear(index: number, message: FromWorker): void {
    if (message.type === 'ready') {
      if (++ready === count) start();
    } else if (message.type === 'failed') {
      fail(new (message.badInput ? InputError : MeasurementError)(message.message));
    } else if (message.type === 'note') {
      if (index === 0) progress.note(message.text.replace('this shard', 'each worker'));
    } else {
      statuses[index] = message.status;
      if (message.type === 'status' && index === 0) progress.status(together(message.status, statuses));
      if (message.type === 'turnEnded' && ++turnsEnded % count === 0) {
        progress.turnEnded(together(message.status, statuses));
      }
    }
  }

  const ended = workers.map(
    (worker, index) =>
      new Promise<void>((resolve) => {
        const end = (problem: string | null): void => {
          if (problem) fail(new MeasurementError(`worker ${index} ${problem}.`));
          resolve();
        };
        worker.on('message', (message: FromWorker) => hear(index, message));
        worker.on('error', (error) => end(`did not start: ${error.message}`));
        worker.on('close', (code, cause) => end(code === 0 ? null : `ended with ${cause ?? `exit code ${code}`}`));
        tell(worker, { type: 'job', job: { flags, index, count, options: { includeText, command, maxTimeMs } } });
      }),
  );
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  await Promise.all(ended);
  signal?.removeEventListener('abort', stop);
  return outcome;
}

/** Runs a scenario as shards in child processes, and merges them into one run folder. */
export async function runWorkers(
  features: Features,
  loaded: LoadedScenario,
  setup: WorkerSetup,
  options: ScenarioRunOptions,
): Promise<RunResult> {
  const { count } = setup;
  const { signal } = options;
  const progress = { ...SILENT, ...options.progress };
  if (options.out !== undefined) assertFree(options.out);
  // The workers check the plan themselves, but a caller's review cannot be sent to them.
  if (options.review) await planAsShard(loaded, count, options);
  const cores = availableParallelism();
  if (count > cores) progress.note(`${count} workers on ${cores} cores will delay each other; use fewer.`);

  const { folder, failure } = await supervise(loaded.scenario.name, setup, options, progress);
  const parts = folder === undefined ? [] : Array.from({ length: count }, (_, index) => partOf(folder, index));
  if (folder === undefined || !parts.every((part) => existsSync(join(part, FILES.manifest)))) {
    throw signal?.aborted ? new InterruptedError('interrupted before any call was measured.') : failure;
  }
  if (failure instanceof Error && !signal?.aborted) progress.note(`The run was stopped: ${failure.message}`);
  await writeMerged(readShards(parts), folder);
  rmSync(join(folder, 'shards'), { recursive: true });
  return reportOn(features, folder, signal);
}
