// A guardrail that lets calls through unchecked when it is full keeps any latency limit at any rate.

import { percent, setting } from '../../base/format.js';
import type { Estimate } from '../../stats/estimate.js';
import { median } from '../../stats/percentile.js';
import { proportion } from '../../stats/proportion.js';
import { ALLOW, BLOCK } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';

/** A model's verdicts on doubtful items vary by themselves, up to about this share. */
const MOST_FLIPS = 0.1;
/** An allow that takes under this share of a block's time on the same items was hardly a check. */
const UNCHECKED_TIME = 0.25;

const idAt = ({ workload, calls }: CellData, row: number): string => workload.items[calls.item[row] ?? 0]?.id ?? '';

function blockedIn(steps: readonly CellData[]): Set<string> {
  const ids = new Set<string>();
  for (const step of steps)
    for (let row = 0; row < step.calls.length; row++) if (step.calls.outcome[row] === BLOCK) ids.add(idAt(step, row));
  return ids;
}

/** Of a step's verdicts on these items: the share that were allows, and whether those were far quicker than the blocks. */
function flipsIn(step: CellData, ids: ReadonlySet<string>): { share: Estimate; areQuick: boolean } {
  const { outcome, latencyMs } = step.calls;
  const timesOf = (verdict: number): ArrayLike<number> =>
    latencyMs.filter((_, row) => outcome[row] === verdict && ids.has(idAt(step, row)));
  const [allowsMs, blocksMs] = [timesOf(ALLOW), timesOf(BLOCK)];
  return {
    share: proportion(allowsMs.length, allowsMs.length + blocksMs.length),
    areQuick: (median(allowsMs) ?? 0) < UNCHECKED_TIME * (median(blocksMs) ?? 0),
  };
}

/** Why the step that was `held` says nothing of how many calls the server can check, if that is so. */
export function skippedChecks(held: CellData, steps: readonly CellData[]): string | undefined {
  const ids = blockedIn(steps);
  const { share, areQuick } = flipsIn(held, ids);
  const least = share.low ?? 0;
  if (least <= MOST_FLIPS) return undefined;
  const isOfLoad = steps.some(
    (step) => step.plan.rate < held.plan.rate && (flipsIn(step, ids).share.high ?? 1) < least,
  );
  if (!areQuick && !isOfLoad) return undefined;
  return (
    `At ${setting(held.plan.rate)} a second it allowed ${percent(share.value)} of the calls with items that it ` +
    'otherwise blocks, so it probably skips checks under load. Add a limit on tpr to the SLO.'
  );
}
