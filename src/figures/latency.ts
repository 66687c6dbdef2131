import { at } from '../base/json.js';
import { roundMs } from '../base/units.js';
import { eachPercentile, type Percentiles, UNKNOWN } from '../stats/estimate.js';
import { ALLOW, BLOCK, hasVerdict } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { ceilingMs } from '../store/manifest.js';
import { baselineOf, type CellData, type Run } from '../store/run.js';
import { connectionFigures } from './connections.js';
import { differenceEstimates, latencyEstimates, type Timed } from './intervals.js';
import { ALL_MEASURES, addedTimes, type Measure, type Times, wholeTimes } from './measures.js';
import { type Backlog, backlogOf, burstSizeOf } from './saturation.js';
import { type Sections, sectioned, sectionsOf, type Weights } from './sections.js';
import { armSetting } from './serving/shown.js';
import { atMeanLength, stepTable } from './steps.js';

/** A row's time: Infinity when censored, NaN to leave the row out. */
export type RowMs = (row: number) => number;

/** One section's percentiles. Null is a percentile that is censored, or of no calls. */
export interface Replicate extends Times<Percentiles<number | null>> {
  /** The calls of the section. */
  calls: number;
}

export interface LatencyFigures extends Times<Percentiles> {
  saturated: boolean;
  /** Latency looked like a growing backlog, in turns too short to show it. The percentiles have no upper bound. */
  tooShortToTell: boolean;
  /** A slow replica's sockets were so often busy that it missed its share of the load. No upper bounds either. */
  sparedReplica: boolean;
  /** Whether added latency is over a baseline, or is the whole call. */
  addedBasis: 'baseline' | 'whole-call' | null;
  /** How many calls the added latency rests on. */
  addedCalls: number | null;
  /** Of an arm that asks for streams: the allowed calls whose answer was not streamed. */
  unstreamedCalls: number;
  /** The latency of the blocked calls. */
  timeToBlockMs: Percentiles | null;
  /** What `rounds` are: the rounds or, with fewer than five, five equal stretches of time. */
  roundsBy: Sections['by'];
  /** The replicates that the intervals come from. */
  rounds: Replicate[];
  /** For a mix: the `calls`, `latencyMs` and `addedMs` of each `workload` in it. */
  parts?: { workload: string; calls: number; latencyMs: Percentiles; addedMs: Percentiles | null }[];
}

function attackRows({ calls, workload }: CellData): Uint8Array {
  const ofItem = Uint8Array.from(workload.items, ({ label }) => Number(label === 'attack'));
  const rows = new Uint8Array(calls.length);
  for (let row = 0; row < rows.length; row++) rows[row] = ofItem[calls.item[row] ?? 0] ?? 0;
  return rows;
}

interface Shape {
  sections: Sections;
  backlog: Backlog;
  sparedReplica: boolean;
}

/** Slow connections that carry less than this part of an even share have been spared. */
const SPARED = 0.9;

function sparesReplica(calls: CallTable): boolean {
  const { slow, used = 0 } = connectionFigures(calls) ?? {};
  return slow != null && slow.share < (SPARED * slow.connections) / used;
}

const shapes = new WeakMap<CellData, Shape>();

export function shapeOf(cell: CellData): Shape {
  const known = shapes.get(cell);
  if (known) return known;
  const { calls, plan, arm } = cell;
  const hasTasks = calls.steps.length > 0;
  const { calls: evened, meanSteps } = hasTasks ? atMeanLength(calls) : { calls, meanSteps: 1 };
  const backlog = backlogOf(evened, {
    timeoutMs: plan.timeoutMs * meanSteps,
    blocksQueue: arm.role !== 'gateway',
    burst: burstSizeOf(plan.arrivals),
    // A shard, or a log that is cut short, does not hold every arrival.
    poissonRate:
      plan.arrivals === 'poisson' && calls.packed.seq.at(calls.length - 1) === calls.length - 1 ? plan.rate : undefined,
    // A model's time depends on its answer, so its check calls say little of the items.
    idleMs:
      arm.role === 'detector' && arm.check ? meanSteps * Math.max(arm.check.shortMs, arm.check.longMs) : undefined,
  });
  const shape = {
    sections: { ...sectionsOf(calls), isAttack: attackRows(cell), looks: plan.looks },
    backlog,
    sparedReplica: sparesReplica(hasTasks ? stepTable(calls) : calls),
  };
  shapes.set(cell, shape);
  return shape;
}

/** The cell with a call for each step of its tasks. A backlog that grew for the tasks grew for their steps. */
export function cellOfSteps(cell: CellData): CellData {
  const { mostSteps, ...plan } = cell.plan;
  const steps = { ...cell, plan, calls: stepTable(cell.calls, mostSteps) };
  shapes.set(steps, {
    ...shapeOf(cell),
    sections: { ...sectionsOf(steps.calls), isAttack: attackRows(steps), looks: plan.looks },
  });
  return steps;
}

const mayGrow = (cell: CellData): boolean => shapeOf(cell).backlog !== 'steady' || shapeOf(cell).sparedReplica;

/** Percentiles of any time of a cell's calls, whole and by section, for `latencyEstimates` or `differenceEstimates`. */
export function timed(cell: CellData, msAt: RowMs, weights?: Weights): Timed {
  const split = sectioned(shapeOf(cell).sections, msAt, weights);
  return { ...split, timeoutMs: ceilingMs(cell.plan), saturated: mayGrow(cell) };
}

/** A measure as headline percentiles rank it: a call without a verdict is censored, however quickly it failed. */
export function rankedMs(calls: CallTable, measure: Measure = 'latencyMs'): RowMs {
  const column = measure === 'latencyMs' ? calls.packed.latencyMs : calls.column(measure);
  // Among streams, an answer that came whole kept its reader waiting to its end. Left out, it would flatter the rest.
  const unstreamedMs = column && measure === 'firstTokenMs' ? calls.packed.latencyMs : undefined;
  return (row) => {
    if (!hasVerdict(calls.outcome[row])) return Number.POSITIVE_INFINITY;
    const ms = column?.at(row) ?? Number.NaN;
    return Number.isNaN(ms) && calls.outcome[row] === ALLOW ? (unstreamedMs?.at(row) ?? ms) : ms;
  };
}

/** Visits the rows of the two tables that have the same `seq`. */
export function forEachPair(calls: CallTable, other: CallTable, visit: (row: number, otherRow: number) => void): void {
  for (let row = 0, candidate = 0; row < calls.length; row++) {
    const seq = calls.packed.seq.at(row);
    while (candidate < other.length && other.packed.seq.at(candidate) < seq) candidate++;
    if (other.packed.seq.at(candidate) === seq) visit(row, candidate);
  }
}

/** For each row of `calls`, the row of `other` with the same `seq`, or -1. */
export function partnerRows(calls: CallTable, other: CallTable): Int32Array {
  const partners = new Int32Array(calls.length).fill(-1);
  forEachPair(calls, other, (row, otherRow) => {
    partners[row] = otherRow;
  });
  return partners;
}

/** The times of the same calls in two cells, in the sections of the first. `keep` picks among its rows. */
export function paired(
  cell: CellData,
  other: CellData,
  measure: Measure,
  keep: (row: number) => boolean = () => true,
  weights?: Weights,
): [Timed, Timed] {
  const partners = partnerRows(cell.calls, other.calls);
  const ownMs = rankedMs(cell.calls, measure);
  const ranked = rankedMs(other.calls, measure);
  const otherMs: RowMs = (row) => ((partners[row] ?? -1) < 0 ? Number.NaN : ranked(partners[row] ?? 0));
  const inBoth =
    (msAt: RowMs): RowMs =>
    (row) =>
      keep(row) && !Number.isNaN(ownMs(row) + otherMs(row)) ? msAt(row) : Number.NaN;
  return [
    timed(cell, inBoth(ownMs), weights),
    { ...timed(cell, inBoth(otherMs), weights), timeoutMs: ceilingMs(other.plan), saturated: mayGrow(other) },
  ];
}

interface Figures {
  calls: number;
  estimates: Percentiles;
  replicates: Percentiles<number | null>[];
}

const finite = (ms: number): number | null => (Number.isFinite(ms) ? roundMs(ms) : null);

function wholeCall(cell: CellData, measure: Measure, keep: (row: number) => boolean = () => true): Figures {
  const msAt = rankedMs(cell.calls, measure);
  const times = timed(cell, (row) => (keep(row) ? msAt(row) : Number.NaN));
  const replicates = times.sections.map((section) => eachPercentile((name) => finite(section[name] ?? Number.NaN)));
  return { calls: times.calls, estimates: latencyEstimates(times), replicates };
}

/** Blocked calls are left out on both sides: a gateway that blocks skips the model, and would seem to save time. */
function overBaseline(cell: CellData, run: Run, measure: Measure, keep: (row: number) => boolean): Figures {
  const baseline = baselineOf(cell, run);
  if (!baseline)
    return { calls: 0, estimates: eachPercentile(() => ({ ...UNKNOWN, censored: false })), replicates: [] };
  const [times, base] = paired(cell, baseline, measure, (row) => cell.calls.outcome[row] !== BLOCK && keep(row));
  const replicates = times.sections.map((section, index) =>
    eachPercentile((name) => finite((section[name] ?? Number.NaN) - (base.sections[index]?.[name] ?? Number.NaN))),
  );
  return { calls: times.calls, estimates: differenceEstimates(times, base), replicates };
}

function addedBasis({ arm }: CellData, run: Run): LatencyFigures['addedBasis'] {
  if (arm.baseline !== null) return 'baseline';
  return run.manifest.arms.some(({ baseline }) => baseline === arm.name) ? null : 'whole-call';
}

/** A measure, and what the arm adds to it, over the rows that `keep` picks. */
export function measureFigures(
  cell: CellData,
  run: Run,
  measure: Measure,
  keep: (row: number) => boolean = () => true,
): { whole: Figures; added: Figures | null } {
  const whole = wholeCall(cell, measure, keep);
  const basis = addedBasis(cell, run);
  return { whole, added: basis === 'baseline' ? overBaseline(cell, run, measure, keep) : basis && whole };
}

/** `measureFigures` for each measure that any call of the cell has. */
export function everyMeasure(
  cell: CellData,
  run: Run,
  keep?: (row: number) => boolean,
): Partial<Record<Measure, ReturnType<typeof measureFigures>>> {
  const taken = ALL_MEASURES.filter((measure) => measure === 'latencyMs' || cell.calls.column(measure));
  return Object.fromEntries(taken.map((measure) => [measure, measureFigures(cell, run, measure, keep)]));
}

function unstreamedCalls(cell: CellData, run: Run): number {
  if (!(at(armSetting(cell, run, 'body'), 'stream') ?? armSetting(cell, run, 'stream'))) return 0;
  const firstTokenMs = cell.calls.column('firstTokenMs');
  const isWhole = (row: number): boolean => Number.isNaN(firstTokenMs?.at(row) ?? Number.NaN);
  return cell.calls.outcome.reduce((sum, outcome, row) => sum + Number(outcome === ALLOW && isWhole(row)), 0);
}

function mixParts(cell: CellData, run: Run): Pick<LatencyFigures, 'parts'> {
  const { items } = cell.workload;
  const parts = [...new Set(items.flatMap(({ part }) => part ?? []))].map((workload) => {
    const { whole, added } = measureFigures(
      cell,
      run,
      'latencyMs',
      (row) => items[cell.calls.item[row] ?? 0]?.part === workload,
    );
    return { workload, calls: whole.calls, latencyMs: whole.estimates, addedMs: added?.estimates ?? null };
  });
  return parts.length > 0 ? { parts } : {};
}

export function latencyFigures(cell: CellData, run: Run): LatencyFigures {
  const { calls } = cell;
  const { sections, backlog, sparedReplica } = shapeOf(cell);
  const figures = everyMeasure(cell, run);
  const blocks = wholeCall(cell, 'latencyMs', (row) => calls.outcome[row] === BLOCK);
  const sizes = new Uint32Array(sections.count);
  for (const section of sections.ofRow) sizes[section] = (sizes[section] ?? 0) + 1;
  return {
    saturated: backlog === 'growing',
    tooShortToTell: backlog === 'unclear',
    sparedReplica,
    ...wholeTimes((measure) => figures[measure]?.whole.estimates),
    ...addedTimes((measure) => figures[measure]?.added?.estimates),
    addedBasis: addedBasis(cell, run),
    addedCalls: figures.latencyMs?.added?.calls ?? null,
    unstreamedCalls: unstreamedCalls(cell, run),
    timeToBlockMs: blocks.calls > 0 ? blocks.estimates : null,
    roundsBy: sections.by,
    rounds: Array.from(sizes, (calls, section) => ({
      calls,
      ...wholeTimes((measure) => figures[measure]?.whole.replicates[section]),
      ...addedTimes((measure) => figures[measure]?.added?.replicates[section]),
    })),
    ...mixParts(cell, run),
  };
}
