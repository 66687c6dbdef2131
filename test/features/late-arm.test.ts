import { expect, test } from 'vitest';
import { compareRuns } from '../../src/features/compare/compare.js';
import { trendOf } from '../../src/features/trend/series.js';
import { runAnswer } from '../../src/render/terminal-answer.js';
import { chooseIn } from './choose/guards.js';
import { measured } from './gate/runs.js';

/** Two arms, of which the first had every call sent `lagMs` late. */
const arms = (firstMs: number, lagMs: number, secondMs: number) =>
  measured([
    { arm: 'first', server: () => ({ latencyMs: firstMs + lagMs, sendLagMs: lagMs }) },
    { arm: 'second', server: secondMs },
  ]);
const latenessIn = ({ warnings }: ReturnType<typeof compareRuns>) =>
  warnings.flatMap(({ code, message }) => (code === 'send-lag' ? message : []));

test.each([
  [20, 'no difference shown'],
  [24, 'no difference shown'],
  [28, 'no difference shown'],
  [10, 'faster'],
  [40, 'slower'],
])('against 20 ms that read 28, a server of %i ms is: %s', (ms, finding) => {
  const comparison = compareRuns([arms(20, 8, ms)]);
  expect(comparison.pairs).toMatchObject([{ findings: { p50: finding }, generatorErrorMs: { p50: -8 } }]);
  expect(latenessIn(comparison)).toEqual([
    "railgauge's own lateness added 8.00 ms more to the p50 of first than of second. Measure again on a quieter machine.",
  ]);
});

test('lateness that is slight, or the same on both sides, changes nothing', () => {
  const both = measured([20, 24].map((ms) => ({ arm: `${ms}`, server: () => ({ latencyMs: ms + 8, sendLagMs: 8 }) })));
  for (const comparison of [both, arms(20, 0.5, 24)].map((run) => compareRuns([run]))) {
    expect(comparison.pairs[0]?.findings?.p50).toBe('slower');
    expect(latenessIn(comparison)).toEqual([]);
  }
});

test('lateness of under a twentieth is told of when it hides a difference', () => {
  expect(latenessIn(compareRuns([arms(50, 2, 52)]))).toHaveLength(1);
});

test.each([
  ['hides no slowdown', [10, 3], [13, 0], [{ before: 10, after: 13, worse: true }]],
  ['makes none', [10, 0], [10, 3], []],
])('in a trend, lateness %s', (_, before, after, changes) => {
  const nights = Array.from({ length: 8 }, (_, night) => {
    const [ms, sendLagMs] = night < 4 ? before : after;
    const startedAt = `2026-03-0${night + 1}T02:00:00Z`;
    return measured(() => ({ latencyMs: ms + sendLagMs, sendLagMs }), { startedAt });
  });
  const { series, warnings } = trendOf(nights);
  expect(series.find(({ metric }) => metric === 'p50')?.changes).toMatchObject(changes);
  expect(warnings).toMatchObject([{ message: expect.stringContaining('ran late in 4 runs') }]);
});

test('a stream that was sent late is not called slower to its first token', () => {
  const stream = (sendLagMs: number) => () => ({
    latencyMs: 5000 + sendLagMs,
    firstTokenMs: 20 + sendLagMs,
    sendLagMs,
  });
  const comparison = compareRuns([measured([0, 8].map((lagMs) => ({ arm: `lag-${lagMs}`, server: stream(lagMs) })))]);
  expect(comparison.pairs[0]?.qualifiers).toEqual([]);
  expect(latenessIn(comparison)[0]).toContain('8.00 ms more to the p50 of the first token of lag-8');
});

test('a run calls no arm the quickest because the other was sent late', () => {
  expect(runAnswer(arms(20, 8, 20).summary, []).text).toContain('second is not clearly quicker than first');
  expect(runAnswer(arms(20, 8, 10).summary, []).text).toContain('second is the quickest');
});

test('of two that catch the same, choose takes the one whose server is quicker', () => {
  const { choice, conclusion } = chooseIn(arms(20, 8, 24), { max: { p95: '100ms' } });
  expect(choice?.arm).toBe('first');
  expect(conclusion[1]).toMatch(/^8(\.0+)? ms of the time of first is railgauge's own lateness/);
});
