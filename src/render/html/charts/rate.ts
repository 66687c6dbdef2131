import * as Plot from '@observablehq/plot';
import { duration, percent, setting } from '../../../base/format.js';
import { groupBy } from '../../../base/lists.js';
import type { Capacity } from '../../../features/capacity/figures.js';
import { percentileOf } from '../../../figures/metrics.js';
import { LATENCY_METRICS, type LatencyMetric, type Slo, sloOf, sloSchema } from '../../../scenario/metrics.js';
import type { Estimate, Percentiles } from '../../../stats/estimate.js';
import type { Figure } from '../figure.js';
import { isGuardrail, isSound, type Subject } from '../subject.js';
import { type Axis, amountAxis, estimateAxis, exactly, shareAxis, WHISKERS } from './axes.js';
import { HALO, type Look, level, lookOf } from './look.js';
import { estimatesOf, HOLLOW, type Step, trendKeys, trendPanel } from './trend.js';

/** One arm at one rate. */
interface Load {
  cell: string;
  look: Look;
  rate: number;
  hollow: boolean;
  addedMs: Percentiles | null;
  addedFirstTokenMs: Percentiles | null;
  effectiveTpr: Estimate;
}

interface Sweep {
  where: string;
  loads: Load[];
  slo: Slo;
  /** What a hollow mark means. */
  hollow: string;
  capacity?: { rate: number; label: string };
}

function capacityMark({ capacity }: Sweep, x: Axis): Plot.Markish {
  if (!capacity) return [];
  const onLeft = capacity.rate > (x.type === 'log' ? Math.sqrt(x.domain[0] * x.domain[1]) : x.domain[1] / 2);
  const place = { frameAnchor: 'top', dy: -13, textAnchor: onLeft ? 'end' : 'start' } as const;
  return [
    Plot.ruleX([capacity.rate], { strokeWidth: 1.2, insetTop: -2 }),
    Plot.text([capacity.rate], { x: Plot.identity, text: () => capacity.label, ...place, ...HALO }),
  ];
}

function sweepFigures(sweep: Sweep): Figure[] {
  const { where, loads, slo } = sweep;
  if (new Set(loads.map(({ rate }) => rate)).size < 2) return [];
  const x = amountAxis(
    'calls a second',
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
        keys: sweep.capacity ? [] : trendKeys(steps),
        // The capacity's label stands between the axis's and the frame.
        draw: () => [
          { ...trendPanel(steps, x, axis, [under, capacityMark(sweep, x)]), marginTop: sweep.capacity ? 40 : 26 },
        ],
      },
    ];
  };
  const latency = (metric: LatencyMetric): Figure[] => {
    const [name, limit, toFirstToken] = [percentileOf(metric), slo[metric], metric.startsWith('firstToken')];
    return figure(
      `Added ${toFirstToken ? 'time to first token' : 'latency'} against rate, ${name}`,
      (load) => (toFirstToken ? load.addedFirstTokenMs : load.addedMs)?.[name],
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

function searchSweep(
  { arm, workload, concurrency, curve, slo, rate, outcome, confirmed }: Capacity,
  { summary }: Subject,
): Sweep {
  const look = lookOf(
    summary.arms.findIndex(({ name }) => name === arm),
    arm,
  );
  // A longer run at a rate stands for the short step before it.
  const counted = curve
    .filter(({ repeated, missed }) => !repeated && !missed.includes('generator'))
    .sort((a, b) => Number(a.step === 'confirm') - Number(b.step === 'confirm'));
  const label = `${outcome === 'found' ? 'capacity' : 'passed'} ${setting(rate ?? 0)}/s${confirmed ? '' : ', not confirmed'}`;
  return {
    where: `${arm} on ${workload}, concurrency cap ${setting(concurrency)}`,
    loads: [
      ...new Map(counted.map((point) => [point.rate, { ...point, look, hollow: point.result === 'fail' }])).values(),
    ],
    slo,
    hollow: 'A hollow mark is a step that missed the SLO or fell behind.',
    capacity: rate === null ? undefined : { rate, label },
  };
}

function plannedSweeps({ summary, cells }: Subject): Sweep[] {
  const slo = sloOf(sloSchema.safeParse(summary.scenario.slo).data);
  const alike = groupBy(
    cells.filter((cell) => isGuardrail(cell) && /^(none$|overload)/.test(cell.fault ?? 'none')),
    (cell) => `${cell.workload}, concurrency cap ${setting(cell.concurrency)}`,
  );
  return [...alike].map(([where, own]) => ({
    where,
    loads: own.map((cell) => ({
      ...cell,
      cell: cell.id,
      hollow: !isSound(cell),
      effectiveTpr: cell.accuracy.effectiveTpr,
    })),
    slo,
    hollow: HOLLOW,
  }));
}

export function rateFigures(subject: Subject): Figure[] {
  const sweeps = subject.summary.capacity?.map((capacity) => searchSweep(capacity, subject)) ?? plannedSweeps(subject);
  return sweeps.flatMap(sweepFigures);
}
