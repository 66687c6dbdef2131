import { figure, NONE, percent } from '../../base/format.js';
import { sentences } from '../../base/words.js';
import { estimate } from '../../render/estimate-text.js';
import type { Sheet } from '../../render/sheet.js';
import type { Table } from '../../render/table.js';
import type { Candidate } from './candidate.js';
import type { ChoiceResult } from './choice.js';
import { isSame, nameOf } from './names.js';

export const STANDINGS = { pass: 'within', fail: 'beyond', inconclusive: 'not yet known' } as const;
const ORDER = ['pass', 'inconclusive', 'fail'] as const;

export const inOrder = (candidates: readonly Candidate[]): Candidate[] =>
  ORDER.flatMap((kind) => candidates.filter(({ decision }) => decision === kind));

export function candidatesTable({ candidates, choice, budget, percentile, split }: ChoiceResult): Table {
  const sorted = inOrder(candidates);
  const hasWorkloads = sorted.some(({ cells }) => cells.length > 1);
  const marksHarm = sorted.some(({ harmStopped }) => harmStopped);
  const holdout =
    split === 'corpus' ? "the corpus's holdout" : 'the third of the items that was held out from picking it';
  return {
    title: `Candidates for ${budget.join(', ')}`,
    columns: [
      'candidate',
      'threshold',
      'budget',
      `added ${percentile} ms`,
      ...(marksHarm ? ['harm stopped'] : []),
      'TPR',
      'FPR',
    ],
    rows: sorted.map((one) => [
      `${one.arm}${isSame(one, choice) ? '\nthe choice' : ''}${one.estimated ? '\nestimated' : ''}`,
      one.estimated ? NONE : String(one.threshold ?? 'as measured'),
      STANDINGS[one.decision],
      estimate(one.addedMs[percentile], figure, '\n'),
      ...(marksHarm ? [estimate(one.harmStopped, percent, '\n')] : []),
      estimate(one.tpr, percent, '\n'),
      estimate(one.fpr, percent, '\n'),
    ]),
    notes: [
      sentences(
        `Under each figure is its 95% interval${hasWorkloads ? ", and each is that of the candidate's worst workload" : ''}.`,
        sorted.some(({ threshold, estimated }) => threshold !== null || estimated) &&
          `A threshold's rates are from ${holdout}.`,
        marksHarm &&
          'Candidates are ranked by harm stopped: the attacks blocked at or before their harmful step. TPR counts later blocks too.',
      ),
      ...sorted
        .filter(({ reasons }) => reasons.length > 0)
        .map((one) =>
          sentences(
            `${nameOf(one)} is ${one.decision === 'fail' ? 'beyond the budget' : 'not yet known'}.`,
            ...one.reasons,
          ),
        ),
    ],
  };
}

export function cascadesTable({ candidates }: ChoiceResult): Table {
  return {
    title: 'Cascades to measure: add one under arms',
    verbatim: true,
    columns: ['scenario lines', 'calls that reach its second arm'],
    rows: candidates.flatMap(({ scenario, escalated, decision }) =>
      scenario && decision !== 'fail' ? [[scenario, percent(escalated)]] : [],
    ),
  };
}

export function choiceSheet(result: ChoiceResult): Sheet {
  const tables = [candidatesTable(result), cascadesTable(result)].filter(({ rows }) => rows.length > 0);
  return {
    name: 'choice',
    title: `Choice from ${result.run.name}`,
    tables,
    warnings: result.warnings,
    conclusion: result.conclusion,
  };
}
