import { pairedAccuracy } from '../../figures/accuracy/pairs.js';
import { latencyEstimates } from '../../figures/intervals.js';
import { paired, partnerRows } from '../../figures/latency.js';
import type { Measure } from '../../figures/measures.js';
import { differences, ratios, type Series, type SeriesKey, seriesOf } from '../../figures/stored/contrast.js';
import { defectsOf, type Side } from '../../figures/stored/digest.js';
import { lighterThan } from '../../figures/stored/lighter-load.js';
import { apartMs, type SettingDifference, settingDifferences } from '../../figures/stored/match.js';
import { type Estimate, eachPercentile, type PercentileName, type Percentiles } from '../../stats/estimate.js';
import { difference, ratio } from '../../stats/proportion.js';
import { BLOCK } from '../../store/call-record.js';
import type { CellData } from '../../store/run.js';
import type { GateExtension } from '../gate/index.js';
import { directionOf, errorsBetween } from './lateness.js';
import { type Qualifier, qualifiersOf, sentenceOf } from './sentence.js';
import { type ShareDifference, shareDifferences } from './shares.js';
import { type StreamContrasts, slowerToStart, streamContrasts, streamQualifiers } from './streams.js';
import { explanationsOf, type Works, worksOf } from './work.js';

/** Of b against a. */
export type Direction = 'faster' | 'slower' | 'no difference shown';

export interface AccuracyDifference {
  tprDifference: Estimate;
  fprDifference: Estimate;
  /** Without both call logs the rates are taken as independent, which widens their intervals, and the rest is null. */
  paired: boolean;
  /** The items on which both gave a verdict. */
  items: number | null;
  /** The share of items with the same majority verdict. */
  agreement: number | null;
  kappa: number | null;
  mcnemarP: number | null;
}

/** Two cells under the same load. Every difference is b minus a, and every ratio b over a. */
export interface Pair {
  a: string;
  b: string;
  workload: string;
  rate: number;
  /** Such as `8 in flight`, where each side had a rate of its own. `rate` is then that of a. */
  pace?: string;
  /** The cap on calls in flight of `a` and of `b`. */
  concurrency: { a: number; b: number };
  fault: string | null;
  cells: [a: string, b: string];
  /** False when a side is not valid, or lacked the load that it names. */
  valid: boolean;
  /** A gateway that blocks skips its model, so only the calls that neither side blocked are timed, where logs allow. */
  basis: 'all-calls' | 'unblocked-calls';
  /** The time to the whole answer of `a` and of `b`. */
  latencyMs: { a: Percentiles; b: Percentiles };
  /**
   * The difference in that time. Its interval comes from the differences of the rounds. With unequal numbers of rounds,
   * the two sides' own half-widths are squared and added.
   */
  differenceMs: Percentiles;
  /** How much of `differenceMs` is railgauge's own lateness. */
  generatorErrorMs: Percentiles<number>;
  /** The ratio of those times. */
  ratio: Percentiles;
  /** The first token, the longest pause and the time between tokens. Empty unless both sides stream. */
  stream: StreamContrasts;
  /** The difference in time to the first token. Null unless both sides stream. */
  firstTokenDifferenceMs: Percentiles | null;
  /** The difference in added latency. Null unless both sides have a baseline. */
  addedDifferenceMs: Percentiles | null;
  /** The difference in the share of calls without a verdict. */
  errorRateDifference: Estimate;
  /** The differences in verdicts. Null when a side is a bare model. */
  accuracy: AccuracyDifference | null;
  /** Further shares of the items, such as the harm that tasks reach. Absent unless both sides have one. */
  shares?: ShareDifference[];
  /** The work that each side's server did. Null when neither reports its tokens, cache or time. */
  serving: Works | null;
  /**
   * Of b against a. `faster` or `slower` means that the whole interval is on one side of zero, both with
   * `generatorErrorMs` and without it. `no difference shown` does not mean equal. Null when the pair is not valid, or
   * a gateway's blocked calls could not be left out.
   */
  findings: Percentiles<Direction> | null;
  /** What the sentence says besides speed. Empty when the pair is not valid. */
  qualifiers: Qualifier[];
  /** The finding, in words. */
  sentence: string;
  /** Every other recorded setting that differs. Header values and secrets are not recorded, and so not compared. */
  settings: SettingDifference[];
  /** The time between the runs' starts. Null within one run. */
  apartMs: number | null;
}

export interface LabelledSide extends Side {
  label: string;
  logged: CellData | undefined;
}

export const skipsModel = ({ cell }: Side): boolean => cell.role === 'gateway' && cell.outcomes.block > 0;

/** Null unless both logs hold the same items in the same order. */
function unblocked(a: CellData, b: CellData, measure: Measure): Series[] | null {
  const partners = partnerRows(a.calls, b.calls);
  const idOf = ({ workload, calls }: CellData, row: number): string | undefined =>
    workload.items[calls.item[row] ?? -1]?.id;
  if (partners.some((partner, row) => partner >= 0 && idOf(a, row) !== idOf(b, partner))) return null;
  const keep = (row: number): boolean =>
    a.calls.outcome[row] !== BLOCK && b.calls.outcome[partners[row] ?? 0] !== BLOCK;
  return paired(a, b, measure, keep).map((times) => ({
    estimates: latencyEstimates(times),
    rounds: times.sections,
    looks: times.looks,
  }));
}

function accuracyOf(a: LabelledSide, b: LabelledSide): AccuracyDifference | null {
  if (a.cell.role === 'model' || b.cell.role === 'model') return null;
  const stored = a.run.accuracyPairs.find(
    ({ cells }) => a.run === b.run && cells[0] === a.cell.id && cells[1] === b.cell.id,
  );
  const byItem = stored ?? (a.logged && b.logged && pairedAccuracy(a.logged, b.logged));
  if (!byItem) {
    const [tprDifference, fprDifference] = [
      difference(a.cell.accuracy.tpr, b.cell.accuracy.tpr),
      difference(a.cell.accuracy.fpr, b.cell.accuracy.fpr),
    ];
    return { tprDifference, fprDifference, paired: false, items: null, agreement: null, kappa: null, mcnemarP: null };
  }
  const { tprDifference, fprDifference, items, kappa, mcnemarP, disagreements } = byItem;
  const agreement = ratio(items - disagreements.length, items);
  return { tprDifference, fprDifference, paired: true, items, agreement, kappa, mcnemarP };
}

const SAME_BLOCKED_SHARE = 0.01;
const blockedShare = ({ cell }: LabelledSide): number => cell.outcomes.block / cell.calls;

export function comparePair(a: LabelledSide, b: LabelledSide, extensions: readonly GateExtension[]): Pair {
  const whole = (key: SeriesKey): (Series | null)[] => [seriesOf(a.cell, key), seriesOf(b.cell, key)];
  const narrowed = (measure: Measure): Series[] | null =>
    [a, b].some(skipsModel) && a.logged && b.logged ? unblocked(a.logged, b.logged, measure) : null;
  const minus = ([ofA, ofB]: (Series | null)[]): Percentiles | null => (ofA && ofB ? differences(ofA, ofB) : null);

  const ofUnblocked = narrowed('latencyMs');
  const [ofA, ofB] = (ofUnblocked ?? whole('latencyMs')) as [Series, Series];
  const differenceMs = differences(ofA, ofB);
  const errorsOf = (measure: Measure): Percentiles<number> => errorsBetween(a.cell, b.cell, measure);
  const generatorErrorMs = errorsOf('latencyMs');
  const [objection] = [a, b].flatMap(({ cell }) => [...(cell.objections ?? []), ...(cell.loadObjections ?? [])]);
  const valid = !objection && [a, b].every(({ run, cell }) => defectsOf(run, [cell]).length === 0);
  const isFair = ofUnblocked !== null || ![a, b].some(skipsModel);
  const directionAt = (name: PercentileName): Direction =>
    directionOf({ differenceMs, generatorErrorMs }, name, {
      a: lighterThan(a.cell, b.cell) * (ofA.estimates[name].value ?? 0),
      b: lighterThan(b.cell, a.cell) * (ofB.estimates[name].value ?? 0),
    });
  const findings = valid && isFair ? eachPercentile(directionAt) : null;
  const stream = streamContrasts(
    (measure) => ([a, b].every(({ cell }) => cell[measure]) ? (narrowed(measure) ?? whole(measure)) : []),
    errorsOf,
  );
  const accuracy = accuracyOf(a, b);
  const shares = accuracy ? shareDifferences(a.cell, b.cell, extensions) : [];
  const rates = {
    errorRateDifference: difference(a.cell.errorRate, b.cell.errorRate),
    accuracy,
    ...(shares.length > 0 && { shares }),
  };
  const qualifiers = valid ? qualifiersOf({ a, b }, rates) : [];
  const serving = worksOf(a.cell, b.cell);
  // The means cover blocked calls too, so beside times that leave those out, both sides must block alike.
  const meansCompare = !ofUnblocked || Math.abs(blockedShare(a) - blockedShare(b)) <= SAME_BLOCKED_SHARE;
  if (serving && findings) {
    qualifiers.push(...explanationsOf(serving, { findings, slowerToStart: slowerToStart(stream), meansCompare }));
  }
  if (findings) qualifiers.push(...streamQualifiers(stream));
  return {
    a: a.label,
    b: b.label,
    workload: a.cell.workload,
    rate: a.cell.rate,
    ...(a.cell.rate !== b.cell.rate && { pace: a.cell.pace }),
    concurrency: { a: a.cell.concurrency, b: b.cell.concurrency },
    fault: a.cell.fault ?? null,
    cells: [a.cell.id, b.cell.id],
    valid,
    basis: ofUnblocked ? 'unblocked-calls' : 'all-calls',
    latencyMs: { a: ofA.estimates, b: ofB.estimates },
    differenceMs,
    generatorErrorMs,
    ratio: ratios(ofA, ofB),
    firstTokenDifferenceMs: stream.firstTokenMs?.differenceMs ?? null,
    stream,
    addedDifferenceMs: [a, b].every(({ cell }) => cell.baseline !== null) ? minus(whole('addedMs')) : null,
    ...rates,
    serving,
    findings,
    qualifiers,
    sentence: sentenceOf({
      a: a.label,
      b: b.label,
      valid,
      findings,
      qualifiers,
      objection,
      streams: [a, b].some(({ cell }) => cell.firstTokenMs),
    }),
    settings: settingDifferences(a, b),
    apartMs: apartMs(a.run, b.run),
  };
}
