import { InputError } from '../../base/errors.js';
import { duration } from '../../base/format.js';
import { newSession } from '../../engine/experiment.js';
import { plannedMs } from '../../engine/measure.js';
import { cellsOf, type Group } from '../../engine/plan.js';
import { measureScenario, planScenario, type ScenarioRunOptions } from '../../engine/scenario-run.js';
import type { Session } from '../../engine/session.js';
import type { Features } from '../../product/feature.js';
import { type RunResult, runExperiment } from '../../product/measuring.js';
import type { LoadedScenario } from '../../scenario/read.js';
import type { Manifest } from '../../store/manifest.js';

const LONGEST_WAIT_MS = 86_400_000;

/** Tells how much of the run is only waiting, which surprises whoever has not set a timeout. */
export function noteSlots(groups: readonly Group[], session: Session): void {
  const cells = cellsOf(groups);
  const waitsMs = cells.flatMap(({ plan }) => Array<number>(plan.rounds).fill(plan.timeoutMs)).slice(0, -1);
  if (waitsMs.length === 0) return;
  const totalMs = waitsMs.reduce((sum, ms) => sum + ms, 0);
  session.progress.note(
    `Shards cannot wait for each other, so a whole timeout passes between turns: ${duration(totalMs)} in all. ` +
      'A shorter --timeout shortens the run.',
  );
}

/** The plan that each of `count` shards would make, without any call. Throws what they would throw. */
export async function planAsShard(
  loaded: LoadedScenario,
  count: number,
  given: ScenarioRunOptions = {},
): Promise<Group[]> {
  const options = { ...given, shard: { index: 0, count, startAt: '' } };
  return planScenario(await newSession(loaded, options), options);
}

/** Sends one slice of a scenario's schedule, from the time that all the shards were given. */
export function runShard(
  features: Features,
  loaded: LoadedScenario,
  options: ScenarioRunOptions & { shard: NonNullable<Manifest['shard']> },
): Promise<RunResult> {
  const { index, count, startAt } = options.shard;
  const untilStartMs = (): number => Date.parse(startAt) - Date.now();
  return runExperiment(features, loaded, options, (session) => {
    const groups = planScenario(session, options);
    const waitMs = untilStartMs();
    if (waitMs > LONGEST_WAIT_MS) throw new InputError(`--start-at ${startAt} is over a day away; check the date.`);
    if (waitMs + plannedMs(groups, true) < 0) {
      throw new InputError(
        `--start-at ${startAt} was ${duration(-waitMs)} ago, so the run is over. Give all the shards a new time, ` +
          "and check this machine's clock.",
      );
    }
    return () => {
      const leftMs = untilStartMs();
      const when = leftMs >= 0 ? `starts in ${duration(leftMs)}` : `is ${duration(-leftMs)} late`;
      session.progress.note(`Shard ${index} of ${count} ${when}.`);
      noteSlots(groups, session);
      return measureScenario(session, groups, options);
    };
  });
}
