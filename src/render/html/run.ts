import { messageOf } from '../../base/errors.js';
import { count, duration, plural, setting } from '../../base/format.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import { rulesOf } from '../../store/purpose.js';
import type { Run } from '../../store/run.js';
import { generatorErrorNotes } from '../generator-error.js';
import type { Opening } from '../opening.js';
import { provenanceTable } from '../provenance.js';
import { SCORECARD_LEGEND } from '../scorecard.js';
import type { Table } from '../table.js';
import { featureTables, furtherTables, type ReportExtension } from '../tables.js';
import { htmlScorecard } from './cards.js';
import { familyFigures, rocFigures } from './charts/accuracy.js';
import { latencyByLength } from './charts/by-length.js';
import { lengthFigures } from './charts/length.js';
import { percentileFigures } from './charts/percentiles.js';
import { rateFigures } from './charts/rate.js';
import { generatorFigures, timeSpentFigures } from './charts/time-spent.js';
import { timelineFigures } from './charts/timeline.js';
import { tradeOffFigures } from './charts/trade-off.js';
import { disagreementTables } from './disagreements.js';
import type { Figure } from './figure.js';
import { opened, qualified, standingOf, steadyHeadline } from './headline.js';
import { type Content, html, type Markup, within } from './markup.js';
import { type Headline, htmlPage, type Section } from './page.js';
import { htmlRepeat } from './repeat.js';
import { htmlScoreSheet } from './score-sheet.js';
import { slowestTables } from './slowest.js';
import { type Subject, stateOf, subjectOf } from './subject.js';
import { htmlTable } from './table.js';
import { utcTime } from './wording.js';

const BYTES = { lead: 100_000, cards: 200_000, errors: 10_000, cells: 120_000, provenance: 40_000 };

type Charts = (subject: Subject) => Figure[];

/** A table joins the section that it names, or else the last. */
export interface SectionPlan {
  title: string;
  charts: Charts[];
}

/** How the page of one kind of run opens, and what it draws. */
export interface PagePlan {
  headline(subject: Subject): Headline;
  /** Whether a cell is one of those that scorecards and the usual charts show. */
  isSteady(cell: CellSummary, summary: Summary): boolean;
  /** Tables that only the page has. */
  tables?(summary: Summary): Table[];
  /** In the order of the page, given the usual ones. */
  sections(usual: readonly SectionPlan[]): readonly SectionPlan[];
}

const SECTIONS: readonly SectionPlan[] = [
  { title: 'Decision', charts: [] },
  { title: 'Rate', charts: [rateFigures] },
  { title: 'Latency', charts: [tradeOffFigures, percentileFigures] },
  { title: 'Context length', charts: [lengthFigures] },
  { title: 'Slowest calls', charts: [] },
  { title: 'Timelines', charts: [timelineFigures] },
  { title: 'Where the time goes', charts: [timeSpentFigures] },
  { title: 'Accuracy', charts: [rocFigures, familyFigures] },
  { title: 'Disagreement', charts: [] },
  { title: 'Generator health', charts: [generatorFigures] },
  { title: 'Other figures', charts: [] },
];

const USUAL_PAGE: PagePlan = {
  headline: steadyHeadline,
  isSteady: (cell) => rulesOf(cell).healthy,
  sections: (usual) => usual,
};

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

function sectionsOf(plans: readonly SectionPlan[], subject: Subject, tables: readonly Table[]): Section[] {
  const homeOf = ({ section }: Table): SectionPlan | undefined =>
    plans.find(({ title }) => title === section) ?? plans.at(-1);
  return plans.map((plan) => ({
    title: plan.title,
    figures: plan.charts.map((kind) => figuresOf(kind, subject)),
    tables: tables.filter((table) => homeOf(table) === plan),
  }));
}

function errorNotes(summary: Summary): Content {
  const note = (text: string): Markup => html`<p class="note">${text}</p>`;
  const { shown, omitted } = within(BYTES.errors, generatorErrorNotes(summary), note);
  return [shown, omitted > 0 && note(`See report.md for ${plural(omitted, 'more cell')} with such an error.`)];
}

function cellsTable({ cells }: Summary): Table {
  return {
    title: 'Cells: each is one arm under one workload and load',
    columns: [
      'id in summary.json and calls.jsonl',
      `${[...new Set(cells.map(({ mostSteps }) => (mostSteps ? 'tasks' : 'calls')))].join(' or ') || 'calls'}/s`,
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

/** A run folder's report.html. */
export function runPage(
  run: Run,
  summary: Summary,
  features: readonly ReportExtension[],
  plan = USUAL_PAGE,
  openings: readonly Opening[] = [],
  joining: readonly SectionPlan[] = [],
): string {
  const said = <Key extends keyof Opening>(key: Key): Opening[Key] | undefined =>
    openings.findLast((opening) => opening[key] !== undefined)?.[key];
  const subject = {
    ...subjectOf(run, summary, (cell) => plan.isSteady(cell, summary)),
    percentile: said('percentile'),
  };
  const places = new Map(summary.cells.map(({ id }, index) => [id, index]));
  const anchorOf = (cell = ''): string => `cell-${places.get(cell)}`;

  const headline = qualified(opened(plan.headline(subject), openings, summary), summary);
  const found = [...featureTables(summary, features), ...(plan.tables?.(summary) ?? [])];
  const isLead = (table: Table): boolean => !table.detail && table.section === undefined;
  const answers = within(BYTES.lead, found.filter(isLead), (table) => {
    // The headline may have said it already.
    const notes = table.notes?.filter((note) => ![...headline.claims, headline.context].join().includes(note));
    return htmlTable({ ...table, notes }, { bytes: BYTES.lead / 4, cards: true });
  });
  const cards = within(BYTES.cards, subject.groups, (group) => htmlScorecard(group, subject, anchorOf));
  const legend = cards.shown.length > 0 && html`<p class="note">${SCORECARD_LEGEND}</p>`;
  const omitted = answers.omitted + cards.omitted;
  const cut = omitted > 0 && html`<p class="note">See report.md for ${plural(omitted, 'more table')}.</p>`;
  const isRun = summary.kind === 'run';
  const sheet = isRun && htmlScoreSheet(subject, { columns: said('columns'), anchorOf });
  const scorecards = [cards.shown, legend];
  const folded = html`<details class="table" id="scorecards"><summary>Each workload's own table, with baselines and calls in flight</summary>${scorecards}</details>`;
  const [lead, rest]: Content[] = sheet ? [sheet, folded] : isRun ? [scorecards, []] : [answers.shown, scorecards];
  const byLength = isRun ? latencyByLength(subject) : { figures: [], tables: [] };
  const added = [...joining, { title: 'Context length', charts: [() => byLength.figures] }];
  const sections = plan.sections(SECTIONS).map(({ title, charts }) => ({
    title,
    charts: [...charts, ...added.flatMap((other) => (other.title === title ? other.charts : []))],
  }));

  const further = [
    ...openings.flatMap(({ tables = [] }) => tables).map((table) => ({ ...table, section: 'Decision' })),
    ...byLength.tables,
    ...(isRun ? slowestTables(subject) : []).map((table) => ({ ...table, section: 'Slowest calls' })),
    ...found.filter((table) => summary.kind === 'run' || !isLead(table)),
    ...furtherTables(summary).filter(({ title }) => !title.startsWith('Items with different')),
    ...disagreementTables(subject).map((table) => ({ ...table, section: 'Disagreement' })),
  ];
  return htmlPage({
    name: summary.name,
    byline: `railgauge ${summary.kind} · ${utcTime(summary.startedAt)}`,
    headline,
    standing: standingOf(subject),
    lead: [lead, errorNotes(summary)],
    places: sheet ? [['sheet', 'Score sheet']] : [],
    warnings: summary.warnings,
    rest: [rest, cut],
    sections: sectionsOf(sections, subject, further),
    method: [
      htmlTable({ ...provenanceTable(run.manifest, summary), detail: false }, { bytes: BYTES.provenance }),
      htmlTable(cellsTable(summary), { bytes: BYTES.cells, anchor: ([id]) => anchorOf(id) }),
      htmlRepeat(run.manifest, said('repeat')),
    ],
    link: (cell) => html`<a href="#${anchorOf(cell)}">${cell}</a>`,
  });
}
