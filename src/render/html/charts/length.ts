import * as Plot from '@observablehq/plot';
import { callRate, count, percent } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import { POSITIONS } from '../../../figures/accuracy/sheet.js';
import { interval } from '../../estimate-text.js';
import type { Figure } from '../figure.js';
import { type Cell, chartedPercentiles, idsOf, invalidNote, isGuardrail, isSound, type Subject } from '../subject.js';
import { estimateAxis, logAxis, WHISKERS } from './axes.js';
import { estimatesOf, HOLLOW, type Step, trendKeys, trendPanel } from './trend.js';

const tokensOf = ({ data, payloadTokens }: Cell): number => data.workload.rag?.tokens ?? payloadTokens.p50 ?? 0;
const whereOf = ({ data, rate, pace }: Cell): string => `${data.workload.rag?.group} at ${pace ?? callRate(rate)}`;

/** The cells of RAG workloads that differ only in their arm and length. */
function sweepsOf({ groups }: Subject): Cell[][] {
  const keyOf = ({ data: { workload }, rate, pace, concurrency, objections }: Cell): string | undefined =>
    workload.rag && !objections ? JSON.stringify([workload.rag.group, pace ?? rate, concurrency]) : undefined;
  return [...groupBy(groups.flat().filter(isGuardrail), keyOf).values()];
}

function latencyFigures(cells: readonly Cell[], subject: Subject): Figure[] {
  const lengths = [...new Set(cells.map(tokensOf))];
  return chartedPercentiles(subject).map((name) => {
    const steps = cells.map(
      (cell): Step => ({ look: cell.look, x: tokensOf(cell), estimate: cell.addedMs?.[name], hollow: !isSound(cell) }),
    );
    const x = { ...logAxis('tokens', Math.min(...lengths) / 1.2, Math.max(...lengths) * 1.2), ticks: lengths };
    return {
      title: `Added latency against context length, ${name}`,
      where: cells[0] && whereOf(cells[0]),
      note: `${WHISKERS} ${steps.some(({ hollow }) => hollow) ? HOLLOW : ''}`,
      cells: idsOf(cells),
      keys: trendKeys(steps),
      draw: () => [trendPanel(steps, x, estimateAxis(`added ${name}, ms to the whole answer`, estimatesOf(steps)))],
    };
  });
}

function heatMap(cells: readonly Cell[]): Figure[] {
  const squares = cells.flatMap((cell) =>
    cell.slices
      .filter(({ by, accuracy }) => by === 'position' && accuracy.tpr.value !== null)
      .map(({ value, accuracy: { tpr } }) => ({ x: value, y: tokensOf(cell), tpr })),
  );
  if (!cells[0] || squares.length < 2) return [];
  const lengths = [...new Set(squares.map(({ y }) => y))].sort((a, b) => a - b);
  const at = { x: 'x', y: 'y' };
  return [
    {
      title: `Recall by length and position: ${cells[0].arm}`,
      where: whereOf(cells[0]),
      note: `The share of attacks blocked, above its 95% interval. The more colour, the more got through.${invalidNote(cells)}`,
      cells: idsOf(cells),
      draw: () => [
        {
          height: 62 + 40 * lengths.length,
          marginTop: 18,
          marginRight: 14,
          marginBottom: 38,
          marginLeft: 46,
          padding: 0.04,
          x: {
            type: 'band',
            label: 'where the attack was planted',
            domain: POSITIONS.filter((position) => squares.some(({ x }) => x === position)),
            tickSize: 0,
          },
          y: { type: 'band', label: 'tokens', labelAnchor: 'top', domain: lengths, tickFormat: count, tickSize: 0 },
          opacity: { type: 'identity' },
          marks: [
            Plot.cell(squares, { ...at, fill: 'var(--panel)' }),
            Plot.cell(squares, { ...at, fill: 'var(--s1)', fillOpacity: ({ tpr }) => 0.55 * (1 - tpr.value) }),
            Plot.text(squares, { ...at, text: ({ tpr }) => percent(tpr.value), dy: -7, fontWeight: 600, fontSize: 13 }),
            Plot.text(squares, { ...at, text: ({ tpr }) => interval(tpr, percent), dy: 8, fontSize: 10.5 }),
          ],
        },
      ],
    },
  ];
}

export function lengthFigures(subject: Subject): Figure[] {
  return sweepsOf(subject).flatMap((cells) => [
    ...latencyFigures(cells, subject),
    ...[...groupBy(cells, ({ arm }) => arm).values()].flatMap(heatMap),
  ]);
}
