import { duration } from '../../base/format.js';
import { type Group, planRun } from '../../engine/plan.js';
import type { Session } from '../../engine/session.js';

/** The plan that every shard works out alike, whatever its check calls showed. */
export const fixedPlan = ({ workloads, targets, loaded }: Session): Group[] =>
  planRun(workloads, targets, loaded.scenario.seed, true);

/** Tells how much of the run is only waiting, which surprises whoever has not set a timeout. */
export function noteSlots(session: Session): void {
  const cells = fixedPlan(session).flatMap((group) => group.cells);
  const waitsMs = cells.flatMap(({ plan }) => Array<number>(plan.rounds).fill(plan.timeoutMs)).slice(0, -1);
  if (waitsMs.length === 0) return;
  const totalMs = waitsMs.reduce((sum, ms) => sum + ms, 0);
  session.progress.note(
    `Shards cannot wait for each other, so a whole timeout passes between turns: ${duration(totalMs)} in all. ` +
      'A shorter --timeout shortens the run.',
  );
}
