import * as Plot from '@observablehq/plot';
import { plural } from '../../base/format.js';
import { listed, sentences } from '../../base/words.js';
import { type Axis, estimateAxis, shareAxis, WHISKERS } from '../../render/html/charts/axes.js';
import { plainLook } from '../../render/html/charts/look.js';
import { trendPanel } from '../../render/html/charts/trend.js';
import type { Figure } from '../../render/html/figure.js';
import { html } from '../../render/html/markup.js';
import { htmlPage } from '../../render/html/page.js';
import { htmlTable } from '../../render/html/table.js';
import { utcTime } from '../../render/html/wording.js';
import type { Trend, TrendSeries } from './series.js';
import { seriesByCell, shownSeries, trendSentences, trendSheet } from './tables.js';

const TABLE_BYTES = 60_000;
/** The page opens with the latest findings, and has some before them in smaller type. */
const CLAIMS = 2;
const EARLIER = 6;

function earlierWords(earlier: readonly string[]): string {
  const more = earlier.length - EARLIER;
  return sentences('Also:', ...earlier.slice(-EARLIER), more > 0 && `trend.md has ${plural(more, 'earlier finding')}.`);
}

function seriesFigure(where: string, series: TrendSeries): Figure {
  const { metric, unit, points, changes } = series;
  const look = plainLook(metric);
  const steps = points.map(({ at, estimate, valid }) => ({ look, x: Date.parse(at), estimate, hollow: !valid }));
  const [first = 0, last = 0] = [steps[0]?.x, steps.at(-1)?.x];
  const marginMs = Math.max(1000, (last - first) / 40);
  const x: Axis = { type: 'utc', domain: [first - marginMs, last + marginMs], ticks: 5, label: null };
  const highest = Math.max(...points.map(({ estimate }) => estimate.high ?? estimate.value ?? 0));
  const y =
    unit === 'ms'
      ? estimateAxis(
          `added ${metric}, ms`,
          points.map(({ estimate }) => estimate),
        )
      : shareAxis(metric, Math.min(1, 1.1 * highest) || 1);
  return {
    title: metric,
    where,
    note: sentences(
      WHISKERS,
      changes.length > 0 && 'An upright line marks the first run at a new level.',
      steps.some(({ hollow }) => hollow) && 'A hollow mark is not valid.',
    ),
    cells: points.map(({ run }) => run),
    draw: () => [
      trendPanel(
        steps,
        x,
        y,
        Plot.ruleX(
          changes.map(({ at }) => Date.parse(at)),
          { stroke: 'var(--bad)' },
        ),
      ),
    ],
  };
}

export function trendPage(trend: Trend): string {
  const { runs, warnings } = trend;
  const { tables } = trendSheet(trend);
  const said = trendSentences(trend);
  return htmlPage({
    name: `Trend of ${listed([...new Set(runs.map(({ name }) => name))])}`,
    byline: `railgauge trend · ${utcTime(runs[0]?.at ?? '')} to ${utcTime(runs.at(-1)?.at ?? '')}`,
    headline: {
      claims: said.slice(-CLAIMS),
      details: said.length > CLAIMS ? [earlierWords(said.slice(0, -CLAIMS))] : [],
    },
    standing: { words: `${plural(runs.length, 'run')}.`, sound: warnings.length === 0 },
    lead: [],
    warnings,
    sections: [...seriesByCell(trend.series)].map(([title, own], index) => ({
      title,
      figures: [shownSeries(own).map((series) => seriesFigure(title, series))],
      tables: tables.slice(index, index + 1),
    })),
    method: [
      html`<p>A change is reported when the runs after it differ from those before by more than the drift between runs explains.</p>`,
      htmlTable(
        {
          title: 'Runs',
          columns: ['run', 'started', 'id'],
          rows: runs.map(({ run, at, id }) => [run, utcTime(at), id]),
        },
        { bytes: TABLE_BYTES },
      ),
    ],
    link: (run) => run,
  });
}
