import { count, duration, NONE, percent, plural, setting } from '../../base/format.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import { sloWords, value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { blocksText } from '../../render/terminal-answer.js';
import { type Answer, type Brief, withoutUniform } from '../../render/terminal-brief.js';
import type { Capacity } from './figures.js';
import { capacitySentence, estimateText, limiterText, planTable, rateUnitOf } from './tables.js';

const UNFINISHED: Partial<Record<Capacity['outcome'], string>> = {
  'max-rate': '--max-rate',
  'max-time': '--max-time',
  'no-recovery': 'no recovery',
  generator: 'railgauge',
  interrupted: 'interrupted',
};

/** The cell that held the rate, unless it is a bare model's, which judges nothing. */
const judged = ({ cell }: Capacity, cells: readonly CellSummary[]): CellSummary[] =>
  cells.filter(({ id, role }) => id === cell && role !== 'model');

function tableOf(all: readonly Capacity[], cells: readonly CellSummary[]): Table {
  const table = {
    title: `Capacity for ${sloWords(all[0]?.slo ?? {})}`,
    columns: ['arm', 'workload', 'cap', rateUnitOf(all), 'held for', 'estimate (95%)', 'limited by', 'TPR', 'FPR'],
    rows: all.map((capacity) => {
      const { arm, workload, concurrency, rate, confirmed, heldMs, outcome } = capacity;
      const accuracy = judged(capacity, cells)[0]?.accuracy;
      return [
        ...[arm, workload, count(concurrency)],
        rate === null ? NONE : `${setting(rate)}${confirmed ? '' : '?'}`,
        duration(heldMs),
        estimateText(capacity),
        UNFINISHED[outcome] ?? limiterText(capacity),
        ...[accuracy?.tpr, accuracy?.fpr].map((share) => value(share, percent)),
      ];
    }),
    notes: [
      ...(all.some(({ rate, confirmed }) => rate !== null && !confirmed) ? ['? is not confirmed.'] : []),
      ...(all.some(({ rate }) => rate !== null)
        ? ['A rate is known to hold only for the time shown; --hold 5m tests a longer one.']
        : []),
    ],
  };
  return withoutUniform(table, ['cap']);
}

/** Each arm is as good as its worst search, and the best arm is told with what it blocks. */
function answerOf(all: readonly Capacity[], cells: readonly CellSummary[]): Answer {
  const rising = all.toSorted((a, b) => (a.rate ?? 0) - (b.rate ?? 0));
  const worst = rising.filter((one) => rising.find(({ arm }) => arm === one.arm) === one);
  const best = worst.at(-1);
  if (!best) return { verdict: 'No result', text: 'no search was begun, and the warnings say why.', tone: 'fail' };
  const own = all.filter(({ arm }) => arm === best.arm);
  const lead = [
    worst.length > 1 && best.rate !== null && `the best of ${plural(worst.length, 'arm')}`,
    own.length > 1 && 'at its worst',
  ].filter(Boolean);
  const blocks = blocksText(own.flatMap((one) => judged(one, cells)));
  const text = `${capacitySentence(best).slice(0, -1)}${blocks && `; it ${blocks}`}.`;
  const verdict = lead.join(', ').replace(/^./, (letter) => letter.toUpperCase());
  const isSure = best.confirmed && (best.outcome === 'found' || best.outcome === 'max-rate');
  return { verdict, text, tone: isSure ? undefined : 'inconclusive' };
}

export function capacityBrief({ kind, capacity = [], cells }: Summary): Partial<Brief> | undefined {
  if (kind !== 'capacity') return undefined;
  return {
    tables: [tableOf(capacity, cells), withoutUniform(planTable(capacity), ['cap'])],
    answer: answerOf(capacity, cells),
  };
}
