import { count, duration, figure, NONE, percent, setting } from '../../base/format.js';
import { MEASURES, STREAM_MEASURES } from '../../figures/measures.js';
import { estimate, value } from '../../render/estimate-text.js';
import { markdownTable, markdownWarnings } from '../../render/markdown-table.js';
import type { Table } from '../../render/table.js';
import { terminalTable, terminalWarnings } from '../../render/terminal-table.js';
import { PERCENTILE_NAMES, type Percentiles } from '../../stats/estimate.js';
import type { Comparison } from './compare.js';
import type { Pair } from './pair.js';
import type { Contrast } from './streams.js';
import { workRows } from './work.js';

type Known = number | null | undefined;

const signed =
  (format: (amount: Known) => string) =>
  (amount: Known): string =>
    `${(amount ?? 0) > 0 ? '+' : ''}${format(amount)}`;
const points = (share: Known): string => percent(share).replace('%', '');

export const settingText = (entry: unknown): string =>
  entry === null ? NONE : typeof entry === 'string' ? entry : JSON.stringify(entry);

function accuracyNotes({ accuracy, errorRateDifference, shares = [] }: Pair): string[] {
  const rates = Object.entries({
    TPR: accuracy?.tprDifference,
    FPR: accuracy?.fprDifference,
    errors: errorRateDifference,
    ...Object.fromEntries(shares.map(({ label, difference }) => [label, difference])),
  })
    .filter(([, difference]) => difference?.value != null)
    .map(([name, difference]) => `${name} ${estimate(difference, points)}`);
  const notes = [`In points, b − a: ${rates.join(', ')}.`];
  if (accuracy?.paired === false) notes.push('Verdict agreement needs both call logs.');
  else if (accuracy?.agreement != null) {
    const { agreement, items, kappa, mcnemarP } = accuracy;
    const p = mcnemarP !== null && mcnemarP < 0.001 ? '<0.001' : figure(mcnemarP);
    notes.push(
      `Verdicts agree on ${percent(agreement)} of ${count(items)} items; kappa ${figure(kappa)}, McNemar p ${p}.`,
    );
  }
  return notes;
}

function contrastRows(prefix: string, { a, b, differenceMs, ratio }: Contrast): string[][] {
  return PERCENTILE_NAMES.map((name) => [
    prefix + name,
    value(a[name]),
    value(b[name]),
    estimate(differenceMs[name], signed(figure)),
    estimate(ratio[name]),
  ]);
}

function pairTable(pair: Pair): Table {
  const { a, b, workload, rate, fault, latencyMs, differenceMs, ratio, apartMs } = pair;
  const further = (label: string, differences: Percentiles | null): string[][] =>
    differences ? PERCENTILE_NAMES.map((name) => [`${label} ${name}`, '', '', estimate(differences[name]), '']) : [];
  const streamed = STREAM_MEASURES.flatMap((measure) => {
    const contrast = pair.stream[measure];
    return contrast ? contrastRows(`${MEASURES[measure].label} `, contrast) : [];
  });
  const open = PERCENTILE_NAMES.filter((name) => differenceMs[name].low === null || differenceMs[name].high === null);
  return {
    title: `${workload} at ${pair.pace ?? `${setting(rate)}/s`}${fault ? ` under ${fault}` : ''}: ${pair.sentence}`,
    columns: [streamed.length > 0 ? 'ms' : 'whole call, ms', `a: ${a}`, `b: ${b}`, 'b − a (95%)', 'b ÷ a (95%)'],
    rows: [
      ...contrastRows(streamed.length > 0 ? 'whole answer ' : '', {
        ...latencyMs,
        differenceMs,
        generatorErrorMs: pair.generatorErrorMs,
        ratio,
      }),
      ...streamed,
      ...further(streamed.length > 0 ? 'whole answer, added' : 'added', pair.addedDifferenceMs),
      ...workRows(pair.serving).map((row) => [...row, '', '']),
    ],
    notes: [
      ...(pair.basis === 'unblocked-calls' ? ['Times are of the calls that neither side blocked.'] : []),
      ...(open.length > 0
        ? [`No full interval for ${open.join(', ')}: too few calls, failed calls or a backlog.`]
        : []),
      ...accuracyNotes(pair),
      ...(apartMs === null ? [] : [`The runs began ${duration(apartMs)} apart.`]),
    ],
  };
}

/** One table for each two arms, since most settings are the same in all their cells. */
function settingTables(pairs: readonly Pair[]): Table[] {
  const tables = new Map<string, Table>();
  for (const { a, b, settings } of pairs.filter((pair) => pair.settings.length > 0)) {
    const key = JSON.stringify([a, b]);
    const table = tables.get(key) ?? { title: 'Settings that differ', columns: ['setting', a, b], rows: [] };
    const rows = settings.map((entry) => [entry.setting, settingText(entry.a), settingText(entry.b)]);
    table.rows = [...new Map([...table.rows, ...rows].map((row) => [JSON.stringify(row), row])).values()];
    tables.set(key, table);
  }
  return [...tables.values()];
}

export function comparisonTables({ pairs, refused }: Comparison): Table[] {
  const rows = refused.map(({ a, b, cell, reason }) => [cell, a, b, reason]);
  return [
    ...pairs.map(pairTable),
    ...settingTables(pairs),
    ...(rows.length > 0 ? [{ title: 'Not compared', columns: ['cell', 'of', 'with', 'because'], rows }] : []),
  ];
}

export function terminalComparison(comparison: Comparison): string {
  const sections = [...comparisonTables(comparison).map(terminalTable), terminalWarnings(comparison.warnings)];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

export function markdownComparison(comparison: Comparison): string {
  const tables = comparisonTables(comparison).map((table) => markdownTable(table));
  return `${['# Comparison', ...tables, markdownWarnings(comparison.warnings)].filter(Boolean).join('\n\n')}\n`;
}
