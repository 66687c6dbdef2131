import { InputError, MeasurementError, messageOf } from '../../base/errors.js';
import { measureInto } from '../../engine/experiment.js';
import type { LiveStatus } from '../../engine/progress.js';
import { type RunOptions, scenarioExperiment } from '../../engine/scenario-run.js';
import type { LoadedScenario } from '../../scenario/read.js';
import { fixedPlan, noteSlots } from './slots.js';

export interface WorkerJob {
  /** What the worker's entry module loads the scenario from. */
  source: unknown;
  index: number;
  count: number;
  options: Pick<RunOptions, 'includeText' | 'command' | 'maxTimeMs'>;
}

export type ToWorker =
  { type: 'job'; job: WorkerJob } | { type: 'start'; startAt: string; out: string } | { type: 'stop' };

export type FromWorker =
  | { type: 'note'; text: string }
  | { type: 'status' | 'turnEnded'; status: LiveStatus }
  | { type: 'ready' }
  | { type: 'failed'; badInput: boolean; message: string };

/** The body of a worker process: one shard, which learns its start time from the parent once all are ready. */
export function serveAsWorker(load: (source: unknown) => Promise<LoadedScenario>): void {
  const stopper = new AbortController();
  const tell = (message: FromWorker, sent: () => void = () => {}): void => void process.send?.(message, sent);
  let start = (_: { startAt: string; out: string }): void => {};

  async function work({ source, index, count, options: given }: WorkerJob): Promise<void> {
    const shard = { index, count, startAt: '' };
    const options: RunOptions = {
      ...given,
      shard,
      signal: stopper.signal,
      progress: {
        note: (text) => tell({ type: 'note', text }),
        status: (status) => tell({ type: 'status', status }),
        turnEnded: (status) => tell({ type: 'turnEnded', status }),
      },
    };
    const experiment = scenarioExperiment(options);
    await measureInto(await load(source), options, {
      ...experiment,
      async measure(session) {
        for (const cell of fixedPlan(session)[0]?.cells ?? []) session.requestsOf(cell).prepareUnscored();
        session.signal.throwIfAborted();
        await new Promise<void>((resolve, reject) => {
          session.signal.addEventListener('abort', reject);
          start = ({ startAt, out }) => {
            shard.startAt = startAt;
            options.out = out;
            resolve();
          };
          tell({ type: 'ready' });
        });
        noteSlots(session);
        await experiment.measure(session);
      },
    });
  }

  function fail(error: unknown): void {
    const badInput = error instanceof InputError;
    const expected = badInput || error instanceof MeasurementError;
    const message = expected ? messageOf(error) : `worker stopped: ${messageOf(error)}`;
    tell({ type: 'failed', badInput, message }, () => process.exit(1));
  }

  // The system closes the channel however the parent ends, kill -9 included.
  process.on('disconnect', () => process.exit(1));
  if (!process.connected) process.exit(1);
  // A terminal signals the whole group.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopper.abort());
  process.on('message', (message: ToWorker) => {
    if (message.type === 'job') work(message.job).then(() => process.exit(0), fail);
    else if (message.type === 'start') start(message);
    else stopper.abort();
  });
}
