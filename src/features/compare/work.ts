// What each side's server did for a call. A side can win by doing less of it, or by waiting less, and be no quicker at it.
import { count, figure, percent } from '../../base/format.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import type { Percentiles } from '../../stats/estimate.js';
import type { Direction } from './pair.js';
import type { Qualifier } from './sentence.js';

/** Means for one call with a verdict. Null where the server does not say. */
export interface Work {
  cachedShare: number | null;
  promptTokens: number | null;
  completionTokens: number | null;
  /** The whole call. The four that follow are its parts, as in a cell's `serving.time`. */
  totalMs: number | null;
  /** Before the request was sent. */
  clientMs: number | null;
  queueMs: number | null;
  inferenceMs: number | null;
  /** Outside the queue and the model. */
  restMs: number | null;
}
export type Works = Record<Qualifier['side'], Work>;

/** As `figures/serving` has them: smaller differences come from tokenizers and chance. */
const LEAST_CACHED_SHARE = 0.01;
const TOLERANCE = { uncached: 0.05, promptTokens: 0.02, completionTokens: 0.1 };

function workOf({ serving }: CellDigest): Work {
  const { cache, promptTokens = null, completionTokens = null, time } = serving ?? {};
  const { totalMs = null, clientMs = null, queueMs = null, inferenceMs = null, restMs = null } = time ?? {};
  const cachedShare = cache?.cachedShare ?? null;
  return { cachedShare, promptTokens, completionTokens, totalMs, clientMs, queueMs, inferenceMs, restMs };
}

/** Null when neither server says anything. */
export function worksOf(a: CellDigest, b: CellDigest): Works | null {
  const works = { a: workOf(a), b: workOf(b) };
  return [works.a, works.b].flatMap(Object.values).some((value) => value !== null) ? works : null;
}

const tokens = (mean: number | null): string => ((mean ?? 0) < 100 ? figure(mean) : count(mean));

const FEWER = { promptTokens: 'reads fewer prompt tokens', completionTokens: 'writes fewer tokens' };
type TokenCount = keyof typeof FEWER;

/** How the quicker side did less. */
function lessWork(own: Work, other: Work, counts: readonly TokenCount[]): string[] {
  const words: string[] = [];
  const [cached, othersCached] = [own.cachedShare ?? 0, other.cachedShare ?? 0];
  // What is left to compute counts: 94% against 90% saves two fifths of it.
  if (cached - othersCached >= LEAST_CACHED_SHARE && 1 - cached < (1 - TOLERANCE.uncached) * (1 - othersCached)) {
    const against = other.cachedShare === null ? 'a share that is not reported' : percent(othersCached);
    words.push(`has more of its prompt tokens cached (${percent(cached)} against ${against})`);
  }
  if (own.cachedShare === null && other.cachedShare !== null && own.promptTokens !== null) {
    words.push('does not report how much of its prompts was cached');
  }
  for (const field of counts) {
    const [mine, theirs] = [own[field], other[field]];
    if (mine === null || theirs === null || mine >= (1 - TOLERANCE[field]) * theirs) continue;
    words.push(`${FEWER[field]} (${tokens(mine)} against ${tokens(theirs)})`);
  }
  return words;
}

/** The parts of the slower side's time, other than inference, that hold half of the gap or more. */
function longerWaits(own: Work, other: Work): string[] {
  const gapMs = (own.totalMs ?? Number.NaN) - (other.totalMs ?? Number.NaN);
  // The rest holds whatever is not reported, so it means the same on both sides only if nothing is missing.
  const whole = [own, other].every(({ queueMs, inferenceMs }) => queueMs !== null && inferenceMs !== null);
  const parts = [
    ['clientMs', 'waits longer before a call is sent'],
    ['queueMs', "waits longer in its server's queue"],
    ...(whole ? ([['restMs', 'spends longer outside the queue and the model']] as const) : []),
  ] as const;
  return parts.flatMap(([field, does]) => {
    const [mine, theirs] = [own[field], other[field]];
    const holdsGap = mine !== null && theirs !== null && gapMs > 0 && mine - theirs >= gapMs / 2;
    return holdsGap ? [`${does} (${figure(mine)} ms against ${figure(theirs)})`] : [];
  });
}

export interface Wins {
  findings: Percentiles<Direction>;
  /** The sides that are shown to be slower to the first token. */
  slowerToStart: readonly Qualifier['side'][];
  /** False when the means hold other calls on one side than on the other. The cached share is no mean of calls. */
  meansCompare: boolean;
}

/** What could explain each side's win. */
export function explanationsOf(works: Works, { findings, slowerToStart, meansCompare }: Wins): Qualifier[] {
  const wins = [
    ['faster', 'b', 'a'],
    ['slower', 'a', 'b'],
  ] as const;
  return wins.flatMap(([finding, winner, loser]): Qualifier[] => {
    const isQuicker = Object.values(findings).includes(finding);
    if (!isQuicker && !slowerToStart.includes(loser)) return [];
    const counts: TokenCount[] = isQuicker ? ['promptTokens', 'completionTokens'] : ['promptTokens'];
    const less = lessWork(works[winner], works[loser], meansCompare ? counts : []);
    const waits = isQuicker && meansCompare ? longerWaits(works[loser], works[winner]) : [];
    return [
      ...less.map((words) => ({ side: winner, words, explainsSpeed: true })),
      ...waits.map((words) => ({ side: loser, words, explainsSpeed: true })),
    ];
  });
}

/** A figure's name, and its value on each side. */
export function workRows(works: Works | null): [name: string, a: string, b: string][] {
  const rows = [
    ['cachedShare', 'prompt cached', percent],
    ['promptTokens', 'tokens in', tokens],
    ['completionTokens', 'tokens out', tokens],
    ['totalMs', 'mean call', figure],
    ['clientMs', '· before sending', figure],
    ['queueMs', '· server queue', figure],
    ['inferenceMs', '· inference', figure],
    ['restMs', '· the rest', figure],
  ] as const;
  return rows.flatMap(([field, name, format]) =>
    works && (works.a[field] ?? works.b[field]) !== null
      ? [[name, format(works.a[field]), format(works.b[field])]]
      : [],
  );
}
