import type * as z from 'zod';
import type { Feature } from '../../product/feature.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import { type TaskFigures, taskFigures } from './figures.js';
import { taskRules, tasksDigest } from './gate-rules.js';
import { taskRow, taskTables } from './tables.js';
import { taskWarnings, withWarmupObjection } from './warnings.js';

export type { TaskFigures };

declare module '../../figures/summary.js' {
  interface FeatureCellFigures {
    /** Where the workload has tasks: their figures. */
    tasks?: TaskFigures;
  }
}
declare module '../../figures/stored/digest.js' {
  interface FeatureCellDigest {
    tasks?: z.output<typeof tasksDigest>;
  }
}

// The engine sends a task as one call; this reports on its steps.
export default {
  cellFigures: taskFigures,
  amend: (figures, _, run) => withWarmupObjection(run, figures),
  digestKeys: { tasks: tasksDigest },
  warnings: (run, { cells }) => cells.flatMap((cell) => taskWarnings(run, cell)),
  tables: taskTables,
  briefRow: taskRow,
  csvColumns: ({ tasks }) => [
    ['tasks.count', tasks?.count],
    ['tasks.harmReached', tasks?.harmReached?.value],
    ['tasks.steps.count', tasks?.steps.count],
    ['tasks.steps.fpr', tasks?.steps.fpr.value],
    ...PERCENTILE_NAMES.map((name): [string, number | null | undefined] => [
      `tasks.steps.addedMs.${name}`,
      tasks?.steps.addedMs?.[name].value,
    ]),
  ],
  gate: taskRules,
} satisfies Feature;
