import { InputError } from '../../base/errors.js';
import { duration } from '../../base/format.js';
import { type RunResult, runExperiment } from '../../engine/experiment.js';
import { plannedMs } from '../../engine/measure.js';
import { type RunOptions, scenarioExperiment } from '../../engine/scenario-run.js';
import type { LoadedScenario } from '../../scenario/read.js';
import type { Manifest } from '../../store/manifest.js';
import { fixedPlan, noteSlots } from './slots.js';

const LONGEST_WAIT_MS = 86_400_000;

/** Sends one slice of a scenario's schedule, from the time that all the shards were given. */
export function runShard(
  loaded: LoadedScenario,
  options: RunOptions & { shard: NonNullable<Manifest['shard']> },
): Promise<RunResult> {
  const { index, count, startAt } = options.shard;
  const untilStartMs = (): number => Date.parse(startAt) - Date.now();
  const experiment = scenarioExperiment(options);
  return runExperiment(loaded, options, {
    validate(session) {
      experiment.validate?.(session);
      const waitMs = untilStartMs();
      if (waitMs > LONGEST_WAIT_MS) throw new InputError(`--start-at ${startAt} is over a day away; check the date.`);
      if (waitMs + plannedMs(fixedPlan(session), true) < 0) {
        throw new InputError(
          `--start-at ${startAt} was ${duration(-waitMs)} ago, so the run is over. Give all the shards a new time, ` +
            "and check this machine's clock.",
        );
      }
    },
    measure(session) {
      const waitMs = untilStartMs();
      const when = waitMs >= 0 ? `starts in ${duration(waitMs)}` : `is ${duration(-waitMs)} late`;
      session.progress.note(`Shard ${index} of ${count} ${when}.`);
      noteSlots(session);
      return experiment.measure(session);
    },
  });
}
