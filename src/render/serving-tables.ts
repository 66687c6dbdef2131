import { count, figure, NONE, percent, plural, setting, significant } from '../base/format.js';
import type { CacheFigures } from '../figures/serving/cache.js';
import type { Times } from '../figures/serving/columns.js';
import type { Serving, ServingFigures } from '../figures/serving/figures.js';
import type { Level } from '../figures/serving/scraped.js';
import { PERCENTILE_NAMES } from '../stats/estimate.js';
import { value } from './estimate-text.js';
import type { Table } from './table.js';

interface Cell extends ServingFigures {
  id: string;
  arm: string;
}

const percentiles = (times: Times | null): string[] => PERCENTILE_NAMES.map((name) => value(times?.[name]));

/** A row for each cell that has anything to show. */
function rowsOf(cells: readonly Cell[], row: (serving: Serving) => string[] | null | false): string[][] {
  return cells.flatMap(({ id, serving }) => {
    const shown = row(serving);
    return shown ? [[id, ...shown]] : [];
  });
}

function stagesTable(all: readonly Cell[]): Table {
  // A detector's one stage follows from what it was shown.
  const cells = all.filter(
    ({ serving: { stages, refusedAnyway } }) =>
      refusedAnyway || stages.length > 1 || stages.some(({ stage, ms }) => ms || stage === 'model'),
  );
  return {
    title: 'Which stage did the work',
    columns: ['cell', 'stage', 'blocks', ...PERCENTILE_NAMES.map((name) => `${name}, ms`), 'tokens'],
    rows: cells.flatMap(({ id, serving }) =>
      serving.stages.map(({ stage, blocks, ms, tokens }, index) => [
        index === 0 ? id : '',
        stage ?? 'not stated',
        count(blocks),
        ...percentiles(ms),
        count(tokens),
      ]),
    ),
    detail: !cells.some(({ serving }) => serving.refusedAnyway || serving.stages.some(({ ms }) => ms)),
    notes: cells.flatMap(({ id, serving: { refusedAnyway: anyway } }) =>
      anyway?.blocks
        ? [`${id}: the baseline also refused ${count(anyway.refused)} of the rails' ${plural(anyway.blocks, 'block')}.`]
        : [],
    ),
  };
}

function streamsTable(cells: readonly Cell[]): Table {
  return {
    title: 'Verdicts in streams',
    columns: [
      'cell',
      'calls',
      ...PERCENTILE_NAMES.map((name) => `${name}, ms`),
      'stopped by an\noutput rail',
      'characters sent\nfirst, p50 / max',
    ],
    rows: rowsOf(
      cells,
      ({ verdictMs, leakedChars }) =>
        (verdictMs || leakedChars) && [
          count((verdictMs ?? leakedChars)?.calls),
          ...percentiles(verdictMs),
          count(leakedChars?.calls),
          leakedChars ? `${count(leakedChars.p50)} / ${count(leakedChars.max)}` : NONE,
        ],
    ),
    notes: ['From when a call was due until its verdict was whole. A gateway states one only when it blocks.'],
    detail: !cells.some(({ serving }) => serving.leakedChars),
  };
}

function timeTable(cells: readonly Cell[]): Table {
  return {
    title: 'Where the time goes, mean ms',
    columns: [
      'cell',
      'whole call',
      'before\nsending',
      'server\nqueue',
      'inference',
      'the rest',
      'in the\nserver',
      'from',
    ],
    rows: rowsOf(
      cells,
      ({ time }) =>
        time && [
          ...[time.totalMs, time.clientMs, time.queueMs, time.inferenceMs, time.restMs, time.serverMs].map(figure),
          time.source,
        ],
    ),
    notes: [`A part that the server does not report (${NONE}) is within the rest.`],
  };
}

function sentText({ setting, sent }: CacheFigures): string {
  if (sent === 'off') return 'reuse off';
  if (sent === 'none') return setting === 'replay' ? 'replayed' : 'none';
  return setting === 'cold' ? 'new for each call' : 'new for each pass';
}

const CACHE_NOTES = {
  off: 'Reuse off: the server takes no cache_salt, so it was told to reuse nothing. Its template is read anew on each call too.',
  none: 'None: the arm, or the one that it is compared with, has no way to bypass a prefix cache. A cache would flatter it.',
};

const COST_NOTE =
  'The cost is at the rate that was tested: an hourly price is spread over those calls, however many more the server ' +
  'could take. `railgauge capacity --plan-for RATE` gives the cost at capacity.';

function tokensTable(all: readonly Cell[]): Table {
  const hasFigures = ({ serving: { promptTokens, windows, costPer1000Calls, cache } }: Cell): boolean =>
    (promptTokens ?? windows ?? costPer1000Calls ?? cache.cachedShare) !== null;
  const cells = all.filter((cell) => cell.serving.cache.sent !== 'none' || hasFigures(cell));
  // Only a model that generates has a prefix cache to speak of.
  const used = (sent: CacheFigures['sent']): boolean =>
    cells.some(
      ({ serving: { cache, completionTokens } }) =>
        cache.sent === sent && cache.setting !== 'replay' && completionTokens !== null,
    );
  return {
    title: 'Tokens, cache and cost',
    columns: [
      'cell',
      'requests\na call',
      'tokens\nin',
      'tokens\nout',
      'cached',
      'cache\ncontrol',
      '1,000 calls cost\nat this rate',
    ],
    rows: rowsOf(cells, ({ windows, promptTokens, completionTokens, cache, costPer1000Calls: cost }) => [
      windows === null ? '1' : figure(windows),
      count(promptTokens),
      count(completionTokens),
      percent(cache.cachedShare),
      sentText(cache),
      cost === null ? NONE : setting(significant(cost, 3)),
    ]),
    notes: [
      ...(['off', 'none'] as const).filter(used).map((sent) => CACHE_NOTES[sent]),
      ...(cells.some(({ serving }) => serving.costPer1000Calls !== null) ? [COST_NOTE] : []),
    ],
    detail: !cells.some(hasFigures),
  };
}

function metricsTable(cells: readonly Cell[]): Table {
  const level = (gauge: Level | null, format = figure): string =>
    gauge ? `${format(gauge.mean)} / ${format === figure ? count(gauge.max) : format(gauge.max)}` : NONE;
  return {
    title: "The server's own metrics",
    columns: ['cell', 'running\nmean / max', 'waiting\nmean / max', 'KV cache in use\nmean / max', 'preemptions'],
    rows: rowsOf(
      cells,
      ({ metrics }) =>
        metrics && [
          level(metrics.running),
          level(metrics.waiting),
          level(metrics.kvUse, percent),
          count(metrics.preemptions),
        ],
    ),
    notes: cells.some(({ serving }) => serving.metrics?.gaugesWithheld)
      ? [
          `Gauges that missed most of the calls in flight are left out (${NONE}). The server sets them between steps of its model, and a short answer ends within one or two.`,
        ]
      : [],
  };
}

function serversTable(cells: readonly Cell[]): Table {
  const byArm = new Map(cells.map(({ arm, serving }) => [arm, serving.server]));
  return {
    title: 'Servers',
    columns: ['arm', 'server', 'version', 'model', 'model version', 'context, tokens'],
    rows: [...byArm]
      .filter(([, server]) => server.name ?? server.model)
      .map(([arm, { name, version, model, modelVersion, contextTokens }]) => [
        arm,
        ...[name, version, model, modelVersion].map((fact) => fact ?? NONE),
        count(contextTokens),
      ]),
    detail: true,
  };
}

export function servingTables({ cells }: { cells: readonly Cell[] }): Table[] {
  return [stagesTable, streamsTable, timeTable, tokensTable, metricsTable, serversTable]
    .map((layOut) => layOut(cells))
    .filter(({ rows }) => rows.length > 0);
}
