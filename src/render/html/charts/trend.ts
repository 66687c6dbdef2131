import type * as Plot from '@observablehq/plot';
import { setting } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import type { Estimate } from '../../../stats/estimate.js';
import type { Key } from '../figure.js';
import { utcTime } from '../wording.js';
import { type Axis, FRAME, reading, whisker } from './axes.js';
import { dots, type Look, line, lineKey, type Point } from './look.js';

/** An estimate at one value of a setting. */
export interface Step {
  look: Look;
  x: number;
  estimate: Estimate | undefined;
  hollow: boolean;
}

export const HOLLOW = 'A hollow mark is a cell that is saturated or not valid: its latency is not the true one.';

const seriesOf = (steps: readonly Step[]): Step[][] => [...groupBy(steps, ({ look }) => look.label).values()];

export function trendKeys(steps: readonly Step[]): Key[] {
  return seriesOf(steps).flatMap(([step]) => (step ? lineKey(step.look) : []));
}

export const estimatesOf = (steps: readonly Step[]): Step['estimate'][] => steps.map(({ estimate }) => estimate);

/** A line for each look, over the marks `under`. */
export function trendPanel(steps: readonly Step[], x: Axis, y: Axis, under: Plot.Markish = []): Plot.PlotOptions {
  const placeOf = (at: number): string =>
    x.type === 'utc'
      ? utcTime(new Date(at).toISOString())
      : `${setting(at)} ${String(x.label).replace(' (log scale)', '')}`;
  const marks = seriesOf(steps).map((series) => {
    const known = series
      .flatMap(({ estimate, ...step }) =>
        estimate?.value == null ? [] : [{ ...step, estimate, at: [step.x, estimate.value] as Point }],
      )
      .sort((a, b) => a.x - b.x);
    return [
      known[0] &&
        line(
          known.map(({ at }) => at),
          known[0].look,
        ),
      known.map(({ x: at, estimate, look }) => whisker('y', at, estimate, y, look.colour)),
      known.map(({ at, look, hollow, estimate }) =>
        dots([at], { ...look, hollow }, [`${look.label}, ${placeOf(at[0])}; ${reading(estimate, y)}`]),
      ),
    ];
  });
  return { ...FRAME, x, y, marks: [under, marks] };
}
