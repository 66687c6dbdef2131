import * as Plot from '@observablehq/plot';
import { printable } from '../../../base/printable.js';
import type { Estimate } from '../../../stats/estimate.js';
import { shortened } from '../markup.js';
import { type Axis, exactly, FRAME, reading, whisker } from './axes.js';
import { dots, HALO, type Look } from './look.js';

/** Beyond this many, rows are left to the tables. */
export const MAX_ROWS = 14;
// Heights, in pixels. A row's label stands above it, where a long name has room.
const LABEL = 24;
const STEP = 10;
const BAR = 16;

function panel(labels: readonly string[], pitch: number, x: Axis, marks: Plot.Markish): Plot.PlotOptions {
  const frame = { ...FRAME, marginTop: 2, marginLeft: 12 };
  const height = labels.length * pitch + 4;
  return {
    ...frame,
    height: height + frame.marginTop + frame.marginBottom,
    x,
    y: { axis: null, domain: [height, 0] },
    marks: [
      x.type === 'log' ? null : Plot.ruleX([0], { stroke: 'var(--soft)' }),
      Plot.ruleY(labels, { y: (_, row) => row * pitch + 2, stroke: 'var(--line)' }),
      marks,
      Plot.text(labels, {
        y: (_, row) => row * pitch + LABEL / 2 + 2,
        text: (label) => shortened(printable(label), 56),
        frameAnchor: 'left',
        dx: 3,
        ...HALO,
      }),
    ],
  };
}

export interface IntervalRow {
  label: string;
  points: { look: Look; estimate: Estimate }[];
}

/** A labelled row of estimates, each on a line of its own with its interval. */
export function intervalRows(rows: readonly IntervalRow[], x: Axis): Plot.PlotOptions {
  const pitch = LABEL + 2 + STEP * Math.max(...rows.map(({ points }) => points.length));
  const marks = rows.flatMap(({ label, points }, row) =>
    points.map(({ look, estimate }, index) => {
      const y = row * pitch + LABEL + STEP * (index + 0.4);
      return estimate.value === null
        ? []
        : [
            whisker('x', y, estimate, x, look.colour),
            dots([[estimate.value, y]], look, [`${look.label}, ${label}; ${reading(estimate, x)}`]),
          ];
    }),
  );
  return panel(
    rows.map(({ label }) => label),
    pitch,
    x,
    marks,
  );
}

export const estimatesIn = (rows: readonly IntervalRow[]): Estimate[] =>
  rows.flatMap(({ points }) => points.map(({ estimate }) => estimate));

export interface BarRow {
  label: string;
  /** From left to right. */
  parts: { label: string; fill: string; amount: number }[];
}

export function stackedRows(rows: readonly BarRow[], x: Axis): Plot.PlotOptions {
  const pitch = LABEL + BAR;
  const marks = rows.flatMap(({ parts }, row) => {
    let x2 = 0;
    return parts.map(({ label, fill, amount }) => {
      const x1 = x2;
      x2 += amount;
      const box = { x1, x2, y1: row * pitch + LABEL, y2: (row + 1) * pitch - 4 };
      return Plot.rect([box], {
        x1: 'x1',
        x2: 'x2',
        y1: 'y1',
        y2: 'y2',
        fill,
        title: () => `${label}; ${reading(exactly(amount), x)}`,
        stroke: 'var(--page)',
        strokeWidth: 0.6,
      });
    });
  });
  return panel(
    rows.map(({ label }) => label),
    pitch,
    x,
    marks,
  );
}
