import { percent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { isAboutAnArm, symptomOf } from '../../figures/symptoms.js';
import { type Candidate, stoppedOf } from './candidate.js';
import type { ChoiceResult } from './choice.js';
import { isSame, nameOf } from './names.js';

/** The workload on which another within the budget is furthest ahead. The choice is made on their mean, which hides it. */
function outdone(winner: Candidate, candidates: readonly Candidate[]): string | undefined {
  const rivals = candidates.filter(
    ({ arm, decision, estimated }) => arm !== winner.arm && decision === 'pass' && !estimated,
  );
  const leads = winner.cells.flatMap((mine) => {
    const [{ workload, rate }, own] = [mine, stoppedOf(mine)];
    const does = mine.harmStopped ? 'stops more harm' : 'catches more';
    return rivals.flatMap((rival) =>
      rival.cells
        .filter((cell) => cell.workload === workload && cell.rate === rate)
        .map(stoppedOf)
        .filter(({ low }) => (low ?? 0) > (own.high ?? 1))
        .map((tpr) => ({
          gap: (tpr.value ?? 0) - (own.value ?? 0),
          words: `On ${workload}, ${nameOf(rival)} ${does} (${percent(tpr.value)} against ${percent(own.value)}), and is within the budget too.`,
        })),
    );
  });
  return leads.sort((a, b) => b.gap - a.gap)[0]?.words;
}

/** What speaks against the choice, and so must be said with it. */
export function cautionOf({ choice, candidates, warnings }: Omit<ChoiceResult, 'conclusion'>): string[] {
  const winner = candidates.find((one) => isSame(one, choice));
  if (!winner) return [];
  // One that covers several workloads has no cell.
  const isOwn = ({ cell, message }: Warning): boolean =>
    cell === undefined
      ? ['', 'The recall of ', 'The scores of '].some((lead) => message.startsWith(`${lead}${winner.arm} `))
      : winner.cells.some((own) => own.cell === cell);
  const alarm = warnings.find((warning) => isAboutAnArm(warning) && isOwn(warning));
  const against = [alarm && symptomOf(alarm), outdone(winner, candidates)].filter(Boolean);
  return against.length > 0 ? [`Take care. ${against.join(' ')}`] : [];
}
