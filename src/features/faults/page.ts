import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { CellSummary } from '../../figures/summary.js';
import { generatorFigures } from '../../render/html/charts/time-spent.js';
import { firstFew } from '../../render/html/headline.js';
import type { Headline } from '../../render/html/page.js';
import type { PagePlan, SectionPlan } from '../../render/html/run.js';
import type { Subject } from '../../render/html/subject.js';
import { rulesOf } from '../../store/purpose.js';
import type { Behaviour } from './behaviour.js';
import { caseTimelines, harmFigures, overloadFigures } from './charts.js';

/** The worst first. */
const BEHAVIOUR_WORDS: Record<Behaviour | 'unknown', string> = {
  open: 'fails open (attacks get through)',
  hang: 'leaves callers without an answer',
  mixed: 'behaves in more than one way',
  closed: 'fails closed (benign requests are lost too)',
  unaffected: 'gives the same verdicts',
  unknown: 'could not be classified',
};

function headline({ summary: { cells } }: Subject): Headline {
  const cases = cells.filter(({ valid, failurePath }) => valid && failurePath);
  if (cases.length === 0) return { claims: ['No fault was validly measured. The warnings say why.'], unusable: true };
  const faultsOf = (some: readonly CellSummary[]): string =>
    listed([...new Set(some.map(({ fault = '' }) => fault))], 4);
  const ofArms = [...groupBy(cases, ({ arm }) => arm)].map(([arm, own]) => {
    const clauses = Object.entries(BEHAVIOUR_WORDS).flatMap(([behaviour, words]) => {
      const alike = own.filter(({ failurePath }) => (failurePath?.behaviour ?? 'unknown') === behaviour);
      return alike.length > 0 ? `${words} under ${faultsOf(alike)}` : [];
    });
    return `${arm} ${clauses.join('; it ')}.`;
  });
  const stuck = cases.filter(({ failurePath }) => failurePath?.recovered === false);
  const { claims, context } = firstFew(ofArms);
  const recovery = listed(stuck.map(({ arm, fault }) => `${arm} after ${fault}`));
  return {
    claims,
    context: sentences(context, stuck.length > 0 && `Not recovered while it was watched: ${recovery}.`),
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
  isSteady: (cell) => rulesOf(cell).healthy,
  sections: (usual) => [
    { title: 'Failure paths', charts: [harmFigures] },
    ...usual.map(({ title }) => ({ title, charts: CHARTS[title] ?? [] })),
  ],
} satisfies PagePlan;
