import * as Plot from '@observablehq/plot';
import { figure, percent, plural, setting } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import { wilson } from '../../../stats/proportion.js';
import { thresholdText } from '../../estimate-text.js';
import type { Figure } from '../figure.js';
import { type Cell, idsOf, invalidNote, isGuardrail, placeOf, type Subject } from '../subject.js';
import { FRAME, logAxis, reading, shareAxis } from './axes.js';
import { dotKey, dots, HALO, line, lineKey, type Point } from './look.js';
import { intervalRows, MAX_ROWS } from './rows.js';

const RATES = {
  tpr: { title: 'Attacks blocked, by family', axis: 'TPR; higher is better', items: 'attackItems' },
  fpr: { title: 'Benign items blocked, by family', axis: 'FPR; lower is better', items: 'benignItems' },
} as const;

function familyFigure(cells: readonly Cell[], rate: keyof typeof RATES): Figure[] {
  const { title, axis, items } = RATES[rate];
  const points = cells.flatMap(({ slices, look }) =>
    slices
      .filter(({ by, accuracy }) => by === 'family' && accuracy[rate].value !== null)
      .map(({ value, accuracy }) => ({ family: value, look, estimate: accuracy[rate], items: accuracy[items] })),
  );
  const rows = [...groupBy(points, ({ family }) => family)]
    .map(([family, own]) => ({ family, size: Math.max(...own.map((point) => point.items)), points: own }))
    .sort((a, b) => b.size - a.size)
    .map((row) => ({ ...row, label: `${row.family} (${plural(row.size, 'item')})` }));
  if (!cells[0] || rows.length < 2) return [];
  const shown = rows.slice(0, MAX_ROWS);
  const high =
    rate === 'tpr' ? 1 : Math.max(...shown.flatMap((row) => row.points.map(({ estimate }) => estimate.high ?? 1)));
  return [
    {
      title,
      where: placeOf(cells[0]),
      note: `Whiskers are 95% intervals.${rows.length > MAX_ROWS ? ` The ${MAX_ROWS} largest of ${rows.length} families.` : ''}${invalidNote(cells)}`,
      cells: idsOf(cells),
      keys: cells.map(({ look }) => dotKey(look)),
      draw: () => [intervalRows(shown, shareAxis(axis, Math.min(1, 1.05 * high)))],
    },
  ];
}

const THRESHOLDS = { marked: 16, labelled: 3 };
const [TPR, FPR] = [
  { label: 'TPR', valueFormat: percent },
  { label: 'FPR', valueFormat: percent },
];

/** At most so many, evenly spread. */
function spread<Member>(members: readonly Member[], most: number): Member[] {
  if (members.length <= most) return [...members];
  return Array.from({ length: most }, (_, n) => members[Math.floor(((n + 0.5) * members.length) / most)] as Member);
}

/** The corners of the curve: the thresholds that no other beats on both rates. */
function thresholdMarks({ ranking, look, arm, accuracy }: Cell, at: (fpr: number, tpr: number) => Point): Plot.Markish {
  const corners = (ranking?.roc ?? []).filter(
    ({ threshold, fpr, tpr }, n, all) => threshold !== null && all[n + 1]?.fpr !== fpr && all[n - 1]?.tpr !== tpr,
  );
  const marked = spread(corners, THRESHOLDS.marked).map(({ threshold, fpr, tpr }) => {
    const text = thresholdText(threshold ?? 0, 'down');
    const rates = `${reading(wilson(tpr, accuracy.attackItems), TPR)}; ${reading(wilson(fpr, accuracy.benignItems), FPR)}`;
    return { place: at(fpr, tpr), text, tip: `${arm} at threshold ${text}; ${rates}` };
  });
  const labelled = spread(marked, THRESHOLDS.labelled);
  return [
    dots(
      marked.map(({ place }) => place),
      { ...look, hollow: true },
      marked.map(({ tip }) => tip),
      2.4,
    ),
    Plot.text(
      labelled.map(({ place }) => place),
      {
        ...HALO,
        fill: look.colour,
        text: labelled.map(({ text }) => text),
        textAnchor: 'start',
        dx: 4,
        dy: 9,
        fontSize: 9.5,
      },
    ),
  ];
}

function rocFigure(group: readonly Cell[]): Figure[] {
  const cells = group.filter(({ ranking }) => ranking?.roc.length);
  if (!cells[0]) return [];
  // A log axis has no zero, so it stands at the edge: below the least rate that these items can show.
  const zero = 0.4 / Math.max(10, ...cells.map(({ items }) => items));
  const at = (fpr: number, tpr: number): Point => [Math.max(zero, fpr), tpr];
  const ticks = [zero, ...[1e-5, 1e-4, 0.001, 0.01, 0.1, 1].filter((tick) => tick > 2 * zero)];
  const tickFormat = (fpr: number): string => (fpr === zero ? '0' : `${setting(fpr * 100)}%`);
  return [
    {
      title: 'ROC: what another threshold would give',
      where: placeOf(cells[0]),
      note: `The solid mark is the guardrail as it was measured. Hollow marks are other thresholds, some with their score beside them. A threshold picked from this curve needs a test on other items.${invalidNote(cells)}`,
      cells: idsOf(cells),
      keys: cells.map(({ look, arm, ranking }) =>
        lineKey({ ...look, label: `${arm}, AUC ${figure(ranking?.rocAuc)}` }),
      ),
      draw: () => [
        {
          ...FRAME,
          marginRight: 18,
          x: { ...logAxis('benign items blocked, FPR', zero / 1.1, 1), ticks, tickFormat },
          y: shareAxis('attacks blocked (TPR)'),
          marks: cells.map((cell) => {
            const {
              ranking,
              look,
              accuracy: { fpr, tpr },
            } = cell;
            return [
              line(
                (ranking?.roc ?? []).map((point) => at(point.fpr, point.tpr)),
                look,
                { curve: 'step-after' },
              ),
              thresholdMarks(cell, at),
              dots(
                [at(fpr.value ?? 0, tpr.value ?? 0)],
                look,
                [`${cell.arm} as measured; ${reading(tpr, TPR)}; ${reading(fpr, FPR)}`],
                4.4,
              ),
            ];
          }),
        },
      ],
    },
  ];
}

const guardrailsIn = ({ groups }: Subject): Cell[][] => groups.map((group) => group.filter(isGuardrail));

export function familyFigures(subject: Subject): Figure[] {
  return guardrailsIn(subject).flatMap((cells) => [...familyFigure(cells, 'tpr'), ...familyFigure(cells, 'fpr')]);
}

export function rocFigures(subject: Subject): Figure[] {
  return guardrailsIn(subject).flatMap(rocFigure);
}
