import { at, listAt } from '../../base/json.js';
import type { CellData, Run } from '../../store/run.js';

/** One of an arm's keys in the run's scenario. */
export function armSetting({ arm }: CellData, run: Run, key: string): unknown {
  const arms = listAt(run.manifest.scenario, 'arms');
  return at(
    arms.find((candidate) => at(candidate, 'name') === arm.name),
    key,
  );
}

/** NeMo's count is the total of all its LLM calls, not the size of one prompt. */
export const countsOnePrompt = ({ arm }: CellData): boolean => arm.api !== 'nemo';

/** Whether the arm's prompts held the whole of each item, so that their tokens can be set against the item's. */
export function sentWholeItems(cell: CellData, run: Run): boolean {
  // A task that is blocked has not sent all its steps.
  if (cell.calls.steps.length > 0) return false;
  return countsOnePrompt(cell) && (armSetting(cell, run, 'sees') ?? 'context') === 'context';
}
