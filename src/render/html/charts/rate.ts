import * as Plot from '@observablehq/plot';
import { duration, percent, setting } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import { type AddedTimes, MEASURES, measureOf } from '../../../figures/measures.js';
import { percentileOf } from '../../../figures/metrics.js';
import { LATENCY_METRICS, type LatencyMetric, type Slo, sloOf, sloSchema } from '../../../scenario/metrics.js';
import type { Estimate, Percentiles } from '../../../stats/estimate.js';
import type { Figure } from '../figure.js';
import { isGuardrail, isSound, type Subject } from '../subject.js';
import { type Axis, amountAxis, estimateAxis, exactly, shareAxis, WHISKERS } from './axes.js';
import { HALO, type Look, level } from './look.js';
import { estimatesOf, HOLLOW, type Step, trendKeys, trendPanel } from './trend.js';

/** One arm at one rate. */
interface Load extends AddedTimes<Percentiles> {
  cell: string;
  look: Look;
  rate: number;
  hollow: boolean;
  effectiveTpr: Estimate;
}

export interface Sweep {
  where: string;
  loads: Load[];
  /** What the rates count. */
  unit: 'calls' | 'tasks';
  slo: Slo;
  /** What a hollow mark means. */
  hollow: string;
  /** A rate to point out. */
  mark?: { rate: number; label: string };
}

function markedRate({ mark }: Sweep, x: Axis): Plot.Markish {
  if (!mark) return [];
  const onLeft = mark.rate > (x.type === 'log' ? Math.sqrt(x.domain[0] * x.domain[1]) : x.domain[1] / 2);
  const place = { frameAnchor: 'top', dy: -13, textAnchor: onLeft ? 'end' : 'start' } as const;
  return [
    Plot.ruleX([mark.rate], { strokeWidth: 1.2, insetTop: -2 }),
    Plot.text([mark.rate], { x: Plot.identity, text: () => mark.label, ...place, ...HALO }),
  ];
}

export function sweepFigures(sweep: Sweep): Figure[] {
  const { where, loads, slo } = sweep;
  if (new Set(loads.map(({ rate }) => rate)).size < 2) return [];
  const x = amountAxis(
    `${sweep.unit} a second`,
    loads.map(({ rate }) => rate),
  );
  const figure = (
    title: string,
    estimateOf: (load: Load) => Estimate | undefined,
    y: (steps: Step[]) => Axis,
    under: Plot.Markish,
    note = '',
  ): Figure[] => {
    const steps = loads.map((load): Step => ({ ...load, x: load.rate, estimate: estimateOf(load) }));
    if (steps.every(({ estimate }) => estimate?.value == null)) return [];
    const axis = y(steps);
    return [
      {
        title,
        where,
        note: [note, WHISKERS, loads.some(({ hollow }) => hollow) && sweep.hollow].filter(Boolean).join(' '),
        cells: loads.map(({ cell }) => cell),
        keys: sweep.mark ? [] : trendKeys(steps),
        // The mark's label stands between the axis's and the frame.
        draw: () => [{ ...trendPanel(steps, x, axis, [under, markedRate(sweep, x)]), marginTop: sweep.mark ? 40 : 26 }],
      },
    ];
  };
  const latency = (metric: LatencyMetric): Figure[] => {
    const [name, limit, measure] = [percentileOf(metric), slo[metric], MEASURES[measureOf(metric)]];
    return figure(
      `Added ${measure.name} against rate, ${name}`,
      (load) => load[measure.added]?.[name],
      (steps) => estimateAxis(`added ${name}, ms`, [...estimatesOf(steps), exactly(limit ?? null)]),
      limit === undefined ? [] : level(limit, `SLO: ${duration(limit)}`),
    );
  };
  const limited = LATENCY_METRICS.filter((metric) => slo[metric] !== undefined);
  return [
    ...(limited.length > 0 ? limited : (['p99'] as const)).flatMap(latency),
    ...figure(
      'Effective recall against rate',
      ({ effectiveTpr }) => effectiveTpr,
      () => shareAxis('attacks stopped'),
      slo.effectiveTpr === undefined ? [] : level(slo.effectiveTpr, `SLO: ${percent(slo.effectiveTpr)}`),
      "Calls without a verdict count as the arm's onFailure would treat them.",
    ),
  ];
}

/** For each workload that was run at several rates. */
export function rateFigures({ summary, cells }: Subject): Figure[] {
  const slo = sloOf(sloSchema.safeParse(summary.scenario.slo).data);
  const alike = groupBy(
    cells.filter(isGuardrail),
    (cell) => `${cell.workload}, concurrency cap ${setting(cell.concurrency)}`,
  );
  return [...alike].flatMap(([where, own]) =>
    sweepFigures({
      where,
      loads: own.map((cell) => ({
        ...cell,
        cell: cell.id,
        hollow: !isSound(cell),
        effectiveTpr: cell.accuracy.effectiveTpr,
      })),
      unit: own[0]?.mostSteps ? 'tasks' : 'calls',
      slo,
      hollow: HOLLOW,
    }),
  );
}
