import * as Plot from '@observablehq/plot';
import { count, duration, figure, plural } from '../../../base/format.js';
import type { Figure } from '../figure.js';
import { type Cell, lookIn, placeOf, type Subject } from '../subject.js';
import { amountAxis, FRAME, shareAxis } from './axes.js';
import { fillKey, type Look, line, lineKey, type Point } from './look.js';
import { type Moment, timelineOf } from './moments.js';

export const TIMELINE_NOTE = 'Typical is the median latency of the whole call, to any outcome, and the mean in flight.';
const SHADE = 'var(--shade)';
const OUTCOMES = [
  { label: 'allowed', fill: 'var(--quiet)', upTo: (moment: Moment) => moment.calls },
  { label: 'blocked', fill: 'var(--firm)', upTo: (moment: Moment) => moment.calls - moment.allowed },
  {
    label: 'no verdict',
    fill: 'url(#hatch)',
    upTo: (moment: Moment) => moment.calls - moment.allowed - moment.blocked,
  },
] as const;

/** Level across each stretch. */
function steps<Stretch extends { fromS: number; toS: number }>(
  stretches: readonly Stretch[],
  yOf: (stretch: Stretch) => number,
): Point[] {
  return stretches.flatMap((stretch) => [stretch.fromS, stretch.toS].map((x): Point => [x, yOf(stretch)]));
}

/** Each outcome lies on those before it, so that calls without a verdict start from the axis. */
function outcomeAreas(moments: readonly Moment[]): Plot.Markish {
  return OUTCOMES.map(({ fill, upTo }, index) => {
    const under = OUTCOMES[index + 1]?.upTo ?? ((): number => 0);
    const edge = (countOf: typeof upTo): Point[] => steps(moments, (moment) => countOf(moment) / moment.calls);
    const [top, bottom] = [edge(upTo), edge(under)];
    const area = { x: ([x]: Point) => x, y2: ([, y]: Point) => y, y1: bottom.map(([, y]) => y), fill };
    return moments.some((moment) => upTo(moment) > under(moment)) ? Plot.areaY(top, area) : [];
  });
}

/** Nothing to see, but each gives its figures to a pointer that rests on it. */
function momentTips(moments: readonly Moment[]): Plot.Markish {
  const title = ({ fromS, toS, calls, allowed, blocked, medianMs, slowestMs }: Moment): string =>
    `${figure(fromS)}–${figure(toS)} s: median ${duration(medianMs)}, slowest ${duration(slowestMs)}; ` +
    `${count(allowed)} allowed and ${count(blocked)} blocked of ${count(calls)}`;
  return Plot.rectX(moments, { x1: 'fromS', x2: 'toS', fill: 'transparent', title });
}

/** Calls that followed the cell's own, which are then shaded. */
export interface Aftermath {
  shadeLabel: string;
  moments(startS: number): Moment[];
}

export function timelineFigure(cell: Cell, aftermath?: Aftermath): Figure {
  const typical: Look = { ...cell.look, dash: 'none', label: 'typical' };
  const worst: Look = { ...typical, colour: 'var(--soft)', hollow: true, label: 'highest' };

  return {
    title: lookIn(cell).label,
    where: placeOf(cell),
    note: `${plural(cell.plannedRounds, 'turn')}, end to end. ${TIMELINE_NOTE}`,
    cells: [cell.id],
    keys: [
      ...[typical, worst].map((look) => lineKey(look, false)),
      ...(aftermath ? [fillKey(aftermath.shadeLabel, SHADE)] : []),
      ...OUTCOMES.slice(0, aftermath || cell.errorRate.value ? 3 : 2).map(({ label, fill }) => fillKey(label, fill)),
    ],
    draw() {
      const { moments, inFlight, endsS } = timelineOf(cell.data);
      const endS = endsS.at(-1) ?? 0;
      moments.push(...(aftermath?.moments(endS) ?? []));
      const x = {
        domain: [0, moments.at(-1)?.toS],
        label: 'seconds',
        labelArrow: 'none',
        ticks: 6,
        tickSize: 0,
      } as const;
      const shade = aftermath && Plot.rectX([endS], { x1: 0, x2: Plot.identity, fill: SHADE });
      const turns = Plot.ruleX(endsS.length <= 20 && !aftermath ? endsS.slice(0, -1) : [endS], {
        stroke: 'var(--soft)',
        strokeOpacity: 0.5,
      });
      const panel = { ...FRAME, marginTop: 24, marginBottom: 5, x: { ...x, axis: null } };
      const times = amountAxis(
        'latency, ms',
        moments.flatMap(({ medianMs, slowestMs }) => [medianMs, slowestMs]),
      );
      return [
        {
          ...panel,
          height: 120,
          y: { ...times, ticks: times.type === 'log' ? times.ticks : 3 },
          marks: [
            shade,
            turns,
            line(
              steps(moments, ({ slowestMs }) => slowestMs),
              worst,
            ),
            line(
              steps(moments, ({ medianMs }) => medianMs),
              typical,
            ),
            momentTips(moments),
          ],
        },
        {
          ...panel,
          height: 76,
          y: {
            ...amountAxis(
              'in flight',
              inFlight.map(({ max }) => max),
              false,
            ),
            ticks: 2,
          },
          marks: [
            shade,
            turns,
            line(
              steps(inFlight, ({ max }) => max),
              worst,
            ),
            line(
              steps(inFlight, ({ mean }) => mean),
              typical,
            ),
          ],
        },
        {
          ...panel,
          height: 104,
          marginBottom: 34,
          x,
          y: { ...shareAxis('outcomes'), ticks: [0, 1] },
          marks: [outcomeAreas(moments), turns],
        },
      ];
    },
  };
}

export const timelineFigures = ({ groups }: Subject): Figure[] => groups.flat().map((cell) => timelineFigure(cell));
