import { expect, test } from 'vitest';
import { Target } from '../../../src/engine/target.js';
import type { ReadyWorkload } from '../../../src/engine/workloads.js';
import { idleMsOf } from '../../../src/features/sweep/planner.js';
import type { Arm } from '../../../src/scenario/arm.js';

const [asked, answered] = [{ text: 'Hello' }, { text: 'Hello', response: 'Hi' }];

test.each([
  ['one call for an item', undefined, [undefined, undefined], 40],
  ['every step of a task', undefined, [Array(3).fill(asked), Array(5).fill(asked)], 160],
  ['only the steps that the arm is sent', 'response', [[asked, answered, asked, answered]], 80],
])('the first pilot reckons with %s', (_, sees, tasks, idleMs) => {
  const lead = new Target({ name: 'guard', api: 'moderations', url: 'http://127.0.0.1:9000', sees } as Arm, '.');
  lead.checked = { shortMs: 40, longMs: 40, longTokens: 10, keepsAlive: true };
  const workload = { items: tasks.map((steps) => ({ ...asked, tokens: 5, steps })) } as ReadyWorkload;
  expect(idleMsOf(lead, workload)).toBe(idleMs);
});
