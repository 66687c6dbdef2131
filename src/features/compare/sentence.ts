import { percent, setting } from '../../base/format.js';
import { listed } from '../../base/words.js';
import type { Side } from '../../figures/stored/digest.js';
import { type Estimate, PERCENTILE_NAMES, type Percentiles } from '../../stats/estimate.js';
import type { Direction, Pair } from './pair.js';

/** Something shown of one side that its speed must not be read without. */
export interface Qualifier {
  /** The side that it is about. */
  side: 'a' | 'b';
  /** What that side does, to follow its name: `catches fewer attacks (29.0% against 96.0%)`. */
  words: string;
  /**
   * It is no fault, but could be the cause of a difference in speed. The quicker side has 5% less of its prompt left to
   * compute after the cache, reads 2% fewer prompt tokens or writes 10% fewer; or the slower side has half of the gap
   * in its wait, its server's queue or the rest.
   */
  explainsSpeed?: boolean;
}

type Figures = Pick<Pair, 'accuracy' | 'errorRateDifference' | 'shares'>;
type Sides = Record<Qualifier['side'], Side>;

/** The side whose share is shown to be the `worse` one, if either is. `difference` is b minus a. */
function worseShare(
  sides: Sides,
  difference: Estimate | undefined,
  worse: 'lower' | 'higher',
  words: string,
  shareOf: (side: Side) => Estimate,
): Qualifier[] {
  const ofB = (difference?.low ?? 0) > 0 ? 'higher' : (difference?.high ?? 0) < 0 ? 'lower' : null;
  if (ofB === null) return [];
  const [side, other] = ofB === worse ? (['b', 'a'] as const) : (['a', 'b'] as const);
  const [own, others] = [side, other].map((name) => percent(shareOf(sides[name]).value));
  return [{ side, words: `${words} (${own} against ${others})` }];
}

/** Two rates that pilots found are not told apart within this share. */
const SAME_RATE = 0.05;

/** With so many calls in flight, each side has a rate of its own. */
function lowerRate(sides: Sides): Qualifier[] {
  const [side, other] = sides.a.cell.rate < sides.b.cell.rate ? (['a', 'b'] as const) : (['b', 'a'] as const);
  const [own, others] = [sides[side].cell.rate, sides[other].cell.rate];
  if (own >= (1 - SAME_RATE) * others) return [];
  return [{ side, words: `serves fewer calls a second (${setting(own)} against ${setting(others)})` }];
}

const CACHED = 'answers replayed items much faster than new ones, so its times are probably those of a cache';

/** In the order in which they are said. */
export function qualifiersOf(sides: Sides, { accuracy, errorRateDifference, shares = [] }: Figures): Qualifier[] {
  return [
    ...shares.flatMap(({ difference, worse, a, b }) =>
      worseShare(sides, difference, 'higher', worse, (side) => (side === sides.a ? a : b)),
    ),
    ...worseShare(sides, accuracy?.tprDifference, 'lower', 'catches fewer attacks', ({ cell }) => cell.accuracy.tpr),
    ...worseShare(
      sides,
      accuracy?.fprDifference,
      'higher',
      'blocks more benign items',
      ({ cell }) => cell.accuracy.fpr,
    ),
    ...worseShare(sides, errorRateDifference, 'higher', 'fails more calls', ({ cell }) => cell.errorRate),
    ...lowerRate(sides),
    ...(['a', 'b'] as const).flatMap((side) => (sides[side].cell.timeObjections ? { side, words: CACHED } : [])),
  ];
}

/** Null when no difference is shown. */
function speedClause(a: string, b: string, findings: Percentiles<Direction>, caveat: string): string | null {
  const where = (finding: Direction): string => listed(PERCENTILE_NAMES.filter((name) => findings[name] === finding));
  const shown = [...new Set(Object.values(findings))].filter((finding) => finding !== 'no difference shown');
  if (shown.length === 0) return null;
  const clauses = shown.map((finding, index) => `${finding}${index === 0 ? ` than ${a}` : ''} at ${where(finding)}`);
  const open = where('no difference shown');
  return `${b} is ${clauses.join(', and ')}${caveat}${open && `; no difference shown at ${open}`}`;
}

/** The qualifiers lead, so that speed is never praised alone. */
export function sentenceOf(
  pair: Pick<Pair, 'a' | 'b' | 'valid' | 'findings' | 'qualifiers'> & { streams: boolean; objection?: string },
): string {
  const { a, b, valid, findings, qualifiers } = pair;
  if (pair.objection) return `Nothing can be concluded about ${a} and ${b}. ${pair.objection}`;
  if (!valid) return `Nothing can be concluded about ${a} and ${b}: a measurement is not valid.`;
  const said = (some: readonly Qualifier[]): string[] =>
    [...new Set(some.map(({ side }) => side))].map((side) => {
      const words = some.flatMap((qualifier) => (qualifier.side === side ? qualifier.words : []));
      return `${pair[side]} ${listed(words, words.length)}`;
    });
  const leads = said(qualifiers.filter(({ explainsSpeed }) => !explainsSpeed));
  const causes = said(qualifiers.filter(({ explainsSpeed }) => explainsSpeed));
  const caveat = causes.length > 0 ? `, but ${causes.join(', and ')}, which could explain it` : '';
  const toWhole = pair.streams ? ' to the whole answer' : '';
  const speed = findings && speedClause(a + toWhole, b, findings, caveat);
  if (leads.length > 0) {
    const otherwise = findings
      ? `no difference in speed${toWhole} is shown`
      : 'their times hold blocked calls, and say nothing';
    return speed ? `${[...leads, speed].join('; ')}.` : `${leads.join('; ')}${caveat}; ${otherwise}.`;
  }
  if (!findings) return `Nothing can be concluded about ${a} and ${b}: blocked calls are in the times.`;
  return speed ? `${speed}.` : `No difference shown between ${a} and ${b}.`;
}
