import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.js';
import { comparisonPage } from '../../../src/features/compare/page.js';
import { markdownComparison, terminalComparison } from '../../../src/features/compare/tables.js';
import { measured } from '../gate/runs.js';

/** Arm a takes 100 ms a call, and b `msOfB`. */
function compared(ofA: object, ofB: object, msOfB = 50) {
  const run = measured([
    { arm: 'a', server: 100 },
    { arm: 'b', server: msOfB },
  ]);
  for (const [index, serving] of [ofA, ofB].entries()) Object.assign(run.digest.cells[index].serving, serving);
  return compareRuns([run]);
}
const cached = (cachedShare: number | null) => ({ cache: { cachedShare } });
const split = (totalMs: number, queueMs: number | null, inferenceMs: number, restMs: number) => ({
  time: { totalMs, clientMs: 0, queueMs, inferenceMs, restMs },
});
const WIN = 'b is faster than a at p50, p95 and p99';

test.each([
  [cached(0), cached(0.415), 'b has more of its prompt tokens cached (41.5% against 0%)'],
  [cached(0.9), cached(0.94), 'b has more of its prompt tokens cached (94.0% against 90.0%)'],
  [cached(null), cached(0.5), 'b has more of its prompt tokens cached (50.0% against a share that is not reported)'],
  [cached(0), { ...cached(null), promptTokens: 90 }, 'b does not report how much of its prompts was cached'],
  [{ promptTokens: 2000 }, { promptTokens: 250 }, 'b reads fewer prompt tokens (250 against 2,000)'],
  [{ completionTokens: 200 }, { completionTokens: 120 }, 'b writes fewer tokens (120 against 200)'],
  [split(100, 55, 44, 1), split(50, 10, 39, 1), "a waits longer in its server's queue (55.0 ms against 10.0)"],
  [
    split(100, 0, 40, 60),
    split(50, 0, 40, 10),
    'a spends longer outside the queue and the model (60.0 ms against 10.0)',
  ],
])('a win is qualified by %j against %j', (a, b, words) => {
  expect(compared(a, b).pairs[0]?.sentence).toBe(`${WIN}, but ${words}, which could explain it.`);
});

test.each([
  ['the loser has more cached', cached(0.4), cached(0)],
  ['the shares are close', cached(0.3), cached(0.32)],
  ['the counts are close', { promptTokens: 200 }, { promptTokens: 198 }],
  ['the gap is in inference', split(100, 5, 94, 1), split(50, 1, 48, 1)],
  ['one rest holds a queue that is not reported', split(100, null, 40, 60), split(50, 9, 40, 1)],
])('a win stands alone when %s', (_, a, b) => {
  expect(compared(a, b).pairs[0]?.sentence).toBe(`${WIN}.`);
});

test('either side can be the winner, and a tie needs no explanation', () => {
  expect(compared(cached(0.4), cached(0), 200).pairs[0]?.sentence).toContain('but a has more of its prompt tokens');
  expect(compared(cached(0.4), cached(0), 100).pairs[0]?.sentence).toBe('No difference shown between a and b.');
});

test('every format shows the work of both sides', () => {
  const comparison = compared({ ...cached(0.125), promptTokens: 777 }, { ...cached(0), ...split(50, 12.3, 36.7, 1) });
  expect(comparison.pairs[0]?.serving).toMatchObject({
    a: { cachedShare: 0.125, queueMs: null },
    b: { queueMs: 12.3 },
  });
  for (const text of [terminalComparison, markdownComparison, comparisonPage].map((render) => render(comparison))) {
    for (const shown of ['12.5%', '777', '12.3', '36.7']) expect(text).toContain(shown);
  }
});

test('a win on the first token alone, or between two gateways, is qualified too', () => {
  const sentence = (role: string, [a, b]: object[]) => {
    const run = measured([
      { arm: 'a', role, server: () => a },
      { arm: 'b', role, server: () => b },
    ]);
    Object.assign(run.digest.cells[0].serving, cached(0));
    Object.assign(run.digest.cells[1].serving, cached(0.8));
    return compareRuns([run]).pairs[0]?.sentence;
  };
  const caveat = 'but b has more of its prompt tokens cached (80.0% against 0%), which could explain it';
  const starts = [90, 30].map((firstTokenMs) => ({ latencyMs: 200, firstTokenMs }));
  expect(sentence('model', starts)).toContain(`first token (90.0 ms against 30.0 at p50), ${caveat}`);
  expect(sentence('gateway', [{ latencyMs: 100 }, { latencyMs: 50 }])).toContain(caveat);
});

test('a side whose replays came from a cache is not praised alone', () => {
  const run = measured([
    { arm: 'a', server: 100, plan: { passes: 5 } },
    { arm: 'b', server: ({ seq }) => (seq < 450 ? 200 : 2), plan: { passes: 5 } },
  ]);
  expect(compareRuns([run]).pairs[0]?.sentence).toMatch(/^b answers replayed items much faster than new ones/);
});
