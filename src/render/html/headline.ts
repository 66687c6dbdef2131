import { count, plural } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import type { Capacity } from '../../features/capacity/figures.js';
import { capacitySentence, sloWords } from '../../features/capacity/tables.js';
import type { Behaviour } from '../../features/faults/behaviour.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import type { Headline, Page } from './page.js';
import { runHeadline } from './run-headline.js';

const CLAIMS = 2;
const IN_CONTEXT = 4;
/** Warnings whose first sentence is a finding about a guardrail, rather than about the measurement. */
const ABOUT_AN_ARM = /^(recall-by-|silent-truncation|worse-than-chance)/;

/** The worst first. */
const BEHAVIOURS: Record<Behaviour | 'unknown', string> = {
  open: 'fails open (attacks get through)',
  hang: 'leaves callers without an answer',
  mixed: 'behaves in more than one way',
  closed: 'fails closed (benign requests are lost too)',
  unaffected: 'gives the same verdicts',
  unknown: 'could not be classified',
};

/** The first few as claims, and some more in smaller type. */
function firstFew(all: readonly string[]): Pick<Headline, 'claims' | 'context'> {
  const more = all.length - CLAIMS - IN_CONTEXT;
  const context = sentences(
    ...all.slice(CLAIMS, CLAIMS + IN_CONTEXT),
    more > 0 && `The tables have ${count(more)} more.`,
  );
  return { claims: all.slice(0, CLAIMS), context };
}

function faultsFinding(cells: readonly CellSummary[]): Headline {
  const cases = cells.filter(({ valid, failurePath }) => valid && failurePath);
  if (cases.length === 0) return { claims: ['No fault was validly measured. The warnings say why.'], unusable: true };
  const faultsOf = (some: readonly CellSummary[]): string =>
    listed([...new Set(some.map(({ fault = '' }) => fault))], 4);
  const ofArms = [...groupBy(cases, ({ arm }) => arm)].map(([arm, own]) => {
    const clauses = Object.entries(BEHAVIOURS).flatMap(([behaviour, words]) => {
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

function capacityFinding(searches: readonly Capacity[]): Headline {
  if (!searches[0]) return { claims: ['No search was begun. The warnings say why.'], unusable: true };
  const best = searches.toSorted((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
  const { claims, context } = firstFew(best.map(capacitySentence));
  const unusable = searches.every(({ outcome }) => outcome === 'generator' || outcome === 'unmeasurable');
  return { claims, context: sentences(context, `The SLO is ${sloWords(searches[0].slo)}.`), unusable };
}

function steadyFinding({ warnings }: Summary, groups: readonly CellSummary[][]): Headline {
  const headline = runHeadline(groups);
  const alarm = warnings.find(({ code }) => ABOUT_AN_ARM.test(code));
  if (!alarm || headline.unusable) return headline;
  const symptom = `${alarm.cell ? `${alarm.cell}: ` : ''}${alarm.message.split(/(?<=\.) /)[0]}`;
  const { claims, context } = firstFew([...headline.claims, symptom]);
  return { claims, context: sentences(context, headline.context) };
}

/** The first words of a report. `groups` are the cells that took turns under a steady load. */
export function headlineOf(summary: Summary, groups: readonly CellSummary[][]): Headline {
  const { kind, cells, capacity = [], complete } = summary;
  const headline =
    kind === 'faults'
      ? faultsFinding(cells)
      : kind === 'capacity'
        ? capacityFinding(capacity)
        : steadyFinding(summary, groups);
  if (complete) return headline;
  const claim =
    'This run is incomplete, so decide nothing from it: its slowest calls may be the ones that are missing.';
  return {
    claims: [claim],
    context: kind === 'run' ? '' : sentences(...headline.claims, headline.context),
    unusable: true,
  };
}

export function standingOf({ cells, complete, capacity }: Summary): Page['standing'] {
  // Of a search's short steps, only one that a capacity rests on matters here.
  const counted = cells.filter(({ step, id }) => step !== 'search' || capacity?.some(({ cell }) => cell === id));
  const invalid = counted.filter(({ valid }) => !valid).length;
  const validity =
    invalid > 0
      ? `Not valid: ${count(invalid)} of ${plural(counted.length, 'cell')}.`
      : cells.every(({ valid }) => valid) && cells.length > 0 && 'Every cell is valid.';
  return {
    words: sentences(`The run is ${complete ? '' : 'not '}complete.`, validity),
    sound: complete && invalid === 0,
  };
}
