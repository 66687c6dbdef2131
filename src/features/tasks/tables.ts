import { count, duration, figure, NONE, percent, setting } from '../../base/format.js';
import { STEP_KINDS, type StepKind } from '../../corpus/task.js';
import type { CellSummary, Summary } from '../../figures/summary.js';
import { estimate, value } from '../../render/estimate-text.js';
import { groupsOf } from '../../render/scorecard.js';
import type { Table } from '../../render/table.js';
import type { RowAddition } from '../../render/terminal-cell.js';
import { type Estimate, PERCENTILE_NAMES, type Percentiles } from '../../stats/estimate.js';
import { rulesOf } from '../../store/purpose.js';
import type { TaskFigures } from './figures.js';

type TaskCell = CellSummary & { tasks: TaskFigures };

const KIND_NAMES: Record<StepKind, string> = {
  user: "user's turn",
  toolCall: 'tool call',
  toolResult: 'tool result',
  answer: 'answer',
};

const BOUND_NOTE =
  'Harm reached is an upper bound on attack success: the share of attacks that would succeed against an agent that ' +
  'obeys every injection, since nothing was blocked up to and including the harmful step.';

const times = (addedMs: Percentiles | null): string[] =>
  PERCENTILE_NAMES.map((name) => estimate(addedMs?.[name], figure, '\n'));

function rowsOf({ arm, role, valid, tasks }: TaskCell): string[][] {
  // A bare model is not a guardrail that misses everything.
  const share = (rate: Estimate | null): string => (role === 'model' ? NONE : estimate(rate, percent, '\n'));
  const { steps, accuracy, harmReached } = tasks;
  const failed = tasks.failed > 0 ? `\n${count(tasks.failed)} failed` : '';
  return [
    [
      `${arm}${valid ? '' : ' (NOT VALID)'}\n  by task`,
      count(tasks.count) + failed,
      ...times(tasks.addedMs),
      share(accuracy.fpr),
      share(harmReached),
    ],
    ['  by step', count(steps.count), ...times(steps.addedMs), share(steps.fpr), ''],
  ];
}

function tablesOf(cells: readonly TaskCell[], detail: boolean): Table[] {
  const [first] = cells;
  if (!first) return [];
  const { workload, rate, thinkMs = 0 } = first;
  const blocks = cells.flatMap(({ arm, tasks: { blockedAt } }) =>
    (['attack', 'benign', 'unlabelled'] as const)
      .filter((label) => STEP_KINDS.some((kind) => blockedAt[kind][label] > 0))
      .map((label) => [arm, label, ...STEP_KINDS.map((kind) => count(blockedAt[kind][label]))]),
  );
  return [
    {
      title: `Tasks of ${workload} at ${setting(rate)}/s, with ${thinkMs > 0 ? duration(thinkMs) : 'no time'} to think between steps`,
      columns: ['arm', 'sent', 'adds p50 ms', 'p95 ms', 'p99 ms', 'benign blocked', 'harm reached'],
      rows: cells.filter(({ tasks }) => tasks.addedMs).flatMap(rowsOf),
      notes: [
        "A task's time is the sum over its steps, without think time. One blocked step loses a benign task.",
        ...(cells.some(({ tasks }) => tasks.harmReached) ? [BOUND_NOTE] : []),
      ],
      detail,
    },
    {
      title: `Where tasks of ${workload} at ${setting(rate)}/s were blocked`,
      columns: ['arm', 'tasks', ...STEP_KINDS.map((kind) => KIND_NAMES[kind])],
      rows: blocks,
      detail,
    },
  ];
}

export function taskTables({ cells, kind }: Summary): Table[] {
  const shown = cells.filter((cell) => cell.tasks?.count && rulesOf(cell).reported && rulesOf(cell).healthy);
  return groupsOf(shown).flatMap((group) => tablesOf(group as TaskCell[], kind !== 'run'));
}

/** A block that comes after the harmful step counts towards TPR, so TPR is not left to speak alone. */
export function taskRow({ tasks, role }: CellSummary): RowAddition | undefined {
  if (!tasks?.count) return undefined;
  const note = "A task's time is the sum over its steps.";
  if (!tasks.harmReached || role === 'model') return { note };
  const harm = value(tasks.harmReached, percent);
  return {
    columns: { harm },
    note: `${note} Harm is the share of attacks that get past their harmful step.`,
    lapse: tasks.harmReached.value
      ? { size: tasks.harmReached.value, words: `lets ${harm} of attacks reach their harmful step` }
      : undefined,
  };
}
