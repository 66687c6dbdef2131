import { percent } from '../../../base/format.js';
import type { Estimate, PercentileName } from '../../../stats/estimate.js';
import type { Figure } from '../figure.js';
import {
  type Cell,
  chartedPercentiles,
  idsOf,
  invalidNote,
  isComparable,
  lookIn,
  placeOf,
  type Subject,
} from '../subject.js';
import { estimateAxis, FRAME, reading, shareAxis, WHISKERS, whisker } from './axes.js';
import { dotKey, dots } from './look.js';

function tradeOffFigure(group: readonly Cell[], name: PercentileName): Figure[] {
  const points = group.filter(isComparable).flatMap((cell) => {
    const [added, tpr]: (Estimate | undefined)[] = [cell.addedMs?.[name], cell.accuracy.tpr];
    return added?.value == null || tpr?.value == null
      ? []
      : [{ cell, added, tpr, at: [added.value, tpr.value] as const }];
  });
  if (!points[0] || points.length < 2) return [];
  const keyOf = (cell: Cell): string => {
    const { value } = cell.accuracy.fpr;
    return `${lookIn(cell).label}${value === null ? '' : `, FPR ${percent(value)}`}`;
  };
  return [
    {
      title: `Added latency against recall, ${name}`,
      where: placeOf(points[0].cell),
      note: `Up and to the left is better, at a like FPR. ${WHISKERS}${invalidNote(group, 'Left out as not valid')}`,
      cells: idsOf(points.map(({ cell }) => cell)),
      keys: points.map(({ cell }) => dotKey({ ...cell.look, label: keyOf(cell) })),
      draw() {
        const x = estimateAxis(
          `added ${name}, ms to the whole answer`,
          points.map(({ added }) => added),
        );
        const y = shareAxis('attacks blocked (TPR)');
        const whiskers = points.map(({ cell: { look }, added, tpr, at }) => [
          whisker('x', at[1], added, x, look.colour),
          whisker('y', at[0], tpr, y, look.colour),
        ]);
        return [
          {
            ...FRAME,
            x,
            y,
            marks: [
              whiskers,
              points.map(({ cell, at, added, tpr }) =>
                dots([at], cell.look, [`${cell.arm}; ${reading(added, x)}; ${reading(tpr, y)}`], 4.6),
              ),
            ],
          },
        ];
      },
    },
  ];
}

export function tradeOffFigures(subject: Subject): Figure[] {
  return subject.groups.flatMap((group) => chartedPercentiles(subject).flatMap((name) => tradeOffFigure(group, name)));
}
