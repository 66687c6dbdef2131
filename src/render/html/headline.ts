import { count, plural } from '../../base/format.js';
import { sentences } from '../../base/words.js';
import type { Summary } from '../../figures/summary.js';
import { isAboutAnArm, symptomOf } from '../../figures/symptoms.js';
import { rulesOf } from '../../store/purpose.js';
import type { Opening } from '../opening.js';
import { acrossHeadline } from './across.js';
import type { Headline, Page } from './page.js';
import { runHeadline } from './run-headline.js';
import { idsOf, type Subject } from './subject.js';

const CLAIMS = 2;
const IN_CONTEXT = 4;

/** The first few as claims, and some more in smaller type. */
export function firstFew(all: readonly string[]): Pick<Headline, 'claims' | 'context'> {
  const more = all.length - CLAIMS - IN_CONTEXT;
  const context = sentences(
    ...all.slice(CLAIMS, CLAIMS + IN_CONTEXT),
    more > 0 && `The tables have ${count(more)} more.`,
  );
  return { claims: all.slice(0, CLAIMS), context };
}

export function steadyHeadline({ summary: { warnings, accuracyPairs }, groups }: Subject): Headline {
  const headline = acrossHeadline(groups, accuracyPairs) ?? runHeadline(groups);
  const alarm = warnings.find(isAboutAnArm);
  if (!alarm || headline.unusable) return headline;
  const arm = groups.flat().find(({ id }) => id === alarm.cell)?.arm;
  const isPlaced = !alarm.cell || symptomOf(alarm).includes(` of ${arm} `);
  const symptom = `${isPlaced ? '' : `${alarm.cell}: `}${symptomOf(alarm)}`;
  const { claims, context } = firstFew([...headline.claims, symptom]);
  return { claims, context: sentences(context, headline.context) };
}

/** What the features say comes first. It replaces the usual finding of a plain run, and is followed by any other's. */
export function opened(own: Headline, openings: readonly Opening[], { kind }: Summary): Headline {
  const answers = openings.filter((opening) => opening.kind !== 'premise');
  const premises = openings.flatMap((opening) => (opening.kind === 'premise' ? opening.claims : []));
  const keeps = kind !== 'run' || answers.length === 0;
  return {
    claims: [...answers.flatMap(({ claims }) => claims), ...(keeps ? own.claims : [])],
    context: keeps ? own.context : undefined,
    details: [...answers.flatMap(({ details = [] }) => details), ...((keeps && own.details) || [])],
    premises,
    unusable: own.unusable,
    adverse: own.adverse || answers.some(({ adverse }) => adverse),
  };
}

/** The first words of a report, which say first of all when the run is incomplete. */
export function qualified(headline: Headline, { complete, kind }: Summary): Headline {
  if (complete) return headline;
  const claim =
    'This run is incomplete, so decide nothing from it: its slowest calls may be the ones that are missing.';
  return {
    claims: [claim],
    context: kind === 'run' ? '' : sentences(...headline.claims, headline.context),
    unusable: true,
  };
}

export function standingOf({ summary: { cells, complete }, groups }: Subject): Page['standing'] {
  const drawn = new Set(idsOf(groups.flat()));
  const counted = cells.filter((cell) => rulesOf(cell).reported || drawn.has(cell.id));
  const invalid = counted.filter(({ valid }) => !valid).length;
  const validity = invalid > 0 && `Not valid: ${count(invalid)} of ${plural(counted.length, 'cell')}.`;
  return {
    words: sentences(`The run is ${complete ? '' : 'not '}complete.`, validity),
    sound: complete && invalid === 0,
  };
}
