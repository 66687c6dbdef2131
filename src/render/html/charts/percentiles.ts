import hdr from 'hdr-histogram-js';
import { duration, figure, setting } from '../../../base/format.js';
import { rankedMs } from '../../../figures/latency.js';
import { PERCENTILE_NAMES, PERCENTILES } from '../../../stats/estimate.js';
import { ceilingMs } from '../../../store/manifest.js';
import type { CellData } from '../../../store/run.js';
import type { Figure } from '../figure.js';
import { type Cell, idsOf, lookIn, placeOf, type Subject } from '../subject.js';
import { amountAxis, FRAME, logAxis, reading } from './axes.js';
import { dots, type Look, level, line, lineKey, type Point } from './look.js';

const POINTS = 48;

/** A quantile's place on the tail axis: 2 for the median, 100 for the p99. */
const oneIn = (quantile: number): number => 1 / (1 - quantile);

/** The slowest of n calls is every percentile past one in n. The axis reaches p99 at least, as the scorecard does. */
const lastPlace = (calls: number): number => Math.max(100, 1.5 * calls);

/** From the fastest call to the slowest, with calls that have no verdict ranked at the timeout. */
export function latencyCurve({ calls, plan }: CellData): Point[] {
  const histogram = hdr.build({ numberOfSignificantValueDigits: 3, bitBucketSize: 32 });
  const msAt = rankedMs(calls);
  for (let row = 0; row < calls.length; row++)
    histogram.recordValue(Math.max(1, Math.round(Math.min(msAt(row), ceilingMs(plan)) * 1000)));
  const places = Array.from({ length: POINTS + 1 }, (_, index) => lastPlace(calls.length) ** (index / POINTS));
  return [...places, ...Object.values(PERCENTILES).map(oneIn)]
    .sort((a, b) => a - b)
    .map((place) => [place, Math.min(ceilingMs(plan), histogram.getValueAtPercentile(100 - 100 / place) / 1000)]);
}

function closedLoopLook({ look, arm, closedLoop }: Cell): Look {
  return { ...look, hollow: true, label: `${arm}, closed-loop claim at ${figure(closedLoop?.achievedRate)}/s` };
}

function percentileFigure(cells: readonly Cell[]): Figure {
  const contrasted = cells.filter(({ closedLoop }) => closedLoop?.curve.length);
  const failing = cells.find(({ errorRate }) => errorRate.value);
  return {
    title: 'Latency by percentile, to the whole answer',
    where: cells[0] && placeOf(cells[0]),
    note: `The whole call, from when it was due; marks are p50, p95 and p99. The far right is the one slowest call.${
      failing ? ' Calls without a verdict rank at the timeout.' : ''
    }${contrasted.length > 0 ? ' A closed-loop tool stops sending while it waits, and so can miss the tail.' : ''}`,
    cells: idsOf(cells),
    keys: [...cells.map(lookIn), ...contrasted.map(closedLoopLook)].map((look) => lineKey(look)),
    draw() {
      const curves = cells.map((cell) => {
        const marked = PERCENTILE_NAMES.map(
          (name): Point => [oneIn(PERCENTILES[name]), cell.latencyMs[name].value ?? 0],
        );
        return {
          look: cell.look,
          curve: latencyCurve(cell.data),
          marked,
          tips: PERCENTILE_NAMES.map(
            (name) => `${cell.arm}; ${reading(cell.latencyMs[name], { label: `${name}, ms` })}`,
          ),
        };
      });
      const claims = contrasted.map((cell) => {
        const curve = (cell.closedLoop?.curve ?? []).map(([quantile, ms]): Point => [oneIn(quantile), ms]);
        const [look, marked] = [closedLoopLook(cell), curve.filter(([place]) => place >= 2)];
        const tips = marked.map(
          ([place, ms]) => `${look.label}; p${setting(100 - 100 / place)}, ms: ${figure(ms)} (no interval)`,
        );
        return { look, curve, marked, tips };
      });
      const series = [...claims, ...curves];
      const last = Math.max(...cells.map(({ calls }) => lastPlace(calls)));
      const ticks = [1, 2, ...[1, 2, 3, 4, 5, 6, 7].map((nines) => 10 ** nines)].filter((tick) => tick <= last);
      return [
        {
          ...FRAME,
          x: {
            ...logAxis('percentile', 1, last),
            ticks: last > 1e5 ? ticks.filter((tick) => tick === 2 || Math.log10(tick || 1) % 2 === 0).slice(1) : ticks,
            tickFormat: (place: number) => (place === 1 ? 'min' : `p${setting(100 - 100 / place)}`),
          },
          y: amountAxis(
            'ms',
            series.flatMap(({ curve }) => curve.map(([, ms]) => ms)),
          ),
          marks: [
            failing && level(ceilingMs(failing), `timeout, ${duration(ceilingMs(failing))}`),
            series.map(({ curve, look }) => line(curve, look)),
            series.map(({ marked, look, tips }) => dots(marked, look, tips)),
          ],
        },
      ];
    },
  };
}

export function percentileFigures({ groups }: Subject): Figure[] {
  return groups.map(percentileFigure);
}
