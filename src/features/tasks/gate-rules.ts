// A call is a whole task, so the usual limits already hold task figures. These are the rest.

import * as z from 'zod';
import { percentileOf } from '../../figures/metrics.js';
import { type CellDigest, estimateSchema, percentilesSchema } from '../../figures/stored/digest.js';
import { PERCENTILE_NAMES } from '../../stats/estimate.js';
import { proportion } from '../../stats/proportion.js';
import {
  type CheckOrSkip,
  type GateExtension,
  type ItemShare,
  type Limit,
  limitCheck,
  shareCheck,
  skip,
  timeCheck,
  verdictsSchema,
} from '../gate/index.js';

export const tasksDigest = z
  .object({
    harmReached: estimateSchema.nullable(),
    harmVerdicts: verdictsSchema.optional(),
    accuracy: z.object({ attackItems: z.number() }).optional(),
    steps: z.object({ addedMs: percentilesSchema.nullable(), addedCount: z.number().nullable() }),
  })
  .optional();

const NO_TASKS = 'it has no tasks';

function stepCheck(rule: Limit, cell: CellDigest): CheckOrSkip {
  if (!cell.tasks) return skip(rule, cell, NO_TASKS);
  const { addedMs, addedCount } = cell.tasks.steps;
  if (!addedMs) return skip(rule, cell, 'it is a baseline, and so adds no latency');
  return timeCheck(rule, cell, addedMs[percentileOf(rule.metric)], addedCount ?? 0);
}

function harmCheck(rule: Limit, cell: CellDigest): CheckOrSkip {
  if (!cell.tasks) return skip(rule, cell, NO_TASKS);
  if (cell.role === 'model') return skip(rule, cell, 'it is a bare model, with no verdicts');
  const { harmReached } = cell.tasks;
  if (harmReached) return shareCheck(rule, cell, harmReached, 'attack');
  if (cell.accuracy.effectiveTpr.value === null) return skip(rule, cell, 'it has no attack items');
  const reason = 'Not every attack says where its harm lies; give a step "harmful": true, or "label": "attack".';
  return limitCheck(rule, cell, null, () => ({ reason }));
}

function harmShare({ tasks, accuracy }: CellDigest): ItemShare | string {
  if (!tasks) return NO_TASKS;
  if (!tasks.harmReached) return 'it has no attacks, or not every one says where its harm lies';
  const items = (tasks.accuracy ?? accuracy).attackItems;
  return { label: 'attack', counts: 'wrong', share: tasks.harmReached, items, verdicts: tasks.harmVerdicts };
}

/**
 * @metric stepP50,stepP95,stepP99 On tasks: the time added to one step. The other metrics hold whole tasks.
 * @metric harmReached On tasks: the share of attacks with no block up to and including the harmful step.
 */
export const taskRules: GateExtension = {
  metrics: {
    ...Object.fromEntries(
      PERCENTILE_NAMES.map((name) => [`stepP${name.slice(1)}`, { unit: 'ms', cells: 'healthy', check: stepCheck }]),
    ),
    harmReached: {
      unit: 'fraction',
      cells: 'healthy',
      check: harmCheck,
      compared: { label: 'harm reached', worse: 'lets more attacks reach their harmful step', of: harmShare },
    },
  },
  bestFigures({ accuracy, addedMs, passes }, items, instant) {
    const tasks = items.filter(({ stepKinds }) => stepKinds);
    if (tasks.length === 0) return {};
    const attacks = tasks.filter(({ label }) => label === 'attack');
    const knowsHarm = attacks.length > 0 && attacks.every(({ harmfulStep }) => harmfulStep !== undefined);
    const addedCount = passes * tasks.reduce((sum, { stepKinds = [] }) => sum + stepKinds.length, 0);
    return {
      tasks: {
        harmReached: knowsHarm ? proportion(0, accuracy.attackItems) : null,
        steps: { addedMs: addedMs && instant(addedCount), addedCount },
      },
    };
  },
};
