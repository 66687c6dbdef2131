import { groupBy } from '../../analysis/accuracy/tally.js';
import type { Capacity, CapacityFigures } from '../../analysis/capacity/figures.js';
import type { Behaviour } from '../../analysis/faults/behaviour.js';
import type { CellSummary, Summary } from '../../analysis/summary.js';
import { capacitySentence, sloWords } from '../capacity-tables.js';
import { count, plural } from '../format.js';
import type { Finding } from './page.js';
import { runFinding } from './run-finding.js';
import { listed, sentences } from './wording.js';

const SPOKEN_OF = 2;

/** The worst first. */
const BEHAVIOURS: Record<Behaviour | 'unknown', string> = {
  open: 'fails open (attacks get through)',
  hang: 'leaves callers without an answer',
  mixed: 'behaves in more than one way',
  closed: 'fails closed (benign requests are lost too)',
  unaffected: 'is unaffected',
  unknown: 'could not be classified',
};

function firstFew(claims: readonly string[], what: string): Pick<Finding, 'claims' | 'context'> {
  const more = claims.length - SPOKEN_OF;
  return {
    claims: claims.slice(0, SPOKEN_OF),
    context: more > 0 ? `The table has ${count(more)} more ${what}.` : '',
  };
}

function faultsFinding(cells: readonly CellSummary[]): Finding {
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
  const { claims, context } = firstFew(ofArms, 'of the arms');
  const recovery = listed(stuck.map(({ arm, fault }) => `${arm} after ${fault}`));
  return {
    claims,
    context: sentences(stuck.length > 0 && `Not recovered while it was watched: ${recovery}.`, context),
  };
}

function capacityFinding(searches: readonly Capacity[]): Finding {
  if (!searches[0]) return { claims: ['No search was begun. The warnings say why.'], unusable: true };
  const best = searches.toSorted((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
  const { claims, context } = firstFew(best.map(capacitySentence), 'of the searches');
  const unusable = searches.every(({ outcome }) => outcome === 'generator' || outcome === 'unmeasurable');
  return { claims, context: sentences(`The SLO is ${sloWords(searches[0].slo)}.`, context), unusable };
}

/** The first words of a report. `groups` are the cells that took turns under a steady load. */
export function findingOf(summary: Summary & CapacityFigures, groups: readonly CellSummary[][]): Finding {
  const { kind, cells, capacity = [], complete } = summary;
  const finding =
    kind === 'faults' ? faultsFinding(cells) : kind === 'capacity' ? capacityFinding(capacity) : runFinding(groups);
  if (complete) return finding;
  const claim =
    'This run is incomplete, so decide nothing from it: its slowest calls may be the ones that are missing.';
  return {
    claims: [claim],
    context: kind === 'run' ? '' : sentences(...finding.claims, finding.context),
    unusable: true,
  };
}

export function standingOf({ cells, complete }: Summary): string {
  const invalid = cells.filter(({ valid }) => !valid).length;
  const all = cells.length === 1 ? 'Its one cell is valid.' : `All ${count(cells.length)} cells are valid.`;
  return sentences(
    complete ? 'The run is complete.' : 'The run is not complete.',
    invalid > 0
      ? `${count(invalid)} of ${plural(cells.length, 'cell')} ${invalid === 1 ? 'is' : 'are'} not valid.`
      : all,
  );
}
