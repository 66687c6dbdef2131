import { setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { estimateAxis, shareAxis, WHISKERS } from '../../render/html/charts/axes.js';
import { dotKey, lookOf, plainLook } from '../../render/html/charts/look.js';
import { estimatesIn, intervalRows, MAX_ROWS } from '../../render/html/charts/rows.js';
import type { Figure } from '../../render/html/figure.js';
import { idsOf, type Subject } from '../../render/html/subject.js';

const [LEAKED, LOST] = [lookOf(1, 'attacks let through'), lookOf(0, 'benign requests lost')];
const [MEDIAN, TAIL] = [plainLook('p50'), plainLook('p99', true)];

export function faultFigures({ cells }: Subject): Figure[] {
  const cases = cells.flatMap((cell) => {
    const path = cell.failurePath ?? cell.healthyPath;
    const name = cell.failurePath ? `${cell.fault}: ${cell.failurePath.behaviour ?? 'not told'}` : 'healthy';
    return path
      ? [{ ...cell, path, label: `${name}, at ${setting(cell.rate)}/s${cell.valid ? '' : ' (not valid)'}` }]
      : [];
  });
  return [...groupBy(cases, ({ arm, workload }) => `${arm} on ${workload}`)].flatMap(([where, all]) => {
    const shown = all.slice(0, MAX_ROWS);
    const common = {
      where: shown.length < all.length ? `${where}; the first ${shown.length} cases` : where,
      cells: idsOf(shown),
    };
    const harms = shown.map(({ label, path }) => ({
      label,
      points: [
        { look: LEAKED, estimate: path.attacksLetThrough },
        { look: LOST, estimate: path.benignLost },
      ],
    }));
    const waits = shown.map(({ label, path: { answerMs } }) => ({
      label,
      points: [
        { look: MEDIAN, estimate: answerMs.p50 },
        { look: TAIL, estimate: answerMs.p99 },
      ],
    }));
    return [
      {
        ...common,
        title: 'What each fault costs',
        note: 'Whiskers are 95% intervals.',
        keys: [LEAKED, LOST].map(dotKey),
        draw: () => [intervalRows(harms, shareAxis('share of calls'))],
      },
      {
        ...common,
        title: 'How long callers wait for any answer',
        note: `${WHISKERS} A call that got no answer ranks at the timeout.`,
        keys: [MEDIAN, TAIL].map(dotKey),
        draw: () => [intervalRows(waits, estimateAxis('ms', estimatesIn(waits)))],
      },
    ];
  });
}
