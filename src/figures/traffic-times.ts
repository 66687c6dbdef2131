// Blocks and allows often take different times. A corpus is about half attacks and traffic has few, so the corpus's
// percentiles can describe calls that hardly any user makes.

import { setting } from '../base/format.js';
import { roundMs } from '../base/units.js';
import { eachPercentile, PERCENTILE_NAMES, type PercentileEstimate, type Percentiles } from '../stats/estimate.js';
import { ALLOW, BLOCK } from '../store/call-record.js';
import { baselineOf, type CellData, type Run } from '../store/run.js';
import { trafficOf } from './accuracy/traffic.js';
import type { DeliveryFigures } from './delivery.js';
import { differenceEstimates, latencyEstimates, MIN_CALLS, type Timed } from './intervals.js';
import { type LatencyFigures, paired, partnerRows, rankedMs, shapeOf, timed } from './latency.js';
import { ADDED_KEYS, type AddedTimes, addedTimes, MEASURES, type Measure, STREAM_MEASURES } from './measures.js';
import type { Weights } from './sections.js';
import type { Series } from './stored/contrast.js';

type Replicate = Percentiles<number | null> | null;

/** Added latency as production would meet it. A latency limit is held to the higher of this and the cell's own. */
export interface TrafficTimes extends AddedTimes<Percentiles> {
  /** The stated share of attacks, to which the calls are weighted. Without one, null: these are the allowed calls. */
  attackShare: number | null;
  /** Without a stated share: how many blocks of benign calls count too, since they took longer than the baseline. */
  falseBlocks?: number;
  /** How many calls they are worth. */
  calls: number;
  /** Added latency of those calls. */
  addedMs: Percentiles;
  /**
   * The replicates that the intervals come from.
   * @type list of [Replicate](#replicate), added times only
   */
  rounds: AddedTimes<Replicate>[];
}

/** The corpus's own bound also speaks for these calls, so each counts this much towards the least that a bound needs. */
const CALL_WORTH = 1.5;
export const MIN_TRAFFIC_CALLS = eachPercentile((name) => MIN_CALLS[name] / CALL_WORTH);
/** An upper bound that is higher by less than this share may be so only because it rests on fewer calls. */
const MARGIN = 0.1;

export interface Population {
  attackShare: number | null;
  falseBlocks?: number;
  keep(row: number): boolean;
  weights?: Weights;
}

/** Added latency leaves blocks out, so that skipping the model saves no time. These kept a real user waiting longer. */
function slowFalseBlocks(cell: CellData, run: Run): Set<number> {
  const baseline = baselineOf(cell, run);
  const rows = new Set<number>();
  if (!baseline) return rows;
  const { outcome, packed } = cell.calls;
  const { isAttack } = shapeOf(cell).sections;
  partnerRows(cell.calls, baseline.calls).forEach((partner, row) => {
    const isSlower = partner >= 0 && packed.latencyMs.at(row) > baseline.calls.packed.latencyMs.at(partner);
    if (outcome[row] === BLOCK && !isAttack?.[row] && isSlower) rows.add(row);
  });
  return rows;
}

/** Null where it would be the calls that added latency is taken over anyway. */
export function populationOf(cell: CellData, run: Run): Population | null {
  const { outcome, length } = cell.calls;
  const { isAttack } = shapeOf(cell).sections;
  const attacks = isAttack?.reduce((sum, one) => sum + one, 0) ?? 0;
  const attackShare = trafficOf(run.manifest.scenario)?.attackShare;
  const hasBaseline = cell.arm.baseline !== null;
  const slowBlocks = slowFalseBlocks(cell, run);
  const counts = (row: number): boolean => outcome[row] !== BLOCK || slowBlocks.has(row);
  if (attackShare !== undefined && attacks > 0 && attacks < length) {
    const weights = [(1 - attackShare) / (length - attacks), attackShare / attacks] as const;
    return { attackShare, weights, keep: (row) => !hasBaseline || counts(row) };
  }
  if (slowBlocks.size > 0) return { attackShare: null, falseBlocks: slowBlocks.size, keep: counts };
  // A workload of attacks alone asks about attacks.
  if (hasBaseline || attacks === length || !outcome.includes(BLOCK) || !outcome.includes(ALLOW)) return null;
  // A call that failed counts where it should have been allowed.
  return { attackShare: null, keep: (row) => outcome[row] === ALLOW || (outcome[row] !== BLOCK && !isAttack?.[row]) };
}

function addedIn(
  cell: CellData,
  run: Run,
  measure: Measure,
  { keep, weights }: Population,
): { calls: number; estimates: Percentiles; replicates: Replicate[] } {
  const baseline = baselineOf(cell, run);
  const msAt = rankedMs(cell.calls, measure);
  const [times, base] = baseline
    ? paired(cell, baseline, measure, keep, weights)
    : [timed(cell, (row) => (keep(row) ? msAt(row) : Number.NaN), weights)];
  const backed = (some: Timed): Timed => ({ ...some, calls: Math.min(cell.calls.length, some.calls * CALL_WORTH) });
  const replicates = times.sections.map((section, index) =>
    eachPercentile((name) => {
      const ms = (section[name] ?? Number.NaN) - (base ? (base.sections[index]?.[name] ?? Number.NaN) : 0);
      return Number.isFinite(ms) ? roundMs(ms) : null;
    }),
  );
  const estimates = base ? differenceEstimates(backed(times), backed(base)) : latencyEstimates(backed(times));
  return { calls: times.calls, estimates, replicates };
}

export function trafficTimes(cell: CellData, run: Run, figures: LatencyFigures): TrafficTimes | null {
  const population = figures.addedCalls ? populationOf(cell, run) : null;
  if (!population) return null;
  const added = addedIn(cell, run, 'latencyMs', population);
  const taken = new Map<Measure, typeof added>([['latencyMs', added]]);
  for (const measure of STREAM_MEASURES) {
    if (figures[MEASURES[measure].added]) taken.set(measure, addedIn(cell, run, measure, population));
  }
  return {
    attackShare: population.attackShare,
    ...(population.falseBlocks && { falseBlocks: population.falseBlocks }),
    calls: added.calls,
    ...addedTimes((measure) => taken.get(measure)?.estimates),
    addedMs: added.estimates,
    rounds: added.replicates.map((_, at) => addedTimes((measure) => taken.get(measure)?.replicates[at])),
  };
}

/** One measure of them, by its key in a cell. Null for one that they do not hold. */
export function trafficSeries(times: TrafficTimes | null | undefined, key: string): Series | null {
  const added = ADDED_KEYS.find((candidate) => candidate === key);
  if (!times || !added) return null;
  const estimates = times[added];
  return estimates && { estimates, rounds: times.rounds.map((round) => round[added]) };
}

/** Which calls these are, in words that follow a figure. */
export const populationText = ({
  attackShare,
  falseBlocks,
}: Pick<TrafficTimes, 'attackShare' | 'falseBlocks'>): string =>
  attackShare === null
    ? `of allowed calls${falseBlocks ? ' and slow false blocks' : ''}`
    : `at ${setting(100 * attackShare)}% attacks`;

/** Medians differ when one is this many times the other, and this much more, with this many calls behind each. */
const DIFFERENT = { factor: 1.5, ms: 2, calls: 20 };

export function takesTwoTimes({ outcomes, outcomeMs }: Pick<DeliveryFigures, 'outcomes' | 'outcomeMs'>): boolean {
  const medians = [outcomeMs.allow?.p50 ?? 0, outcomeMs.block?.p50 ?? 0];
  const [quick, slow] = [Math.min(...medians), Math.max(...medians)];
  const enough = Math.min(outcomes.allow, outcomes.block) >= DIFFERENT.calls;
  return enough && slow > Math.max(DIFFERENT.factor * quick, quick + DIFFERENT.ms);
}

const NO_BOUND = Number.POSITIVE_INFINITY;

/** Traffic's times where they tell a reader something: it was stated, or a limit is held to them. */
export function shownTraffic(
  cell: DeliveryFigures & LatencyFigures & { trafficTimes: TrafficTimes | null },
): TrafficTimes | null {
  const { trafficTimes: times, addedMs } = cell;
  if (!times || !addedMs) return null;
  const held = slowerOf(addedMs, times.addedMs);
  const differs = PERCENTILE_NAMES.some((name) => (held[name].value ?? 0) > (addedMs[name].high ?? NO_BOUND));
  return times.attackShare !== null || differs || takesTwoTimes(cell) ? times : null;
}

/**
 * Percentiles that hold for the corpus and for traffic alike. Each is the corpus's own, the same object, unless
 * traffic's is higher by more than its smaller sample explains.
 */
function slowerOf(corpus: Percentiles, traffic: Percentiles): Percentiles {
  const isSlower = (traffic.p50.low ?? -NO_BOUND) > (corpus.p50.high ?? NO_BOUND);
  return eachPercentile((name): PercentileEstimate => {
    const [own, other] = [corpus[name], traffic[name]];
    if (own.value === null || other.value === null || own.censored) return own;
    const ownHigh = own.high ?? NO_BOUND;
    // Calls that are too few for a bound, and not shown to be slower, are covered by the corpus's.
    const high = other.high ?? (isSlower || other.censored ? NO_BOUND : other.value);
    const matters =
      other.value > ownHigh || (other.low ?? -NO_BOUND) > own.value || high > ownHigh + MARGIN * Math.abs(ownHigh);
    if (!matters) return own;
    const highest = Math.max(ownHigh, high);
    return {
      value: Math.max(own.value, other.value),
      low: own.low === null || other.low === null ? (own.low ?? other.low) : Math.max(own.low, other.low),
      high: highest === NO_BOUND ? null : highest,
      censored: false,
    };
  });
}

/** What limits on a measure are held to: its percentiles in the corpus, and in traffic where those are higher. */
export function heldPercentiles(corpus: Percentiles, times: TrafficTimes | null | undefined, key: string): Percentiles {
  const traffic = trafficSeries(times, key);
  return traffic ? slowerOf(corpus, traffic.estimates) : corpus;
}
