import { callRate, count, duration, figure, NONE, type NumberFormat, percent, plural } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import type { Warning } from '../../base/warnings.js';
import { listed, sentences, shellLine } from '../../base/words.js';
import { ALL_MEASURES, MEASURES, type Measure } from '../../figures/measures.js';
import { estimate, interval, value } from '../../render/estimate-text.js';
import { estimateAxis, WHISKERS } from '../../render/html/charts/axes.js';
import { dotKey, lookOf } from '../../render/html/charts/look.js';
import { estimatesIn, type IntervalRow, intervalRows, MAX_ROWS } from '../../render/html/charts/rows.js';
import type { Figure } from '../../render/html/figure.js';
import { html } from '../../render/html/markup.js';
import { type Headline, htmlPage } from '../../render/html/page.js';
import { htmlTable } from '../../render/html/table.js';
import { utcTime } from '../../render/html/wording.js';
import type { Table } from '../../render/table.js';
import { type Estimate, PERCENTILE_NAMES } from '../../stats/estimate.js';
import { mapEstimate } from '../../stats/proportion.js';
import type { Comparison } from './compare.js';
import type { Pair } from './pair.js';
import { comparisonTables } from './tables.js';
import { workRows } from './work.js';

const LEAD_BYTES = 200_000;
const TIMES = PERCENTILE_NAMES.map((name, index) => ({ name, look: lookOf(index, name) }));
const RATES = [
  { name: 'tprDifference', look: lookOf(0, 'attacks blocked (TPR)') },
  { name: 'fprDifference', look: lookOf(1, 'benign items blocked (FPR)') },
] as const;

const capOf = ({ a, b }: Pair['concurrency']): string => (a === b ? count(a) : `${count(a)} and ${count(b)}`);
const placeOf = ({ workload, rate, pace, concurrency, fault }: Pair): string =>
  `${workload} at ${pace ?? callRate(rate)}, concurrency cap ${capOf(concurrency)}${fault && fault !== 'none' ? ` under ${fault}` : ''}`;
const nameOf = ({ a, b }: Pair): string => `${b} minus ${a}`;
const points = (share: number | null | undefined): string => percent(share).replace('%', '');
/** The widest difference that is shown at the median, in ms, to the whole answer or within a stream. */
function gap({ findings, differenceMs, stream }: Pair): number {
  const medians = [differenceMs, stream.firstTokenMs?.differenceMs, stream.longestGapMs?.differenceMs].flatMap(
    (differences) => differences?.p50 ?? [],
  );
  const shown = medians.filter(({ low, high }) => findings !== null && ((low ?? 0) > 0 || (high ?? 0) < 0));
  return Math.max(0, ...shown.map(({ value }) => Math.abs(value ?? 0)));
}
const isApart = (pair: Pair): boolean => gap(pair) > 0;

/** One unit throughout, so that two times and their difference can be checked at a glance. */
const inMs: NumberFormat = (ms) => (Math.abs(ms ?? 0) < 999.5 ? duration(ms) : `${figure(ms)} ms`);

/** A difference with one open end is shown by its other end, so that end is given. */
function gapText(gapMs: Estimate): string {
  const { low, high } = gapMs;
  const oneEnd = high === null ? `${figure(low)} or more` : `${figure(high)} or less`;
  const range =
    low === null && high === null ? 'no interval' : low === null || high === null ? oneEnd : interval(gapMs);
  return gapMs.value === null ? 'not known' : `${value(gapMs)} ms (${range})`;
}

/** How large each difference in speed that the pair's sentence claims is. */
function sizesOf(pair: Pair): string[] {
  const { findings, latencyMs, differenceMs } = pair;
  const sizes = PERCENTILE_NAMES.filter((name) => findings && findings[name] !== 'no difference shown').map(
    (name) =>
      `${name} is ${value(latencyMs.b[name], inMs)} against ${value(latencyMs.a[name], inMs)}, a difference of ${gapText(differenceMs[name])}`,
  );
  return sizes.length > 0 ? [`For ${pair.b} against ${pair.a} on ${pair.workload}, ${sizes.join('; ')}.`] : [];
}

/** What the second side gives up, if it is shown to. */
function lossesOf({ accuracy, errorRateDifference, shares = [] }: Pair): string[] {
  return [
    ...shares.map(({ label, difference }) => (difference.low ?? 0) > 0 && `more ${label}`),
    (accuracy?.tprDifference.high ?? 0) < 0 && 'catches less',
    (accuracy?.fprDifference.low ?? 0) > 0 && 'more false alarms',
    (errorRateDifference.low ?? 0) > 0 && 'more errors',
  ].filter((words) => words !== false);
}

/** Speed is never named without its price. */
function verdictOf(pair: Pair): string {
  if (!pair.findings) return 'NOT VALID';
  return [pair.findings.p50.replace(' shown', '\nshown'), ...lossesOf(pair)].join('\n');
}

/** The comparison's own warnings, and then those of its runs. */
function allWarnings({ runs, warnings }: Comparison): Warning[] {
  const isNew = (own: Warning): boolean => !warnings.some(({ message }) => message === own.message);
  const ofRuns = runs.flatMap(({ path, warnings: own }) =>
    own.filter(isNew).map((one) => (runs.length > 1 && one.cell ? { ...one, cell: `${one.cell} in ${path}` } : one)),
  );
  return [...warnings, ...ofRuns];
}

function headlineOf(pairs: readonly Pair[]): Headline {
  const valid = pairs.filter((pair) => pair.valid);
  const apart = valid.filter(isApart).sort((a, b) => gap(b) - gap(a));
  const pair = apart[0] ?? valid[0];
  // A quick median says little of an arm that leaves more calls without a verdict.
  const failing = valid.filter(({ errorRateDifference: { low, high } }) => (low ?? 0) > 0 || (high ?? 0) < 0);
  const worse = failing.map(({ a, b, errorRateDifference: { value } }) =>
    (value ?? 0) > 0 ? `${b} than ${a}` : `${a} than ${b}`,
  );
  const errors = worse.length > 0 ? [`More calls got no verdict from ${listed([...new Set(worse)])}.`] : [];
  if (!pair)
    return { claims: ['Nothing can be concluded: no pair has two valid, complete measurements.'], unusable: true };
  const { tprDifference: tpr, fprDifference: fpr } = pair.accuracy ?? {};
  const differences = [
    // Where the median differs, its size is already given.
    ...(pair.findings && pair.findings.p50 !== 'no difference shown'
      ? []
      : [`${gapText(pair.differenceMs.p50)} for the whole answer at the median`]),
    ...(tpr?.value == null ? [] : [`${estimate(tpr, points)} points of TPR`]),
    ...(fpr?.value == null ? [] : [`${estimate(fpr, points)} points of FPR`]),
  ];
  const context = sentences(
    differences.length > 0 && `On ${pair.workload} the difference, ${nameOf(pair)}, is ${listed(differences)}.`,
    valid.length > 1 && 'Each interval is 95% on its own; among many, expect one in twenty to miss.',
  );
  if (valid.length === 1)
    return { claims: [`On ${placeOf(pair)}: ${sentences(pair.sentence, ...sizesOf(pair))}`, ...errors], context };
  const tally = `${apart.length === 0 ? 'None' : count(apart.length)} of ${plural(valid.length, 'pair')} ${apart.length === 1 ? 'is' : 'are'} shown to differ at the median.`;
  // A loss leads, in whichever pair it is.
  const losses = valid.filter(({ qualifiers }) => qualifiers.length > 0);
  const recallGap = ({ accuracy }: Pair): number => Math.abs(accuracy?.tprDifference.value ?? 0);
  const [loss] = losses.toSorted((a, b) => recallGap(b) - recallGap(a));
  const others = losses.length > 1 && `Accuracy or failures differ in ${plural(losses.length - 1, 'more pair')}.`;
  const leads = loss ? [sentences(`On ${placeOf(loss)}: ${loss.sentence}`, others)] : [];
  const widest = apart.length > 0 && pair !== loss ? [`The widest gap is on ${placeOf(pair)}: ${pair.sentence}`] : [];
  const details = [...(loss ? [loss] : []), ...(widest.length > 0 ? [pair] : [])].flatMap(sizesOf);
  return { claims: [...leads, tally, ...widest, ...errors], details, ...(apart.length > 0 && { context }) };
}

function overviewTable(pairs: readonly Pair[]): Table {
  const places = new Set(pairs.map(placeOf));
  const flagged = pairs.flatMap((pair, row) =>
    pair.findings?.p50 === 'faster' && lossesOf(pair).length > 0 ? row : [],
  );
  return {
    title: `Differences${places.size === 1 ? ` on ${[...places][0]}` : ''}`,
    columns: ['pair', 'p50 ms', 'p95 ms', 'p99 ms', 'TPR, points', 'FPR, points', 'errors, points', 'at the median'],
    rows: pairs.map((pair) => [
      `${pair.b}\nminus ${pair.a}${places.size > 1 ? `\n${placeOf(pair)}` : ''}`,
      ...PERCENTILE_NAMES.map((name) => estimate(pair.differenceMs[name], figure, '\n')),
      ...RATES.map(({ name }) => estimate(pair.accuracy?.[name], points, '\n')),
      estimate(pair.errorRateDifference, points, '\n'),
      verdictOf(pair),
    ]),
    flagged,
    notes: [
      sentences(
        'Times are to the whole answer. Under each difference is its 95% interval; ∞ and ? are no bound. One that holds zero, or is missing, shows no difference.',
        flagged.length > 0 && '▲ marks an arm that is faster at a price.',
      ),
    ],
  };
}

/** Beside the differences, since less work or less waiting can be their cause. */
function workTable(pairs: readonly Pair[]): Table {
  const rows = pairs
    .map((pair) => ({ pair, figures: workRows(pair.serving) }))
    .filter(({ figures }) => figures.length > 0);
  const names = [...new Set(rows.flatMap(({ figures }) => figures.map(([name]) => name)))];
  const sides = rows.flatMap(({ pair, figures }) =>
    [pair.a, pair.b].map((arm, side) => [
      `${arm}\n${placeOf(pair)}`,
      ...names.map((name) => figures.find(([own]) => own === name)?.[side + 1] ?? NONE),
    ]),
  );
  return {
    title: 'What each server did for a call; times in ms',
    columns: ['arm', ...names.map((name) => name.replace('· ', ''))],
    // An arm that is in several pairs is listed once.
    rows: [...new Map(sides.map((row) => [row.join(), row])).values()],
    notes: pairs
      .filter(({ qualifiers }) => pairs.length > 1 && qualifiers.some(({ explainsSpeed }) => explainsSpeed))
      .slice(0, MAX_ROWS)
      .map((pair) => `On ${placeOf(pair)}: ${pair.sentence}`),
  };
}

function figuresOf(where: string, all: readonly Pair[]): Figure[] {
  const pairs = all.slice(0, MAX_ROWS + 1);
  const chart = (title: string, axis: string, rows: IntervalRow[]): Figure[] => {
    const estimates = estimatesIn(rows);
    if (estimates.every(({ value }) => value === null)) return [];
    return [
      {
        title,
        where: pairs.length < all.length ? `${where}; the first ${pairs.length} pairs` : where,
        note: `${WHISKERS} One that crosses zero shows no difference.`,
        cells: pairs.flatMap(({ cells }) => cells),
        keys: rows[0]?.points.map(({ look }) => dotKey(look)),
        draw: () => [intervalRows(rows, estimateAxis(axis, estimates, false))],
      },
    ];
  };
  const times = (measure: Measure): IntervalRow[] =>
    pairs.flatMap((pair) => {
      const differences = (measure === 'latencyMs' ? pair : pair.stream[measure])?.differenceMs;
      if (!differences) return [];
      return { label: nameOf(pair), points: TIMES.map(({ name, look }) => ({ look, estimate: differences[name] })) };
    });
  const rates = pairs.flatMap(({ accuracy, ...pair }) => {
    const shown =
      accuracy &&
      RATES.map(({ name, look }) => ({ look, estimate: mapEstimate(accuracy[name], (share) => 100 * share) }));
    return shown ? [{ label: nameOf({ ...pair, accuracy }), points: shown }] : [];
  });
  return [
    ...ALL_MEASURES.flatMap((measure) => chart(`Difference in ${MEASURES[measure].name}`, 'ms', times(measure))),
    ...chart('Difference in verdicts', 'percentage points', rates),
  ];
}

/** report.html for `compare`. */
export function comparisonPage(comparison: Comparison): string {
  const { runs, pairs } = comparison;
  const valid = pairs.filter((pair) => pair.valid);
  const tables = comparisonTables(comparison);
  const runsTable: Table = {
    title: 'The runs',
    columns: ['folder', 'name', 'started', 'id'],
    rows: runs.map(({ path, name, startedAt, id }) => [path, name, utcTime(startedAt), id]),
    notes: [
      'Each difference is a percentile of one side minus that of the other, with an interval from the differences ' +
        "between their rounds. Each run's own report has its hashes, versions and command. To compare all their arms again: " +
        shellLine(['railgauge', 'compare', ...runs.map(({ path }) => path)]),
    ],
  };
  return htmlPage({
    name: `Comparison of ${listed([...new Set(runs.map(({ name }) => name))])}`,
    byline: `railgauge compare · ${plural(runs.length, 'run')}`,
    headline: headlineOf(pairs),
    standing: {
      words:
        valid.length === pairs.length
          ? 'Every measurement is valid and complete.'
          : `Not valid or not complete: ${count(pairs.length - valid.length)} of ${plural(pairs.length, 'pair')}.`,
      sound: valid.length === pairs.length,
    },
    lead: html`${[overviewTable(pairs), workTable(pairs)].filter(({ rows }) => rows.length > 0).map((table) => htmlTable(table, { bytes: LEAD_BYTES, cards: true }))}`,
    warnings: allWarnings(comparison),
    sections: [
      {
        title: 'Differences',
        figures: [[...groupBy(valid, placeOf)].flatMap((place) => figuresOf(...place))],
        tables: [],
      },
      { title: 'Pair by pair', figures: [], tables: tables.map((table) => ({ ...table, detail: pairs.length > 3 })) },
    ],
    method: htmlTable(runsTable, { bytes: LEAD_BYTES }),
    link: (cell) => cell,
  });
}
