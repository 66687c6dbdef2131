import { figure } from '../../base/format.js';
import { STREAM_MEASURES, type StreamMeasure } from '../../figures/measures.js';
import { differences, ratios, type Series } from '../../figures/stored/contrast.js';
import { PERCENTILE_NAMES, type PercentileName, type Percentiles } from '../../stats/estimate.js';
import { directionOf } from './lateness.js';
import type { Qualifier } from './sentence.js';

/** One time on both sides. */
export interface Contrast {
  /** Side a. */
  a: Percentiles;
  /** Side b. */
  b: Percentiles;
  /** b minus a. */
  differenceMs: Percentiles;
  /** How much of `differenceMs` is railgauge's own lateness. */
  generatorErrorMs: Percentiles<number>;
  /** b over a. */
  ratio: Percentiles;
}

/** By measure, for those that both sides have. */
export type StreamContrasts = Partial<Record<StreamMeasure, Contrast>>;

export function streamContrasts(
  sidesOf: (measure: StreamMeasure) => (Series | null)[],
  errorsOf: (measure: StreamMeasure) => Percentiles<number>,
): StreamContrasts {
  return Object.fromEntries(
    STREAM_MEASURES.flatMap((measure) => {
      const [a, b] = sidesOf(measure);
      if (!a || !b) return [];
      const difference = { differenceMs: differences(a, b), generatorErrorMs: errorsOf(measure) };
      return [[measure, { a: a.estimates, b: b.estimates, ...difference, ratio: ratios(a, b) }]];
    }),
  );
}

/** The time between tokens is left to the table: as a mean, it only repeats what these two and the whole answer say. */
const WORSE: Partial<Record<StreamMeasure, string>> = {
  firstTokenMs: 'is slower to the first token',
  longestGapMs: 'pauses longer in its answers',
};

/** Where a side is shown to take longer: the lowest percentile that has at least half of the widest difference. */
function worstPercentile(contrast: Contrast, side: Qualifier['side']): PercentileName | undefined {
  const shown = PERCENTILE_NAMES.filter((name) => directionOf(contrast, name) === (side === 'b' ? 'slower' : 'faster'));
  const sizeOf = (name: PercentileName): number => Math.abs(contrast.differenceMs[name].value ?? 0);
  return shown.find((name) => 2 * sizeOf(name) >= Math.max(...shown.map(sizeOf)));
}

export const slowerToStart = ({ firstTokenMs }: StreamContrasts): Qualifier['side'][] =>
  (['a', 'b'] as const).filter((side) => firstTokenMs && worstPercentile(firstTokenMs, side));

/** What the reader of a stream feels, which the time to the whole answer can hide. */
export function streamQualifiers(contrasts: StreamContrasts): Qualifier[] {
  return STREAM_MEASURES.flatMap((measure) =>
    (['b', 'a'] as const).flatMap((side) => {
      const [contrast, words] = [contrasts[measure], WORSE[measure]];
      const name = contrast && words && worstPercentile(contrast, side);
      if (!contrast || !name) return [];
      const [own, other] = [contrast[side][name], contrast[side === 'b' ? 'a' : 'b'][name]];
      const times = `${own.censored ? '≥' : ''}${figure(own.value)} ms against ${figure(other.value)} at ${name}`;
      return { side, words: `${words} (${times})` };
    }),
  );
}
