import { stringify } from 'yaml';
import { messageOf } from '../../base/errors.js';
import { count, duration, plural, setting } from '../../base/format.js';
import { faultFigures } from '../../features/faults/charts.js';
import type { Summary } from '../../figures/summary.js';
import type { Run } from '../../store/run.js';
import { provenanceTable } from '../provenance.js';
import { SCORECARD_LEGEND } from '../scorecard.js';
import type { Table } from '../table.js';
import { findingTables, furtherTables } from '../tables.js';
import { htmlScorecard } from './cards.js';
import { familyFigures, rocFigures } from './charts/accuracy.js';
import { lengthFigures } from './charts/length.js';
import { percentileFigures } from './charts/percentiles.js';
import { rateFigures } from './charts/rate.js';
import { generatorFigures, timeSpentFigures } from './charts/time-spent.js';
import { timelineFigures } from './charts/timeline.js';
import { tradeOffFigures } from './charts/trade-off.js';
import { disagreementTables } from './disagreements.js';
import type { Figure } from './figure.js';
import { headlineOf, standingOf } from './headline.js';
import { type Content, html, shortened, within } from './markup.js';
import { htmlPage, type Section } from './page.js';
import { type Subject, stateOf, subjectOf } from './subject.js';
import { htmlTable } from './table.js';
import { utcTime } from './wording.js';

const BYTES = { lead: 100_000, cards: 200_000, cells: 120_000, provenance: 40_000 };
const SCENARIO_CHARS = 20_000;

type Charts = (subject: Subject) => Figure[];

/** In the order of the page. A table joins the first section whose pattern finds its title, or else the last. */
const SECTIONS: { title: string; charts: Charts[]; tables?: RegExp }[] = [
  { title: 'Failure paths', charts: [faultFigures], tables: /^Time to an answer/ },
  { title: 'Rate', charts: [rateFigures], tables: /^Overload| by rate \(/ },
  { title: 'Latency', charts: [tradeOffFigures, percentileFigures], tables: /^Real time/ },
  { title: 'Context length', charts: [lengthFigures], tables: /^TPR by where/ },
  { title: 'Timelines', charts: [timelineFigures], tables: /^By second/ },
  {
    title: 'Where the time goes',
    charts: [timeSpentFigures],
    tables: /^(Where the time|Which stage|Verdicts in|Tokens|The server)/,
  },
  {
    title: 'Accuracy',
    charts: [rocFigures, familyFigures],
    tables: /^(Accuracy|Calls by|TPR at|When|Attack|Share|Conversations|Verdict)/,
  },
  { title: 'Disagreement', charts: [], tables: /^(Paired|The arms disagree)/ },
  { title: 'Generator health', charts: [generatorFigures], tables: /^Generator/ },
  { title: 'Other figures', charts: [] },
];

const FAULT_CHARTS = [faultFigures, rateFigures, timelineFigures, generatorFigures];

function figuresOf(charts: Charts, subject: Subject): Figure[] {
  try {
    return charts(subject);
  } catch (error) {
    const draw = (): never => {
      throw new Error(messageOf(error));
    };
    return [{ title: 'A chart is missing', cells: subject.cells.map(({ id }) => id), draw }];
  }
}

function sectionsOf(subject: Subject, tables: readonly Table[]): Section[] {
  // A healthy cell is there only for its faults to be held against.
  const isWanted = (charts: Charts): boolean => subject.summary.kind !== 'faults' || FAULT_CHARTS.includes(charts);
  const homeOf = ({ title }: Table): number => SECTIONS.findIndex((section) => section.tables?.test(title) ?? true);
  return SECTIONS.map(({ title, charts }, index) => ({
    title,
    figures: charts.filter(isWanted).map((kind) => figuresOf(kind, subject)),
    tables: tables.filter((table) => homeOf(table) === index),
  }));
}

function cellsTable({ cells }: Summary): Table {
  return {
    title: 'Cells',
    columns: [
      'id in summary.json and calls.jsonl',
      'calls/s',
      'arrivals',
      'cap',
      'items',
      'calls',
      'cache',
      'timeout',
      'state',
    ],
    rows: cells.map((cell) => [
      cell.id,
      setting(cell.rate),
      cell.arrivals,
      ...[cell.concurrency, cell.items, cell.calls].map(count),
      cell.cache,
      duration(cell.timeoutMs),
      stateOf(cell).slice(2, -1) || 'valid',
    ]),
  };
}

/** report.html for a `run`, `capacity` or `faults` folder. */
export function runPage(run: Run, summary: Summary): string {
  const subject = subjectOf(run, summary);
  const places = new Map(summary.cells.map(({ id }, index) => [id, index]));
  const anchorOf = (cell = ''): string => `cell-${places.get(cell)}`;

  const headline = headlineOf(summary, subject.groups);
  const found = findingTables(summary);
  const isLead = (table: Table): boolean => !table.detail && !SECTIONS.some(({ tables }) => tables?.test(table.title));
  const answers = within(BYTES.lead, found.filter(isLead), (table) => {
    // A capacity's sentences are the finding already.
    const notes = table.notes?.filter((note) => ![...headline.claims, headline.context].join().includes(note));
    return htmlTable({ ...table, notes }, { bytes: BYTES.lead / 4, cards: true });
  });
  const cards = within(BYTES.cards, subject.groups, (group) => htmlScorecard(group, subject, anchorOf));
  const legend = cards.shown.length > 0 && html`<p class="note">${SCORECARD_LEGEND}</p>`;
  const omitted = answers.omitted + cards.omitted;
  const cut = omitted > 0 && html`<p class="note">See report.md for ${plural(omitted, 'more table')}.</p>`;
  const [lead, rest]: Content[] =
    summary.kind === 'run' ? [[cards.shown[0], legend], cards.shown.slice(1)] : [answers.shown, [cards.shown, legend]];

  const further = [
    ...found.filter((table) => summary.kind === 'run' || !isLead(table)),
    ...furtherTables(summary).filter(({ title }) => !title.startsWith('Items with different')),
    ...disagreementTables(subject),
  ];
  return htmlPage({
    name: summary.name,
    byline: `railgauge ${summary.kind} · ${utcTime(summary.startedAt)}`,
    headline,
    standing: standingOf(summary),
    lead,
    warnings: summary.warnings,
    rest: [rest, cut],
    sections: sectionsOf(subject, further),
    method: [
      htmlTable({ ...provenanceTable(run.manifest), detail: false }, { bytes: BYTES.provenance }),
      htmlTable(cellsTable(summary), { bytes: BYTES.cells, anchor: ([id]) => anchorOf(id) }),
      html`<details class="table"><summary>The scenario, with its defaults and without its secrets</summary><pre>${shortened(stringify(summary.scenario), SCENARIO_CHARS)}</pre></details>`,
    ],
    link: (cell) => html`<a href="#${anchorOf(cell)}">${cell}</a>`,
  });
}
