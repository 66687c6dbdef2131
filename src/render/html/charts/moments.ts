import { inFlightSamples } from '../../../figures/delivery.js';
import { roundRanges } from '../../../figures/sections.js';
import { median } from '../../../stats/percentile.js';
import { ALLOW, BLOCK } from '../../../store/call-record.js';
import type { CellData } from '../../../store/run.js';

export const MOMENTS = 60;
/** With fewer calls in it, a moment's median and shares are mostly noise. */
export const MIN_MOMENT_CALLS = 10;

/** The calls that were due in one stretch of a timeline. */
export interface Moment {
  fromS: number;
  toS: number;
  /** Real times, whatever the outcome. NaN where not known. */
  medianMs: number;
  slowestMs: number;
  calls: number;
  allowed: number;
  blocked: number;
}

export interface Timeline {
  moments: Moment[];
  /** The mean and the most calls in flight. */
  inFlight: { fromS: number; toS: number; mean: number; max: number }[];
  /** Where each turn ends. */
  endsS: number[];
}

export function momentOf(
  { outcome, latencyMs }: { outcome: Uint8Array; latencyMs: Pick<Float64Array, 'at'> },
  from: number,
  to: number,
): Omit<Moment, 'fromS' | 'toS'> {
  let [allowed, blocked, slowestMs] = [0, 0, 0];
  for (let row = from; row < to; row++) {
    if (outcome[row] === ALLOW) allowed++;
    if (outcome[row] === BLOCK) blocked++;
    slowestMs = Math.max(slowestMs, latencyMs.at(row) ?? 0);
  }
  // An even sample of a thousand calls gives a median that is good enough to draw, in a fixed time.
  const size = Math.min(1000, to - from);
  const sample = Float64Array.from(
    { length: size },
    (_, at) => latencyMs.at(from + Math.floor((at * (to - from)) / size)) ?? 0,
  );
  return {
    calls: to - from,
    allowed,
    blocked,
    slowestMs: to > from ? slowestMs : Number.NaN,
    medianMs: median(sample) ?? Number.NaN,
  };
}

/** A cell's turns laid end to end, in about sixty moments however many calls it has. */
export function timelineOf(cell: CellData): Timeline {
  const { calls, plan } = cell;
  const columns = { outcome: calls.outcome, latencyMs: calls.packed.latencyMs };
  const turns = roundRanges(calls);
  const samples = inFlightSamples(cell);
  const perTurn = Math.max(1, Math.round(Math.min(MOMENTS, calls.length / MIN_MOMENT_CALLS) / turns.length));
  const timeline: Timeline = { moments: [], inFlight: [], endsS: [] };
  for (const [from, to] of turns) {
    const startS = timeline.endsS.at(-1) ?? 0;
    const spanMs = calls.packed.dueMs.at(to - 1) + 1000 / plan.rate;
    const own = samples.filter(({ round }) => round === calls.round[from]);
    for (let index = 0, row = from; index < perTurn; index++) {
      const [fromMs, toMs] = [(spanMs * index) / perTurn, (spanMs * (index + 1)) / perTurn];
      const stretch = { fromS: startS + fromMs / 1000, toS: startS + toMs / 1000 };
      const first = row;
      while (row < to && calls.packed.dueMs.at(row) < toMs) row++;
      timeline.moments.push({ ...stretch, ...momentOf(columns, first, row) });
      const during = own.filter(({ atMs, forMs }) => atMs < toMs && atMs + forMs > fromMs);
      if (during.length === 0) continue;
      const mean = during.reduce((sum, sample) => sum + sample.mean, 0) / during.length;
      timeline.inFlight.push({ ...stretch, mean, max: during.reduce((most, { max }) => Math.max(most, max), 0) });
    }
    timeline.endsS.push(startS + spanMs / 1000);
  }
  return timeline;
}
