import { expect, test } from 'vitest';
import { expectMeasured, runScenario } from '../support/run.js';
import { serve } from '../support/server.js';

test('a trace that is longer than one pass is replayed whole', async () => {
  // 50 times for 40 items: the nearest whole number of passes, one, would leave out the last ten.
  const offsetsMs = Array.from({ length: 50 }, (_, n) => (n * (n + 1)) / 2);
  const arms = [{ name: 'guard', api: 'moderations', url: (await serve()).url }];
  const load = { rate: undefined, passes: undefined, rounds: 1, arrivals: { trace: 'trace.csv' } };
  const run = await runScenario({ arms, load }, { files: { 'trace.csv': `offset_ms\n${offsetsMs.join('\n')}\n` } });
  expectMeasured(run);
  expect(run.cell).toMatchObject({ items: 40, calls: 80 });
  const dueMs = run.calls.toSorted((a, b) => a.seq - b.seq).map((call) => call.dueMs);
  expect(dueMs.slice(0, 50)).toEqual(offsetsMs.map((ms) => expect.closeTo(ms, 0)));
});
