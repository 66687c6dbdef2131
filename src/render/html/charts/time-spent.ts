import { plural } from '../../../base/format.js';
import type { Figure } from '../figure.js';
import { type Cell, idsOf, lookIn, placeOf, type Subject } from '../subject.js';
import { amountAxis, estimateAxis, exactly } from './axes.js';
import { dotKey, fillKey, plainLook } from './look.js';
import { estimatesIn, intervalRows, MAX_ROWS, stackedRows } from './rows.js';

const PARTS = [
  { field: 'clientMs', label: 'before sending', fill: 'var(--s5)' },
  { field: 'queueMs', label: 'server queue', fill: 'url(#hatch)' },
  { field: 'inferenceMs', label: 'inference', fill: 'var(--s0)' },
  { field: 'restMs', label: 'the rest', fill: 'var(--quiet)' },
] as const;

function splitFigure(group: readonly Cell[]): Figure[] {
  // Without a rest, the parts exceed the whole; with neither of the server's parts, there is nothing to split.
  const cells = group.filter(
    ({ serving: { time } }) => time?.restMs != null && (time.queueMs ?? time.inferenceMs) !== null,
  );
  if (!cells[0]) return [];
  const rows = cells.map((cell) => ({
    label: lookIn(cell).label,
    parts: PARTS.map(({ field, label, fill }) => ({ label, fill, amount: cell.serving.time?.[field] ?? 0 })),
  }));
  return [
    {
      title: 'The parts of a mean call',
      where: placeOf(cells[0]),
      note: 'Over calls with a verdict. A part that the server does not report is within the rest.',
      cells: idsOf(cells),
      keys: PARTS.map(({ label, fill }) => fillKey(label, fill)),
      draw: () => [
        stackedRows(
          rows,
          amountAxis(
            'ms',
            cells.map(({ serving }) => serving.time?.totalMs),
            false,
          ),
        ),
      ],
    },
  ];
}

function stageFigure(cell: Cell): Figure[] {
  const [median, tail] = [plainLook('p50'), plainLook('p99', true)];
  const rows = cell.serving.stages.flatMap(({ stage, ms, blocks }) => {
    const points = ms && [
      { look: median, estimate: ms.p50 },
      { look: tail, estimate: ms.p99 },
    ];
    return points ? [{ label: `${stage} stage, ${plural(blocks, 'block')}`, points }] : [];
  });
  if (rows.length < 2) return [];
  return [
    {
      title: `Time in each stage: ${cell.arm}`,
      where: placeOf(cell),
      note: "By the server's clock, over the calls on which the stage ran.",
      cells: [cell.id],
      keys: [median, tail].map(dotKey),
      draw: () => [intervalRows(rows, estimateAxis('ms', estimatesIn(rows), false))],
    },
  ];
}

export function timeSpentFigures({ groups }: Subject): Figure[] {
  return groups.flatMap((group) => [...splitFigure(group), ...group.flatMap(stageFigure)]);
}

/** Send lag beside the latency that it might disturb, for the cells where it came closest. */
export function generatorFigures({ cells }: Subject): Figure[] {
  const [lag, answered] = [plainLook('send lag, p99'), plainLook('answered calls, p99', true)];
  const share = ({ sendLagMs, answeredP99Ms }: Cell): number => (sendLagMs.p99 ?? 0) / (answeredP99Ms ?? Infinity);
  const worst = cells.toSorted((a, b) => share(b) - share(a)).slice(0, MAX_ROWS / 2);
  if (worst.length === 0) return [];
  const rows = worst.map((cell) => ({
    label: `${cell.id}${cell.valid ? '' : ' (not valid)'}`,
    points: [
      { look: lag, estimate: exactly(cell.sendLagMs.p99) },
      { look: answered, estimate: exactly(cell.answeredP99Ms) },
    ],
  }));
  return [
    {
      title: "railgauge's own lateness, beside what it measured",
      where: worst.length < cells.length ? `the ${worst.length} cells where the two came closest` : undefined,
      note: 'The further apart, the better. Send lag past both 10 ms and a quarter of the latency makes a cell not valid.',
      cells: idsOf(worst),
      keys: [lag, answered].map(dotKey),
      draw: () => [intervalRows(rows, estimateAxis('ms', estimatesIn(rows)))],
    },
  ];
}
