import { count, duration, percent } from '../../base/format.js';
import { listed, sentences } from '../../base/words.js';
import { estimate, value } from '../../render/estimate-text.js';
import type { Candidate } from './candidate.js';
import type { Choice, ChoiceResult, Outlook } from './choice.js';

const FAMILIES_NAMED = 3;

export const nameOf = ({ arm, threshold }: Choice): string =>
  threshold === null ? arm : `${arm} at threshold ${threshold}`;

export const isSame = (a: Choice, b: Choice | null): boolean => a.arm === b?.arm && a.threshold === b.threshold;

/** What only the search for the winner knows. */
interface Context {
  /** Why the whole run cannot be used. */
  defects: readonly string[];
  /** Those that are not beyond the budget, cannot be chosen yet, and would catch more; the best first. */
  hopefuls: readonly Candidate[];
  /** Two that differ in false alarms, when the budget has no limit on those. */
  tradeOff: readonly [Candidate, Candidate] | undefined;
}

function outlookSentence({ workload, tpr, fpr, misses, atTraffic: traffic }: Outlook, isOnlyOne: boolean): string {
  const rates = [
    tpr.value !== null && `${estimate(tpr, percent)} of attacks`,
    fpr.value !== null && `${estimate(fpr, percent)} of benign items`,
  ];
  const weakest = misses
    .slice(0, FAMILIES_NAMED)
    .map(({ family, tpr: own }) => `${percent(1 - (own.value ?? 0))} of ${family}`);
  const daily = [
    traffic?.falseAlarmsPerDay.value != null && `${estimate(traffic.falseAlarmsPerDay, count)} false alarms`,
    traffic?.missedPerDay.value != null && `${estimate(traffic.missedPerDay, count)} missed attacks`,
  ].filter(Boolean);
  return sentences(
    `On the held-out items${isOnlyOne ? '' : ` of ${workload}`} it blocks ${rates.filter(Boolean).join(' and ')}.`,
    weakest.length > 0 && `It misses ${listed(weakest)}.`,
    daily.length > 0 && `At ${count(traffic?.perDay)} calls a day, that is ${daily.join(' and ')} a day.`,
  );
}

function hopefulSentence(hopeful: Candidate | undefined, lead: string): string[] {
  if (!hopeful) return [];
  if (hopeful.estimated)
    return [`${lead} ${hopeful.arm}, a cascade that is only estimated. Add it to the scenario and run again.`];
  return [sentences(`${lead} ${nameOf(hopeful)}, which is not yet known to meet the budget.`, hopeful.reasons[0])];
}

/** The recommendation first, and then what a reader should know before acting on it. */
export function conclusionOf(
  result: Omit<ChoiceResult, 'conclusion'>,
  { defects, hopefuls, tradeOff }: Context,
): string[] {
  const { decision, choice, runnerUp, candidates, outlook, percentile } = result;
  const budget = `the budget (${result.budget.join(', ')})`;
  if (decision === 'not-valid')
    return [`Nothing can be chosen: the run ${defects[0] ?? 'has no valid cell; the warnings say why'}.`];
  if (decision === 'fail') return [`No candidate meets ${budget}. Ease a limit, or try other guardrails.`];
  if (tradeOff) {
    const [more, fewer] = tradeOff.map(
      (one) => `${one.arm} blocks ${value(one.tpr, percent)} of attacks and ${value(one.fpr, percent)} of benign items`,
    );
    return [
      `There is no choice yet: ${more}, and ${fewer}. Recall is compared only at equal FPR, so give a limit, such as --max fpr=1%.`,
    ];
  }
  const winner = candidates.find((candidate) => isSame(candidate, choice));
  if (!winner)
    return [`No candidate is shown to meet ${budget} yet.`, ...hopefulSentence(hopefuls[0], 'The most promising is')];
  const timeOf = (one: Candidate): string => value(one.addedMs[percentile], duration);
  const next = candidates.find((candidate) => isSame(candidate, runnerUp));
  const against = (one: Candidate): string =>
    runnerUp?.shownWorse
      ? `The runner-up, ${nameOf(one)}, catches less.`
      : `The runner-up, ${nameOf(one)}, is not shown to catch less; it adds ${timeOf(one)} at ${percentile}.`;
  const why = next ? 'Of the guardrails within' : 'It is the only guardrail shown to be within';
  return [
    `Choose ${nameOf(winner)}. ${why} ${budget}${next ? ', none is shown to catch more' : ''}, and it adds ${outlook.length > 1 ? 'at most ' : ''}${timeOf(winner)} at ${percentile}.`,
    ...outlook.map((one) => outlookSentence(one, outlook.length === 1)),
    ...(next ? [against(next)] : []),
    ...hopefulSentence(hopefuls[0], 'More might be caught by'),
  ];
}
