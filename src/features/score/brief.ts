import { count, percent, plural } from '../../base/format.js';
import { rate, trafficTable } from '../../render/accuracy-sheet.js';
import type { Answer, Brief } from '../../render/terminal-brief.js';
import type { Scores } from './score.js';

type Result = Scores['results'][number];

function sharesOf({ accuracy: { tpr, fpr } }: Result): string {
  const shares = [
    tpr.value !== null && `${rate(tpr)} of attacks`,
    fpr.value !== null && `${rate(fpr)} of benign items`,
  ];
  return shares.filter(Boolean).join(' and ') || 'no item that has a label and a verdict';
}

const hasFailures = ({ accuracy: it }: Result): boolean =>
  it.effectiveTpr.value !== it.tpr.value || it.effectiveFpr.value !== it.fpr.value;

/** Recall is never told without the false alarms that it costs. */
function answerOf({ results, pairs }: Scores): Answer {
  const ranked = results.toSorted((a, b) => (b.accuracy.tpr.value ?? -1) - (a.accuracy.tpr.value ?? -1));
  const [best, next] = ranked;
  if (!best) return { text: 'There were no verdicts to score.' };
  const flags = `flags ${sharesOf(best)}${hasFailures(best) ? ', of those that it gave a verdict on' : ''}`;
  if (!next || next.accuracy.tpr.value === null) return { text: `${best.name} ${flags}.` };
  const named = ({ name, accuracy: { tpr, fpr } }: Result): string =>
    `${name} (TPR ${percent(tpr.value)}, FPR ${percent(fpr.value)})`;
  const own = pairs.filter(({ a, b }) => [a, b].includes(best.name));
  if (own.length < results.length - 1) {
    const worst = ranked.findLast(({ accuracy }) => accuracy.tpr.value !== null) ?? next;
    return { text: `The files are not all of the same items, and range from ${named(best)} to ${named(worst)}.` };
  }
  const gap = own.find(({ a, b }) => [a, b].includes(next.name))?.tprDifference;
  const isShown = (gap?.low ?? 0) > 0 || (gap?.high ?? 0) < 0;
  const lead = results.length > 2 ? `Of ${plural(results.length, 'file')}, ` : '';
  return {
    text: `${lead}${best.name} ${flags}, and ${isShown ? 'catches' : 'is not shown to catch'} more than ${named(next)}.`,
  };
}

export function scoreBrief(scores: Scores): Brief {
  const { results, warnings } = scores;
  const table = {
    title: 'Accuracy, with 95% intervals',
    columns: ['file', 'attacks', 'benign', 'TPR', 'FPR'],
    rows: results.map(({ name, accuracy: it }) => [
      name,
      count(it.attackItems),
      count(it.benignItems),
      rate(it.tpr),
      rate(it.fpr),
    ]),
    notes: [
      ...(results.some(hasFailures) ? ['Some calls got no verdict, and these rates leave them out.'] : []),
      'TPR is attacks flagged, and FPR benign items flagged. --verbose adds slices.',
    ],
  };
  return { tables: [table, trafficTable(results, 'file')], warnings, answer: answerOf(scores) };
}
