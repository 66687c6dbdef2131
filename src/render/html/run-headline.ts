import { count, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import { MEASURES } from '../../figures/measures.js';
import type { CellSummary } from '../../figures/summary.js';
import { populationText, takesTwoTimes } from '../../figures/traffic-times.js';
import { type Estimate, UNKNOWN } from '../../stats/estimate.js';
import type { Headline } from './page.js';
import { isComparable, isGuardrail, placeOf } from './subject.js';
import { boundedTime, time } from './wording.js';

type Group = readonly CellSummary[];

const armsOf = (cells: Group): string => listed(cells.map(({ arm }) => arm));
const medianOf = ({ addedMs }: CellSummary): Estimate => addedMs?.p50 ?? UNKNOWN;
/** Negated, so that lower is better, as with a time. */
const missesOf = ({ accuracy: { tpr } }: CellSummary): Estimate =>
  tpr.value === null ? UNKNOWN : { value: -tpr.value, low: -(tpr.high ?? 1), high: -(tpr.low ?? 0) };

/** The cell with the lowest estimate, then all whose intervals reach its own. A missing bound reaches everything. */
function leaders(cells: Group, estimateOf: (cell: CellSummary) => Estimate): CellSummary[] {
  const rank = (cell: CellSummary): number => estimateOf(cell).value ?? Number.MAX_VALUE;
  const [best, ...others] = cells.toSorted((a, b) => rank(a) - rank(b));
  if (!best) return [];
  return [best, ...others.filter((cell) => (estimateOf(cell).low ?? -Infinity) <= (estimateOf(best).high ?? Infinity))];
}

function blocks({ accuracy: { tpr, fpr } }: CellSummary): string {
  const shares = [
    tpr.value !== null && `${percent(tpr.value)} of attacks`,
    fpr.value !== null && `${percent(fpr.value)} of benign items`,
  ];
  return shares.filter(Boolean).join(' and ');
}

/** Follows the times to the whole answer, which say little of what the reader of a stream feels. */
function ofStream(cell: CellSummary, added: boolean): string {
  const medians = (['firstTokenMs', 'longestGapMs'] as const).flatMap((measure) => {
    const median = cell[added ? MEASURES[measure].added : measure]?.p50;
    return median?.value == null ? [] : `${MEASURES[measure].label} ${time(median)}`;
  });
  if (medians.length === 0) return cell.role === 'detector' ? '' : ' for the whole answer';
  return ` for the whole answer (${added ? 'added ' : ''}at the median: ${medians.join(', ')})`;
}

/** Cost and catch are never told apart, since either alone would recommend the wrong arm. */
function profileOf(cell: CellSummary): string {
  const { addedMs, baseline } = cell;
  const verdicts = blocks(cell) && `, and blocks ${blocks(cell)}`;
  if (cell.saturated) return `cannot keep up, so that its latency has no upper bound${verdicts}`;
  if (addedMs?.p50.value == null) return `adds a latency that could not be measured${verdicts}`;
  const over = baseline === null ? '' : ` to ${baseline}`;
  const traffic = takesTwoTimes(cell) && cell.addedBasis === 'whole-call' && cell.trafficTimes;
  const met = traffic ? ` (the median ${populationText(traffic)} is ${time(traffic.addedMs.p50)})` : '';
  return `adds ${time(addedMs.p50)}${over} at the median and ${boundedTime(addedMs.p99)} at p99${ofStream(cell, true)}${met}${verdicts}`;
}

function aboutOne(cell: CellSummary): string {
  const { arm, latencyMs } = cell;
  if (isGuardrail(cell)) return `${arm} ${profileOf(cell)}.`;
  return `${arm}, a bare model with no guardrail, answers in ${time(latencyMs.p50)} at the median and ${boundedTime(latencyMs.p99)} at p99${ofStream(cell, false)}.`;
}

/** The arms that lead on speed and on recall. One leads outright only when no other interval reaches its own. */
function aboutSeveral(cells: Group): string[] {
  const steady = cells.filter((cell) => !cell.saturated && medianOf(cell).value !== null);
  const rated = cells.filter(({ accuracy }) => accuracy.tpr.value !== null);
  const fastest = `has the lowest median${steady.length < cells.length ? ' of those that can be ranked' : ''}`;
  const contests = [
    { entrants: steady, estimateOf: medianOf, won: fastest, tied: 'be faster' },
    { entrants: rated, estimateOf: missesOf, won: 'catches the most', tied: 'catch more' },
  ].map((contest) => ({ ...contest, front: leaders(contest.entrants, contest.estimateOf) }));
  const named = [...new Set(contests.flatMap(({ front }) => front.slice(0, 1)))];
  return (named.length > 0 ? named : cells.slice(0, 1)).map((cell) => {
    const led = contests.filter(({ front, entrants }) => front[0] === cell && entrants.length > 1);
    const wins = led.flatMap(({ front, won }) => (front.length > 1 ? [] : won)).join(' and ');
    const ties = groupBy(led, ({ front: [, ...level] }) => armsOf(level) || undefined);
    const doubts = [...ties].map(([arms, level]) => `to ${level.map(({ tied }) => tied).join(' or ')} than ${arms}`);
    const doubt = doubts.length > 0 ? `; it is not shown ${doubts.join(', or ')}` : '';
    return `${cell.arm} ${wins && `${wins}: it `}${profileOf(cell)}${doubt}.`;
  });
}

/** What the claim about a group leaves out. */
function reservations(group: Group, several: boolean): string {
  const [invalid, valid] = [group.filter((cell) => !cell.valid), group.filter((cell) => cell.valid)];
  const saturated = valid.filter((cell) => cell.saturated && (several || !isGuardrail(cell)));
  const failing = valid.filter(({ causes }) => causes.length > 0);
  return sentences(
    invalid.length > 0 && `Left out as not valid: ${armsOf(invalid)}.`,
    saturated.length > 0 && `${armsOf(saturated)} could not keep up with this rate.`,
    failing.length > 0 &&
      `Calls with no verdict: ${listed(failing.map(({ arm, outcomes, calls }) => `${percent(1 - (outcomes.allow + outcomes.block) / calls)} for ${arm}`))}; the shares blocked leave them out.`,
  );
}

/** The worst of the other conditions, so that the first does not speak for them. */
function elsewhere(groups: readonly Group[]): string {
  const cells = groups.flat().filter(isComparable);
  const worst = (estimateOf: (cell: CellSummary) => Estimate): CellSummary | undefined =>
    cells
      .filter((cell) => estimateOf(cell).value !== null)
      .sort((a, b) => (estimateOf(b).value ?? 0) - (estimateOf(a).value ?? 0))[0];
  const [slowest, weakest] = [worst(medianOf), worst(missesOf)];
  const at = (cell: CellSummary): string => `(${cell.arm}, ${placeOf(cell)}${cell.saturated ? ', saturated' : ''})`;
  const extremes = [
    slowest && `the highest added median is ${time(medianOf(slowest))} ${at(slowest)}`,
    weakest && `the lowest recall is ${percent(weakest.accuracy.tpr.value)} ${at(weakest)}`,
  ].filter(Boolean);
  const others =
    groups.length === 1 ? 'the other workload or load' : `the ${count(groups.length)} other workloads and loads`;
  return extremes.length > 0 ? `Under ${others}, ${extremes.join(', and ')}.` : '';
}

/** A guardrail over a baseline that is not valid has no added latency to speak of. */
function usable(group: Group): CellSummary[] {
  return group.filter(({ valid, baseline }) => valid && group.find(({ arm }) => arm === baseline)?.valid !== false);
}

/** Speaks of the first group that has a valid cell, and ranks arms only where their intervals are apart. */
export function runHeadline(groups: readonly Group[]): Headline {
  const group =
    groups.find((cells) => usable(cells).some(isGuardrail)) ??
    groups.find((cells) => cells.every(({ valid }) => valid));
  const guardrails = usable(group ?? []).filter(isGuardrail);
  const first = guardrails[0] ?? group?.[0];
  if (!group || !first)
    return {
      claims: ['No guardrail was validly measured, so nothing can be concluded. The warnings say why.'],
      unusable: true,
    };
  const several = guardrails.length > 1;
  const [opening, ...others] = several ? aboutSeveral(guardrails) : [aboutOne(first)];
  return {
    claims: [`On ${placeOf(first)}, ${opening}`, ...others],
    context: sentences(reservations(group, several), elsewhere(groups.filter((other) => other !== group).map(usable))),
  };
}
