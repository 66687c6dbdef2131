import { count, duration, figure, NONE, type NumberFormat, percent, plural, setting } from '../../base/format.js';
import { listed } from '../../base/words.js';
import { value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { type Answer, asOneSentence, type Brief, withoutUniform } from '../../render/terminal-brief.js';
import { withLegend } from '../../render/terminal-marks.js';
import { type Estimate, PERCENTILE_NAMES } from '../../stats/estimate.js';
import type { Comparison } from './compare.js';
import { directionOf } from './lateness.js';
import type { Pair } from './pair.js';

const points: NumberFormat = (share) => percent(share).replace('%', '');
const isShown = (gap: Estimate | undefined): boolean => (gap?.low ?? 0) > 0 || (gap?.high ?? 0) < 0;

function gapText(gap: Estimate | undefined, format: NumberFormat, shown = isShown(gap)): string {
  if (gap?.value == null) return NONE;
  const text = `${gap.value > 0 ? '+' : ''}${format(gap.value)}`;
  if (!shown) return `(${text})`;
  return gap.low === null || gap.high === null ? `${text}*` : text;
}

const loadOf = ({ pace, rate }: Pair): string => pace ?? `${setting(rate)}/s`;
const placeOf = (pair: Pair): string =>
  `${pair.workload} at ${loadOf(pair)}${pair.fault && pair.fault !== 'none' ? ` under ${pair.fault}` : ''}`;

function rowOf(pair: Pair): string[] {
  const { a, b, workload, fault, valid, findings, differenceMs, accuracy, stream } = pair;
  const { firstTokenMs } = stream;
  const figures = [
    ...PERCENTILE_NAMES.map((name) =>
      findings ? gapText(differenceMs[name], figure, findings[name] !== 'no difference shown') : NONE,
    ),
    findings && firstTokenMs
      ? gapText(firstTokenMs.differenceMs.p50, figure, directionOf(firstTokenMs, 'p50') !== 'no difference shown')
      : NONE,
    ...[accuracy?.tprDifference, accuracy?.fprDifference, pair.errorRateDifference].map((gap) => gapText(gap, points)),
  ];
  const place = [b, a, workload, loadOf(pair), fault ?? ''];
  return [...place, ...figures.map((text) => (valid ? text : NONE)), valid ? '' : 'NOT VALID'];
}

function tableOf({ pairs, refused }: Comparison): Table {
  const rows = pairs.map(rowOf);
  const [first] = pairs;
  const isOneMeeting = first && pairs.every(({ a, b }) => a === first.a && b === first.b);
  const settings = [...new Set(pairs.flatMap((pair) => pair.settings.map((one) => one.setting)))];
  const agreements = pairs.flatMap(({ valid, accuracy }) => (valid ? (accuracy?.agreement ?? []) : []));
  const unused = [
    ...(isOneMeeting ? ['arm', 'minus'] : []),
    ...(pairs.some(({ stream }) => stream.firstTokenMs) ? [] : ['first\ntoken']),
    ...(pairs.some(({ errorRateDifference }) => errorRateDifference.value) ? [] : ['errors']),
    ...(pairs.every(({ valid }) => valid) ? [''] : []),
  ];
  const table = {
    title: `${isOneMeeting ? `${first.b} minus ${first.a}` : 'Differences'}: times in ms, rates in points`,
    columns: [
      'arm',
      'minus',
      'workload',
      'load',
      'fault',
      ...PERCENTILE_NAMES,
      'first\ntoken',
      'TPR',
      'FPR',
      'errors',
      '',
    ],
    rows,
    flagged: pairs.flatMap(({ valid }, at) => (valid ? [] : at)),
    notes: [
      'A figure in brackets is not shown to be a difference. --verbose adds intervals.',
      ...(rows.flat().some((cell) => /\d\*$/.test(cell)) ? ['* is bounded on one side only.'] : []),
      ...(agreements.length > 0
        ? [
            `Verdicts agree on ${new Set(agreements).size > 1 ? 'at least ' : ''}${percent(Math.min(...agreements))} of items.`,
          ]
        : []),
      ...(settings.length > 0 ? [`Settings that differ: ${listed(settings)}.`] : []),
      ...(refused[0]
        ? [`${plural(refused.length, 'cell')} had no match, such as ${refused[0].cell}: ${refused[0].reason}.`]
        : []),
    ],
  };
  return withLegend(withoutUniform(table, ['fault', ...unused]));
}

/** A loss in accuracy leads, in whichever pair it is, and otherwise the widest gap in time. */
function answerOf(pairs: readonly Pair[]): Answer {
  const valid = pairs.filter((pair) => pair.valid);
  const isQuicker = ({ findings }: Pair): boolean =>
    Object.values(findings ?? {}).some((finding) => finding !== 'no difference shown');
  const sizesOf = ({ qualifiers, accuracy, differenceMs }: Pair): number[] => [
    Number(qualifiers.length > 0),
    qualifiers.length > 0 ? Math.abs(accuracy?.tprDifference.value ?? 0) : 0,
    Math.abs(differenceMs.p50.value ?? 0),
  ];
  const differing = valid
    .filter((pair) => pair.qualifiers.length > 0 || isQuicker(pair))
    .sort(
      (a, b) =>
        sizesOf(b)
          .map((size, at) => size - (sizesOf(a)[at] ?? 0))
          .find(Boolean) ?? 0,
    );
  const told = differing[0] ?? pairs.find(({ findings }) => !findings) ?? pairs[0];
  const tone = valid.length < pairs.length ? 'inconclusive' : undefined;
  if (!told) return { text: 'There was nothing to compare.' };
  const [a, b] = [told.latencyMs.a, told.latencyMs.b].map(({ p50 }) => value(p50, duration));
  const medians = told.valid && told.findings ? ` (medians: ${told.b} ${b}, ${told.a} ${a}).` : '.';
  const sentence = asOneSentence(told.sentence).replace(/\.$/, () => medians);
  if (pairs.length === 1 || valid.length === 0) return { text: sentence, tone };
  const invalid = valid.length < pairs.length ? ` (${count(pairs.length - valid.length)} not valid)` : '';
  const all = `${plural(pairs.length, 'pair')}${invalid}`;
  if (differing.length === 0) return { text: `None of ${all} is shown to differ.`, tone };
  const tally = `${count(differing.length)} of ${all} ${differing.length === 1 ? 'differs' : 'differ'}`;
  return { text: `${tally}: on ${placeOf(told)}, ${sentence}`, tone };
}

export function comparisonBrief(comparison: Comparison): Brief {
  return { tables: [tableOf(comparison)], warnings: comparison.warnings, answer: answerOf(comparison.pairs) };
}
