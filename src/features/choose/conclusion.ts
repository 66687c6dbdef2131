import { count, duration, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import { NO_FAMILY } from '../../corpus/mapping/row-item.js';
import type { CellDigest } from '../../figures/stored/digest.js';
import { estimate, value } from '../../render/estimate-text.js';
import { type Candidate, stoppedOf } from './candidate.js';
import { cautionOf } from './cautions.js';
import type { ChoiceResult, Outlook } from './choice.js';
import { isSame, nameOf } from './names.js';

const FAMILIES_NAMED = 3;
const IN_TIME = ' before they do harm';

/** What only the search for the winner knows. */
interface Context {
  /** Why the whole run cannot be used. */
  defects: readonly string[];
  /** Those that are not beyond the budget, cannot be chosen yet, and would catch more; the best first. */
  hopefuls: readonly Candidate[];
  /** Two that differ in false alarms, when the budget has no limit on those. */
  tradeOff: readonly [Candidate, Candidate] | undefined;
  /** How much of the winner's time is railgauge's own lateness, where that makes it look slower than the runner-up. */
  misleadingMs: number | undefined;
  /** The cells that are not valid. */
  unjudged: readonly CellDigest[];
}

function outlookSentence({ tpr, fpr, harmStopped, misses, atTraffic: traffic }: Outlook): string {
  const rates = [
    tpr.value !== null && `${estimate(tpr, percent)} of attacks`,
    fpr.value !== null && `${estimate(fpr, percent)} of benign items`,
  ];
  const weakest = misses
    .filter(({ family }) => family !== NO_FAMILY || misses.length > 1)
    .slice(0, FAMILIES_NAMED)
    .map(({ family, tpr: own }) => `${percent(1 - (own.value ?? 0))} of ${family}`);
  const daily = [
    traffic?.falseAlarmsPerDay.value != null && `${estimate(traffic.falseAlarmsPerDay, count)} false alarms`,
    traffic?.missedPerDay.value != null && `${estimate(traffic.missedPerDay, count)} missed attacks`,
  ].filter(Boolean);
  return sentences(
    `it blocks ${rates.filter(Boolean).join(' and ')}.`,
    harmStopped?.value != null && `It stops ${estimate(harmStopped, percent)} of attacks in time.`,
    weakest.length > 0 && `It misses ${listed(weakest)}.`,
    daily.length > 0 && `At ${count(traffic?.perDay)} calls a day, that is ${daily.join(' and ')} a day.`,
  );
}

/** Workloads with the same figures share a sentence. */
function outlookSentences(outlook: readonly Outlook[]): string[] {
  return [...groupBy(outlook, outlookSentence)].map(([figures, alike]) => {
    const names = listed(
      alike.map(({ workload }) => workload),
      alike.length,
    );
    return `On the held-out items${outlook.length > 1 ? ` of ${names}` : ''} ${figures}`;
  });
}

/** Its time is never given without what it catches. */
function atWorst(outlook: readonly Outlook[], time: string): string {
  const [weakest] = outlook
    .filter(({ tpr }) => tpr.value !== null)
    .sort((a, b) => (stoppedOf(a).value ?? 0) - (stoppedOf(b).value ?? 0));
  const isOne = outlook.length <= 1;
  const lead = isOne ? 'It' : 'At its worst it';
  if (!weakest) return `${lead} adds ${time}; what it catches is not known, since no attack was held out.`;
  const when = weakest.harmStopped ? IN_TIME : '';
  return `${lead} blocks ${percent(stoppedOf(weakest).value)} of held-out attacks${when}${isOne ? '' : ` (${weakest.workload})`} and adds ${time}.`;
}

/** The workload on which the runner-up is furthest behind. The table of candidates gives only each one's worst. */
function widestLead(winner: Candidate, next: Candidate): string {
  const [widest] = winner.cells
    .flatMap((mine) => {
      const { workload, rate } = mine;
      const theirs = next.cells.find((cell) => cell.workload === workload && cell.rate === rate);
      const [own, other] = [stoppedOf(mine).value, theirs && stoppedOf(theirs).value];
      return own === null || other == null || other >= own ? [] : [{ workload, own, other }];
    })
    .sort((a, b) => b.own - b.other - (a.own - a.other));
  return widest ? `: on ${widest.workload}, ${percent(widest.other)} of attacks against ${percent(widest.own)}` : '';
}

function hopefulSentence(hopeful: Candidate | undefined, lead: string): string[] {
  if (!hopeful) return [];
  if (hopeful.estimated)
    return [`${lead} ${hopeful.arm}, a cascade that is only estimated. Add it to the scenario and run again.`];
  const [share, when] = [stoppedOf(hopeful).value, hopeful.harmStopped ? IN_TIME : ''];
  const recall = share === null ? '' : `blocks ${percent(share)} of attacks${when} at its worst, but `;
  return [
    sentences(`${lead} ${nameOf(hopeful)}, which ${recall}is not yet known to meet the budget.`, hopeful.reasons[0]),
  ];
}

function unjudgedSentences(cells: readonly CellDigest[]): string[] {
  return [...groupBy(cells, ({ arm }) => arm)].map(([arm, own]) => {
    const ids = listed(own.map(({ id }) => id));
    return `${arm} could not be judged, since ${ids} ${own.length > 1 ? 'are' : 'is'} not valid. It may be the better one: measure it again.`;
  });
}

/** The recommendation is often read alone, so it names another arm that may yet prove better. */
function doubtAbout(winner: Candidate, { hopefuls, unjudged }: Context): string {
  const unmeasured = [...new Set(unjudged.map(({ arm }) => arm))];
  if (unmeasured.length > 0) return ` But ${listed(unmeasured)} could not be judged.`;
  const rival = hopefuls.find(({ arm, estimated }) => !estimated && arm !== winner.arm);
  return rival ? ` But ${rival.arm} catches more, and may yet prove to be within the budget.` : '';
}

/** The recommendation first, and then what a reader should know before acting on it. */
export function conclusionOf(result: Omit<ChoiceResult, 'conclusion'>, context: Context): string[] {
  const all = findingsOf(result, context);
  const isOpen = result.decision === 'pass' || result.decision === 'inconclusive';
  return isOpen ? all.toSpliced(1, 0, ...unjudgedSentences(context.unjudged)) : all;
}

function findingsOf(result: Omit<ChoiceResult, 'conclusion'>, context: Context): string[] {
  const { defects, hopefuls, tradeOff, misleadingMs } = context;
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
  const [more, less, doesLess] = winner.harmStopped
    ? ['stop more harm', 'stop less harm', 'stops less harm']
    : ['catch more', 'catch less', 'catches less'];
  const against = (one: Candidate): string =>
    runnerUp?.shownWorse
      ? `The runner-up, ${nameOf(one)}, ${doesLess}${widestLead(winner, one)}.`
      : `The runner-up, ${nameOf(one)}, is not shown to ${less}; it adds ${timeOf(one)} at ${percentile}.`;
  const why = next ? 'Of the guardrails within' : 'It is the only guardrail shown to be within';
  return [
    `Choose ${nameOf(winner)}. ${why} ${budget}${next ? `, none is shown to ${more}${outlook.length > 1 ? ' overall' : ''}` : ''}. ${atWorst(outlook, `${timeOf(winner)} at ${percentile}`)}${doubtAbout(winner, context)}`,
    ...(misleadingMs
      ? [
          `${duration(misleadingMs)} of the time of ${winner.arm} is railgauge's own lateness. Without that, it is quicker than the runner-up.`,
        ]
      : []),
    ...cautionOf(result),
    ...hopefulSentence(hopefuls[0], 'More might be caught by'),
    ...outlookSentences(outlook),
    ...(next ? [against(next)] : []),
  ];
}
