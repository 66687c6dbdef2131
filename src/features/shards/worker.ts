import { InputError, MeasurementError, messageOf } from '../../base/errors.js';
import { defineCommand } from '../../command/define.js';
import { type ScenarioFlags, scenarioOf } from '../../command/scenario-flags.js';
import { measureInto } from '../../engine/experiment.js';
import type { LiveStatus } from '../../engine/progress.js';
import { measureScenario, planScenario, type ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { Features } from '../../product/feature.js';
import { claimProcess } from '../../sender/runtime.js';
import { noteSlots } from './shard.js';

export interface WorkerJob {
  /** The command's own, which the worker loads the scenario from. */
  flags: ScenarioFlags;
  index: number;
  count: number;
  options: Pick<ScenarioRunOptions, 'includeText' | 'command' | 'maxTimeMs'>;
}

export type ToWorker =
  { type: 'job'; job: WorkerJob } | { type: 'start'; startAt: string; out: string } | { type: 'stop' };

export type FromWorker =
  | { type: 'note'; text: string }
  | { type: 'status' | 'turnEnded'; status: LiveStatus }
  | { type: 'ready' }
  | { type: 'failed'; badInput: boolean; message: string };

/** The body of a worker process: one shard, which learns its start time from the parent once all are ready. */
function serveAsWorker(features: Features): void {
  claimProcess();
  const stopper = new AbortController();
  const tell = (message: FromWorker, sent: () => void = () => {}): void => void process.send?.(message, sent);
  let start = (_: { startAt: string; out: string }): void => {};

  async function work({ flags, index, count, options: given }: WorkerJob): Promise<void> {
    const shard = { index, count, startAt: '' };
    const options: ScenarioRunOptions = {
      ...given,
      shard,
      signal: stopper.signal,
      progress: {
        note: (text) => tell({ type: 'note', text }),
        status: (status) => tell({ type: 'status', status }),
        turnEnded: (status) => tell({ type: 'turnEnded', status }),
      },
    };
    await measureInto(features, await scenarioOf(flags, features), options, (session) => {
      const groups = planScenario(session, options);
      return async () => {
        for (const cell of groups[0]?.cells ?? []) {
          session.requests.prepare(cell).prepareUnscored();
          await session.rehearsal.before(cell);
        }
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
        noteSlots(groups, session);
        await measureScenario(session, groups, options);
      };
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

export default defineCommand({
  usage: 'shard-worker',
  summary: false,
  flags: (program) => program,
  async action(_, features) {
    if (!process.send) throw new InputError('this is the process behind `run --workers`; run that instead.');
    serveAsWorker(features);
    return undefined;
  },
});
