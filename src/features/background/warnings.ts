import { figure, percent } from '../../base/format.js';
import type { Warning } from '../../base/warnings.js';
import { causesText } from '../../figures/advice.js';
import type { CellSummary } from '../../figures/summary.js';
import { rulesOf } from '../../store/purpose.js';
import { sourceWords } from './events.js';
import type { Background } from './figures.js';

const isWell = ({ errorRate, saturated }: Pick<Background, 'errorRate' | 'saturated'>): boolean =>
  !saturated && !errorRate.value;

function whyNotDelivered({ deliveredShare, causes, sendLagMs, valid }: Background): string {
  if (deliveredShare === null) return 'had no call due in a turn. Raise its rate, or lengthen the turns.';
  if (causes.length > 0)
    return `was not taken by its server (${causesText(causes)}). Check that server, or lower the rate.`;
  if (valid && deliveredShare === 1) return 'is missing from the log of a turn. Run it again.';
  return `went out up to ${figure(sendLagMs.max)} ms late. Lower the rates, or use a quieter machine.`;
}

function troubleOf(source: Background, guard: string): [cause: string, text: string] | null {
  const { delivered, errorRate, causes, valid, alone } = source;
  if (!delivered) return ['not delivered', whyNotDelivered(source)];
  if (!valid || alone?.valid === false)
    return ['late', `was sent or read too late to tell what ${guard} costs it. Use a quieter machine.`];
  if (isWell(source)) return null;
  const symptom = errorRate.value
    ? `failed in ${percent(errorRate.value)} of its calls (${causesText(causes)})`
    : 'fell ever further behind';
  if (!alone) return ['failed', `${symptom}.`];
  return isWell(alone)
    ? ['failed beside', `${symptom} beside ${guard}, and not alone: the two do not fit together at these rates.`]
    : ['failed alone', `${symptom}, and has trouble alone too. Lower its rate, or raise its timeout.`];
}

export function backgroundWarnings(cells: readonly CellSummary[]): Warning[] {
  return cells
    .filter((cell) => cell.calls > 0)
    .flatMap((cell) =>
      (cell.background ?? []).flatMap((source): Warning[] => {
        const trouble = rulesOf(cell).reported || !source.delivered ? troubleOf(source, cell.arm) : null;
        if (!trouble) return [];
        const message = `The background load, ${sourceWords(source)}, ${trouble[1]}`;
        return [{ code: 'background-failed', message, cell: cell.id, cause: `${source.arm} ${trouble[0]}` }];
      }),
    );
}
