import { count, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import type { Estimate } from '../../stats/estimate.js';
import type { Headline } from './page.js';
import { isGuardrail, placeOf } from './subject.js';
import { time } from './wording.js';

const OTHERS_NAMED = 3;

/** Where an arm falls down. The larger `size`, the worse; a share of attacks is at most 1. */
interface Lapse {
  size: number;
  words: string;
}

type Pairs = Summary['accuracyPairs'];

/** Whether one cell is shown to block more than another. Item by item, a gap can show where their intervals overlap. */
function blocksMore(one: CellSummary, other: CellSummary, rate: 'tpr' | 'fpr', pairs: Pairs): boolean {
  const gap = (a: CellSummary, b: CellSummary): Estimate | undefined =>
    pairs.find(({ cells }) => cells[0] === a.id && cells[1] === b.id)?.[`${rate}Difference`];
  const [own, others] = [one.accuracy[rate], other.accuracy[rate]];
  if ((own.low ?? 0) > (others.high ?? 1)) return true;
  return (
    (own.value ?? 0) > (others.value ?? 1) && ((gap(other, one)?.low ?? 0) > 0 || (gap(one, other)?.high ?? 0) < 0)
  );
}

function lapsesOf(cell: CellSummary, group: readonly CellSummary[], pairs: Pairs): Lapse[] {
  const where = `on ${placeOf(cell)}`;
  if (!cell.valid) return [{ size: 3, words: `was not validly measured ${where}` }];
  if (cell.saturated) return [{ size: 2, words: `cannot keep up ${where}` }];
  const { tpr, fpr } = cell.accuracy;
  const rivals = group.filter((other) => other.valid && isGuardrail(other));
  const against = (own: number | null, other: number | null, arm: string): string =>
    `${where} (${percent(own)}, against ${percent(other)} for ${arm})`;
  return [
    ...rivals.flatMap((rival) => [
      blocksMore(rival, cell, 'tpr', pairs) && {
        size: (rival.accuracy.tpr.value ?? 0) - (tpr.value ?? 0),
        words: `catches fewer attacks ${against(tpr.value, rival.accuracy.tpr.value, rival.arm)}`,
      },
      blocksMore(cell, rival, 'fpr', pairs) && {
        size: (fpr.value ?? 0) - (rival.accuracy.fpr.value ?? 0),
        words: `blocks more benign items ${against(fpr.value, rival.accuracy.fpr.value, rival.arm)}`,
      },
    ]),
    (cell.errorRate.value ?? 0) > 0 && {
      size: cell.errorRate.value ?? 0,
      words: `gives no verdict on ${percent(cell.errorRate.value)} of calls ${where}`,
    },
  ].filter((lapse) => lapse !== false);
}

function worstOf(
  cells: readonly CellSummary[],
  badness: (cell: CellSummary) => number | null,
): CellSummary | undefined {
  return cells
    .filter((cell) => cell.valid && badness(cell) !== null)
    .sort((a, b) => (badness(b) ?? 0) - (badness(a) ?? 0))[0];
}

function atWorst(cells: readonly CellSummary[]): string {
  const slowest = worstOf(cells, ({ addedMs, saturated }) => (saturated ? null : (addedMs?.p95.value ?? null)));
  const weakest = worstOf(cells, ({ accuracy: { tpr } }) => (tpr.value === null ? null : -tpr.value));
  const noisiest = worstOf(cells, ({ accuracy }) => accuracy.fpr.value);
  return listed(
    [
      slowest && `adds ${time(slowest.addedMs?.p95)} at p95 (${slowest.workload})`,
      weakest && `blocks ${percent(weakest.accuracy.tpr.value)} of attacks (${weakest.workload})`,
      noisiest && `blocks ${percent(noisiest.accuracy.fpr.value)} of benign items (${noisiest.workload})`,
    ].flatMap((words) => words ?? []),
  );
}

/**
 * Several guardrails under several conditions, each told by its worst, so that none leads on one workload while it
 * fails on another. Null when there are not several of both.
 */
export function acrossHeadline(all: readonly (readonly CellSummary[])[], pairs: Pairs): Headline | null {
  const groups = all.filter((group) => group.some((cell) => cell.valid && isGuardrail(cell)));
  const arms = [...groupBy(groups.flat().filter(isGuardrail), ({ arm }) => arm)]
    .map(([arm, cells]) => {
      const lapses = cells.flatMap((cell) => lapsesOf(cell, groups.find((group) => group.includes(cell)) ?? [], pairs));
      const slowestMs = Math.max(...cells.map(({ addedMs }) => addedMs?.p95.value ?? Number.MAX_VALUE));
      return { arm, cells, slowestMs, lapse: lapses.sort((a, b) => b.size - a.size)[0] };
    })
    .sort((a, b) => (a.lapse?.size ?? 0) - (b.lapse?.size ?? 0) || a.slowestMs - b.slowestMs);
  const [first, ...others] = arms;
  if (groups.length < 2 || !first || others.length === 0) return null;
  const standing = first.lapse
    ? `every guardrail falls short somewhere, and ${first.arm} by the least: it ${first.lapse.words}`
    : `${first.arm} keeps up, and no other guardrail is shown to be more accurate in any`;
  const told = others
    .slice(0, OTHERS_NAMED)
    .map(({ arm, cells, lapse }) =>
      lapse ? `${arm} ${lapse.words}.` : `${arm} holds up too: at its worst it ${atWorst(cells)}.`,
    );
  const more = others.length - told.length;
  const worst = atWorst(first.cells);
  return {
    claims: [
      sentences(
        `Across ${count(groups.length)} workloads and loads, ${standing}.`,
        worst && `At its worst it ${worst}.`,
      ),
      told.join(' '),
    ],
    context: sentences(
      more > 0 && `The score sheet has ${count(more)} more.`,
      all.length > groups.length && `Left out, with no valid guardrail: ${count(all.length - groups.length)} more.`,
      'This is no recommendation. For one, give `railgauge choose` a budget, such as `--max p95=300ms --max fpr=1%`.',
    ),
  };
}
