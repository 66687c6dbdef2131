import { count, NONE, percent, plural } from '../../base/format.js';
import { value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { asOneSentence, type Brief, withoutUniform } from '../../render/terminal-brief.js';
import { markedTime, withLegend } from '../../render/terminal-marks.js';
import type { Trend, TrendSeries } from './series.js';
import { seriesByCell, trendFindings, trendSentences, USUAL_METRICS } from './tables.js';

const MOST_FINDINGS = 4;
const HEADS: Record<string, string> = { errorRate: 'errors', tpr: 'TPR', fpr: 'FPR' };

function tableOf({ runs, series }: Trend): Table {
  const newest = runs.at(-1)?.run;
  const pointOf = (one: TrendSeries | undefined): TrendSeries['points'][number] | undefined =>
    one?.points.find(({ run }) => run === newest);
  const rows = [...seriesByCell(series)].map(([where, own]) => {
    const points = own.flatMap((one) => pointOf(one) ?? []);
    const state = points.length === 0 ? 'not run' : points.every(({ valid }) => valid) ? '' : 'NOT VALID';
    const figures = USUAL_METRICS.map((metric) => {
      const one = own.find((other) => other.metric === metric);
      if (state || !one) return NONE;
      const estimate = pointOf(one)?.estimate;
      const text = one.unit === 'ms' ? markedTime(estimate) : value(estimate, percent);
      return one.changes.length > 0 ? `${text}*` : text;
    });
    return [where, ...figures, state];
  });
  const table = {
    title: `The newest of ${plural(runs.length, 'run')}, ${newest}: added latency in ms, and accuracy`,
    columns: ['cell', ...USUAL_METRICS.map((metric) => HEADS[metric] ?? metric), ''],
    rows,
    notes: [`${rows.flat().some((cell) => cell.endsWith('*')) ? '* has changed. ' : ''}--verbose shows every run.`],
  };
  return withLegend(withoutUniform(table, rows.some((row) => row.at(-1)) ? [] : ['']));
}

/** The answer is the latest change for the worse, or else the latest finding. */
export function trendBrief(trend: Trend): Brief {
  const all = trendFindings(trend);
  const latestAt = (all.findLast(({ worse }) => worse) ?? all.at(-1))?.at;
  const told = all.find(({ at }) => at === latestAt);
  const others = all.filter((finding) => finding !== told);
  const kept = [...others.toReversed()].sort((a, b) => Number(b.worse) - Number(a.worse)).slice(0, MOST_FINDINGS);
  const rest = others.length - kept.length;
  const worse = all.filter((finding) => finding.worse).length;
  const tally = `${plural(all.length, 'finding')}, ${worse > 0 ? count(worse) : 'none'} for the worse`;
  return {
    tables: [tableOf(trend)],
    findings: others.filter((finding) => kept.includes(finding)).map(({ words }) => ({ text: words })),
    warnings: trend.warnings,
    hint: rest > 0 ? `--verbose shows ${plural(rest, 'more finding')}.` : undefined,
    answer: {
      verdict: all.length > 1 ? tally : undefined,
      text: asOneSentence(told?.words ?? trendSentences(trend)[0] ?? ''),
      tone: worse > 0 ? 'fail' : undefined,
    },
  };
}
