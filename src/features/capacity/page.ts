import { setting } from '../../base/format.js';
import { sentences } from '../../base/words.js';
import { sloWords } from '../../render/estimate-text.js';
import { lookOf } from '../../render/html/charts/look.js';
import { type Sweep, sweepFigures } from '../../render/html/charts/rate.js';
import type { Figure } from '../../render/html/figure.js';
import { firstFew } from '../../render/html/headline.js';
import type { Headline } from '../../render/html/page.js';
import type { PagePlan } from '../../render/html/run.js';
import type { Subject } from '../../render/html/subject.js';
import type { Capacity } from './figures.js';
import { capacitySentence } from './tables.js';

function headline({ summary: { capacity: searches = [] } }: Subject): Headline {
  if (!searches[0]) return { claims: ['No search was begun. The warnings say why.'], unusable: true };
  const best = searches.toSorted((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
  const { claims, context } = firstFew(best.map(capacitySentence));
  const unusable = searches.every(({ outcome }) => outcome === 'generator' || outcome === 'unmeasurable');
  return { claims, context: sentences(context, `The SLO is ${sloWords(searches[0].slo)}.`), unusable };
}

function searchSweep(
  { arm, workload, concurrency, curve, slo, rate, outcome, confirmed, unit = 'calls' }: Capacity,
  { summary }: Subject,
): Sweep {
  const look = lookOf(
    summary.arms.findIndex(({ name }) => name === arm),
    arm,
  );
  // A longer run at a rate stands for the short step before it.
  const counted = curve
    .filter(({ repeated, missed }) => !repeated && !missed.includes('generator'))
    .sort((a, b) => Number(a.step === 'confirm') - Number(b.step === 'confirm'));
  const label = `${outcome === 'found' ? 'capacity' : 'passed'} ${setting(rate ?? 0)}/s${confirmed ? '' : ', not confirmed'}`;
  return {
    where: `${arm} on ${workload}, concurrency cap ${setting(concurrency)}`,
    loads: [
      ...new Map(counted.map((point) => [point.rate, { ...point, look, hollow: point.result === 'fail' }])).values(),
    ],
    unit,
    slo,
    hollow: 'A hollow mark is a step that missed the SLO or fell behind.',
    mark: rate === null ? undefined : { rate, label },
  };
}

const searchFigures = (subject: Subject): Figure[] =>
  (subject.summary.capacity ?? []).flatMap((capacity) => sweepFigures(searchSweep(capacity, subject)));

export default {
  headline,
  // Of a search's steps, only the one at the rate that it found.
  isSteady: ({ group }, { cells, capacity = [] }) =>
    cells.some((cell) => cell.group === group && capacity.some((found) => found.cell === cell.id)),
  sections: (usual) =>
    usual.map((section) => (section.title === 'Rate' ? { ...section, charts: [searchFigures] } : section)),
} satisfies PagePlan;
