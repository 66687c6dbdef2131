import { duration, percent, setting } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { CellSummary } from '../../figures/summary.js';
import { generatorFigures } from '../../render/html/charts/time-spent.js';
import { firstFew } from '../../render/html/headline.js';
import type { Headline } from '../../render/html/page.js';
import type { PagePlan, SectionPlan } from '../../render/html/run.js';
import type { Subject } from '../../render/html/subject.js';
import type { Table } from '../../render/table.js';
import { rulesOf } from '../../store/purpose.js';
import { caseTimelines, harmFigures, overloadFigures } from './charts.js';
import { isBuiltIn, parseFault } from './keys.js';
import { BEHAVIOUR_WORDS, leaks, toldAs } from './tables.js';

function headline({ summary: { cells } }: Subject): Headline {
  const cases = cells.filter(({ valid, failurePath }) => valid && failurePath);
  if (cases.length === 0) return { claims: ['No fault was validly measured. The warnings say why.'], unusable: true };
  const faultsOf = (some: readonly CellSummary[]): string =>
    listed([...new Set(some.map(({ fault = '' }) => fault))], some.some(leaks) ? some.length : 4);
  const arms = [...groupBy(cases, ({ arm }) => arm)];
  const leaking = arms.filter(([, own]) => own.some(leaks));
  const ofArms = [...leaking, ...arms.filter((arm) => !leaking.includes(arm))].map(([arm, own]) => {
    const clauses = Object.entries(BEHAVIOUR_WORDS).flatMap(([behaviour, words]) => {
      const alike = own.filter((cell) => toldAs(cell) === behaviour);
      return alike.length > 0 ? `${words} under ${faultsOf(alike)}` : [];
    });
    return `${arm} ${clauses.join('; it ')}.`;
  });
  const stuck = cases.filter(({ failurePath }) => failurePath?.recovered === false);
  // Every arm that leaks is named, however many there are.
  const named = Math.max(0, leaking.length - 2);
  const { claims, context } = firstFew(ofArms.slice(named));
  const unsure = cells.filter((cell) => !cell.valid && leaks(cell)).map(({ arm, fault }) => `${arm} under ${fault}`);
  const recovery = listed(stuck.map(({ arm, fault }) => `${arm} after ${fault}`));
  const leaky = [...new Set(cells.filter(leaks).flatMap(({ fault }) => fault ?? []))];
  return {
    claims: [...ofArms.slice(0, named), ...claims],
    details: leaky.map((fault) => `${fault}: ${faultMeaning(fault)}`),
    adverse: cells.some(leaks),
    context: sentences(
      context,
      unsure.length > 0 && `Attacks also got through in cases that are not valid: ${unsure.join(', ')}.`,
      stuck.length > 0 && `Not recovered while it was watched: ${recovery}.`,
      leaky.length > 0 && '▲ marks each row in which attacks got through.',
      'Under Failure paths, a table says what each fault is.',
    ),
  };
}

function faultMeaning(name: string): string {
  if (!isBuiltIn(name)) return "The scenario's own break command was run, and then its restore command.";
  const fault = parseFault(name);
  const share = fault.share < 1 ? `On ${percent(fault.share)} of its calls, the` : 'The';
  switch (fault.kind) {
    case 'hang':
      return `${share} detector takes the request and never answers.`;
    case 'refuse':
      return "The detector's port is closed, as when its process is down.";
    case 'reset':
      return `${share} detector drops the connection with no answer, as in a crash.`;
    case 'truncate':
      return `${share} detector's answer is cut off part of the way through.`;
    case 'garbage':
      return `${share} detector answers with ${fault.json ? 'JSON that holds no verdict' : 'a body that is not JSON'}.`;
    case 'status':
      return `${share} detector answers with HTTP status ${fault.status} and no verdict.`;
    case 'slow':
      return `${share} detector answers ${duration(fault.delayMs)} late.`;
    case 'overload':
      return `Nothing is broken, but the load rises to ${setting(fault.rate)} calls a second.`;
  }
}

function meaningsTable(cells: readonly CellSummary[]): Table {
  const names = [...new Set(cells.flatMap(({ fault, failurePath }) => (failurePath && fault ? fault : [])))];
  return {
    title: 'What each fault is',
    section: 'Failure paths',
    columns: ['case', 'what happens'],
    rows: names.map((name) => [name, faultMeaning(name)]),
  };
}

/** A healthy cell is there only for its faults to be held against, so most of the usual charts are left out. */
const CHARTS: Record<string, SectionPlan['charts']> = {
  Rate: [overloadFigures],
  Timelines: [caseTimelines],
  'Generator health': [generatorFigures],
};

export default {
  headline,
  tables: ({ cells }) => [meaningsTable(cells)].filter(({ rows }) => rows.length > 0),
  isSteady: (cell) => rulesOf(cell).healthy,
  sections: (usual) => [
    { title: 'Failure paths', charts: [harmFigures] },
    ...usual.map(({ title }) => ({ title, charts: CHARTS[title] ?? [] })),
  ],
} satisfies PagePlan;
