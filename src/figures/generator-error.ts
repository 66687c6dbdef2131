import { roundMs } from '../base/units.js';
import { type Estimate, eachPercentile, type PercentileName, type Percentiles } from '../stats/estimate.js';
import { mapEstimate } from '../stats/proportion.js';
import { withWorkspace } from '../stats/workspace.js';
import { BLOCK } from '../store/call-record.js';
import type { CallTable } from '../store/call-table.js';
import { baselineOf, type CellData, type Run } from '../store/run.js';
import { forEachPair, type LatencyFigures, type RowMs, rankedMs } from './latency.js';
import { type AddedKey, MEASURES, type Measure } from './measures.js';
import { percentilesOf } from './sections.js';

type Errors = Percentiles<number | null>;

export const OTHER_ERRING_TIMES = [
  'addedMs',
  'firstTokenMs',
  'addedFirstTokenMs',
  'longestGapMs',
  'addedLongestGapMs',
] as const;

/** Each percentile, minus the same with every call's own lags taken out. Null where it is censored, or of no calls. */
export interface GeneratorError {
  /**
   * How much of each percentile of `latencyMs` is railgauge's own: the percentile, minus the same with every call's
   * send lag and read lag taken out.
   */
  generatorErrorMs: Errors;
  /**
   * The same for other times. Null where the cell has no such time. Over a baseline it is negative when the baseline
   * was timed later.
   */
  generatorErrorIn: Record<(typeof OTHER_ERRING_TIMES)[number], Errors | null>;
}

/** A cell's field whose percentiles hold some of the generator's lateness. */
export type ErringTime = 'latencyMs' | (typeof OTHER_ERRING_TIMES)[number];

/** Null also in a run that was stored before the error was. */
export function generatorErrorOf(
  cell: { generatorErrorMs?: Errors; generatorErrorIn?: Partial<Record<Measure | AddedKey, Errors | null>> },
  time: Measure | AddedKey,
  name: PercentileName,
): number | null {
  return (time === 'latencyMs' ? cell.generatorErrorMs : cell.generatorErrorIn?.[time])?.[name] ?? null;
}

/** An error is worth telling of when it is over this share of its percentile. */
export const NOTABLE_ERROR = 1 / 20;

/** The estimate and its interval, moved to where they would have been without the error. */
export function withoutError<Figure extends Estimate>(estimate: Figure, errorMs: number | null): Figure {
  return { ...estimate, ...mapEstimate(estimate, (ms) => (errorMs ? roundMs(ms - errorMs) : ms)) };
}

/** For each time, the field of a call that says how much of it may be read lag. */
const READ_LAGS = { latencyMs: 'readLagMs', firstTokenMs: 'firstTokenLagMs', longestGapMs: 'gapLagMs' } as const;
type Erring = keyof typeof READ_LAGS;

/** A call without a verdict stays censored, whatever its lag. */
function withoutLag(calls: CallTable, measure: Erring): RowMs {
  const msAt = rankedMs(calls, measure);
  const [readLagsMs, wholeLagsMs] = [calls.column(READ_LAGS[measure]), calls.column(READ_LAGS.latencyMs)];
  // A gap does not run from when the call was due, so it holds no send lag.
  if (measure === 'longestGapMs') return (row) => Math.max(0, msAt(row) - (readLagsMs?.at(row) || 0));
  const firstTokensMs = calls.column('firstTokenMs');
  return (row) => {
    const isWholeReply = Number.isNaN(firstTokensMs?.at(row) ?? Number.NaN);
    const readLagMs = (isWholeReply ? wholeLagsMs : readLagsMs)?.at(row) || 0;
    return Math.max(0, msAt(row) - calls.packed.sendLagMs.at(row) - readLagMs);
  };
}

/** The percentiles of the times that `each` gives, NaN aside. It gives at most `most`. */
function percentilesIn(most: number, each: (take: (ms: number) => void) => void): Percentiles<number> {
  const found = withWorkspace(most, (space) => {
    let count = 0;
    each((ms) => {
      if (!Number.isNaN(ms)) space[count++] = ms;
    });
    return percentilesOf(space.subarray(0, count).sort());
  });
  return eachPercentile((name) => found[name] ?? Number.NaN);
}

function wholeWithoutLag(calls: CallTable, measure: Erring): Percentiles<number> {
  const msAt = withoutLag(calls, measure);
  return percentilesIn(calls.length, (take) => {
    for (let row = 0; row < calls.length; row++) take(msAt(row));
  });
}

/** Over the calls that added latency rests on: those that both cells have, and that the arm did not block. */
function addedWithoutLag(calls: CallTable, base: CallTable, measure: Erring): Percentiles<number> {
  const [ownMs, baseMs] = [withoutLag(calls, measure), withoutLag(base, measure)];
  const side = (isOwn: boolean): Percentiles<number> =>
    percentilesIn(calls.length, (take) =>
      forEachPair(calls, base, (row, baseRow) => {
        if (calls.outcome[row] === BLOCK || Number.isNaN(ownMs(row) + baseMs(baseRow))) return;
        take(isOwn ? ownMs(row) : baseMs(baseRow));
      }),
    );
  const [own, other] = [side(true), side(false)];
  return eachPercentile((name) => own[name] - other[name]);
}

function errorsOf(measured: Percentiles, without: Percentiles<number>): Errors {
  return eachPercentile((name) => {
    const { value, censored } = measured[name];
    // Adding 0 turns -0 into 0.
    return value === null || censored ? null : roundMs(value - without[name]) + 0;
  });
}

export function generatorError(cell: CellData, run: Run, figures: LatencyFigures): GeneratorError {
  const { calls } = cell;
  const baseline = baselineOf(cell, run);
  const whole = (measure: Erring, measured: Percentiles): Errors => errorsOf(measured, wholeWithoutLag(calls, measure));
  const added = (measure: Erring, inWhole: Errors | null): Errors | null => {
    const measured = figures[MEASURES[measure].added];
    if (!measured || figures.addedBasis === 'whole-call') return measured && inWhole;
    if (!baseline) return eachPercentile(() => null);
    return errorsOf(measured, addedWithoutLag(calls, baseline.calls, measure));
  };
  const generatorErrorMs = whole('latencyMs', figures.latencyMs);
  const firstTokenMs = figures.firstTokenMs && whole('firstTokenMs', figures.firstTokenMs);
  const longestGapMs = figures.longestGapMs && whole('longestGapMs', figures.longestGapMs);
  return {
    generatorErrorMs,
    generatorErrorIn: {
      addedMs: added('latencyMs', generatorErrorMs),
      firstTokenMs,
      addedFirstTokenMs: added('firstTokenMs', firstTokenMs),
      longestGapMs,
      addedLongestGapMs: added('longestGapMs', longestGapMs),
    },
  };
}
