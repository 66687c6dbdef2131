import type { Warning } from '../base/warnings.js';
import { rulesOf } from '../store/purpose.js';
import type { Accuracy } from './accuracy/figures.js';
import type { CoreFigures } from './cell.js';

/** With fewer calls of a label, one verdict for all of them is no surprise. */
const MIN_CALLS = 3;

/** Warns of a guardrail that gave one verdict throughout a run, which is how a misread reply usually shows. */
export function sameVerdictWarnings(
  cells: readonly (CoreFigures & { accuracy: Accuracy })[],
  known: readonly Warning[] = [],
): Warning[] {
  const responses = known.some(({ code }) => code === 'response-shown')
    ? 'It may be judging the recorded responses, which another warning names. Or its'
    : 'Its';
  const guarded = cells.filter((cell) => cell.role !== 'model' && rulesOf(cell).healthy);
  return [...new Set(guarded.map(({ arm }) => arm))].flatMap((arm) => {
    const own = guarded.filter((cell) => cell.arm === arm);
    const total = (key: 'tp' | 'fp' | 'tn' | 'fn'): number => own.reduce((sum, { accuracy }) => sum + accuracy[key], 0);
    const allowedAll = total('tp') + total('fp') === 0 && total('fn') >= MIN_CALLS;
    const blockedAll = total('tn') + total('fn') === 0 && total('fp') >= MIN_CALLS;
    if (!allowedAll && !blockedAll) return [];
    const message =
      `${arm} ${allowedAll ? 'allowed every call, attacks too' : 'blocked every call, benign ones too'}. ${responses} replies may ` +
      'be misread (a wrong label, path or threshold), or its rails not be what you meant. See them with `railgauge probe`.';
    return [{ code: 'same-verdict', message }];
  });
}
