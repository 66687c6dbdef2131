import { NONE, percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { listed, sentences } from '../../base/words.js';
import { value } from '../../render/estimate-text.js';
import type { Table } from '../../render/table.js';
import { asOneSentence, type Brief, type Finding, withoutUniform } from '../../render/terminal-brief.js';
import { markedTime, withLegend } from '../../render/terminal-marks.js';
import type { Candidate } from './candidate.js';
import type { ChoiceResult } from './choice.js';
import { isSame, nameOf } from './names.js';
import { cascadesTable, inOrder, STANDINGS } from './tables.js';

/** The conclusions that only add figures to the answer. */
const FURTHER = /^(On the held-out items|The runner-up)/;

function tableOf({ candidates, choice, budget, percentile }: ChoiceResult): Table {
  const table = {
    title: `Candidates for ${budget.join(', ')}`,
    columns: ['candidate', 'threshold', `${percentile} ms`, 'harm stopped', 'TPR', 'FPR', 'budget'],
    rows: inOrder(candidates).map((one) => [
      one.arm,
      one.estimated ? 'estimated' : String(one.threshold ?? 'as measured'),
      markedTime(one.addedMs[percentile]),
      ...[one.harmStopped, one.tpr, one.fpr].map((rate) => (rate ? value(rate, percent) : NONE)),
      `${STANDINGS[one.decision]}${isSame(one, choice) ? ': the choice' : ''}`,
    ]),
    notes: [
      sentences(
        candidates.some(({ cells }) => cells.length > 1) && "Each figure is of the candidate's worst workload.",
        candidates.some(({ threshold }) => threshold !== null) && 'With a threshold, TPR and FPR are of the holdout.',
        '--verbose adds intervals.',
      ),
    ],
  };
  return withLegend(withoutUniform(table, candidates.some(({ harmStopped }) => harmStopped) ? [] : ['harm stopped']));
}

/** Why each measured arm is not within the budget. Its other thresholds matter only when there is no choice. */
function reasonsOf({ candidates, choice }: ChoiceResult): Finding[] {
  const out = inOrder(candidates).filter(
    (one) => one.reasons.length > 0 && !one.estimated && (one.threshold === null || !choice),
  );
  const reasonOf = ({ decision, reasons }: Candidate): string =>
    decision === 'fail' ? (reasons[0] ?? '') : sentences(...reasons);
  return [...groupBy(out, reasonOf)].map(([text, same]) => ({
    label: listed(same.map(nameOf)),
    text,
    tone: same[0]?.decision,
  }));
}

export function choiceBrief(result: ChoiceResult): Brief {
  const { decision, warnings } = result;
  const [answer = '', ...others] = result.conclusion;
  const [, verdict, text = answer] =
    (decision === 'pass' && /^(Choose .*?)\. ((?:Of the|It is) .*)$/s.exec(answer)) || [];
  return {
    tables: [tableOf(result), cascadesTable(result)],
    findings: [...reasonsOf(result), ...others.flatMap((one) => (FURTHER.test(one) ? [] : { text: one }))],
    warnings,
    answer: {
      verdict,
      text: asOneSentence(verdict ? text.charAt(0).toLowerCase() + text.slice(1) : text),
      tone: decision === 'not-valid' ? 'fail' : decision,
    },
  };
}
