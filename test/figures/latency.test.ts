import { describe, expect, test } from 'vitest';
import { coreFigures } from '../../src/figures/cell.js';
import { cellWarnings } from '../../src/figures/cell-warnings.js';
import { gradeSendLag } from '../../src/load/send-lag.js';
import type { CallRecord } from '../../src/store/call-record.js';
import type { CellData } from '../../src/store/run.js';
import { cellOf, runOf } from '../support/cells.js';

const T_4 = 2.7764451051977987;
const figuresOf = (cell: CellData, ...others: CellData[]) => coreFigures(cell, runOf(cell, ...others));
const codesOf = (cell: CellData, ...others: CellData[]) =>
  cellWarnings(figuresOf(cell, ...others)).map(({ code }) => code);
const byRound = (ms: number[]) => (seq: number) => ({ latencyMs: ms[Math.floor(seq / 100)] });

test('percentiles are exact and nearest-rank', () => {
  const { latencyMs } = figuresOf(cellOf('a', 1000, (seq) => ({ latencyMs: ((seq * 387) % 1000) + 1 })));
  expect([latencyMs.p50.value, latencyMs.p95.value, latencyMs.p99.value]).toEqual([500, 950, 990]);
});

test.each([5, 1])('the interval is the wider of five sections, in logs, and the share, with %i rounds', (rounds) => {
  const replicates = [10, 12, 9, 11, 10];
  const { latencyMs, roundsBy, ...figures } = figuresOf(cellOf('a', 500, byRound(replicates), { plan: { rounds } }));
  const halfWidth = T_4 * Math.sqrt(replicates.reduce((sum, ms) => sum + Math.log(ms / 10) ** 2, 0) / 20);
  // Sections would reach below the fastest call, and the share of slower calls reaches further up than they do.
  expect(10 * Math.exp(-halfWidth)).toBeLessThan(9);
  expect(latencyMs.p50).toMatchObject({ low: 9, high: 12 });
  const ofP99 = T_4 * Math.sqrt(replicates.reduce((sum, ms) => sum + Math.log(ms / 12) ** 2, 0) / 20);
  expect(latencyMs.p99.low).toBeCloseTo(12 * Math.exp(-ofP99), 2);
  expect(latencyMs.p99.high).toBeCloseTo(12 * Math.exp(ofP99), 2);
  expect(figures.rounds.map((round) => [round.calls, round.latencyMs.p50])).toEqual(replicates.map((ms) => [100, ms]));
  expect(roundsBy).toBe(rounds === 5 ? 'round' : 'time');
});

describe('there is no upper bound', () => {
  test.each([
    [59, null, null],
    [60, 1, null],
    [299, 1, null],
    [300, 1, 1],
  ])('for too few calls: %i', (calls, p95, p99) => {
    expect(figuresOf(cellOf('a', calls, () => ({}))).latencyMs).toMatchObject({
      p50: { high: 1 },
      p95: { high: p95 },
      p99: { high: p99 },
    });
  });

  test('when one replicate is censored, though the estimate is not', () => {
    const { latencyMs, rounds } = figuresOf(cellOf('a', 500, (seq) => (seq < 2 ? { outcome: 'error' } : {})));
    expect(latencyMs.p99).toMatchObject({ value: 1, high: null, censored: false });
    expect(rounds[0].latencyMs).toEqual({ p50: 1, p95: 1, p99: null });
  });

  test('when it would pass the timeout', () => {
    const { latencyMs } = figuresOf(cellOf('a', 500, byRound([90, 50, 99, 60, 95]), { plan: { timeoutMs: 100 } }));
    expect(latencyMs.p50).toMatchObject({ value: 90, high: null });
  });
});

describe('added latency over a baseline', () => {
  const against = (own: (seq: number) => Partial<CallRecord>, base: (seq: number) => Partial<CallRecord>) =>
    [cellOf('railed', 500, own, { arm: { baseline: 'model' } }), cellOf('model', 500, base)] as const;

  test('leaves blocked calls out on both sides', () => {
    // The blocked items are also the model's slowest.
    const blocked = (seq: number) => seq % 5 < 3;
    const [railed, model] = against(
      (seq) => (blocked(seq) ? { outcome: 'block', latencyMs: 1 } : { latencyMs: 27 }),
      (seq) => ({ latencyMs: blocked(seq) ? 90 : 20 }),
    );
    expect(figuresOf(railed, model)).toMatchObject({
      addedMs: { p50: { value: 7, low: 7, high: 7 }, p99: { value: 7, high: null } },
      addedCalls: 200,
      timeToBlockMs: { p50: { value: 1 } },
    });
    expect(codesOf(railed, model)).toContain('blocks-lighten-load');
    expect(figuresOf(model, railed)).toMatchObject({ addedMs: null, addedBasis: null });
  });

  test('is a difference of percentiles, not a percentile of differences', () => {
    const cells = against(
      (seq) => ({ latencyMs: 105 - (seq % 100) }),
      (seq) => ({ latencyMs: 1 + (seq % 100) }),
    );
    expect(figuresOf(...cells).addedMs?.p99.value).toBe(5);
  });

  test('cancels drift that the rounds share', () => {
    const { addedMs } = figuresOf(...against(byRound([15, 26, 35, 44, 55]), byRound([10, 20, 30, 40, 50])));
    expect(addedMs?.p50.high).toBeCloseTo(5 + T_4 * Math.sqrt(2 / 20), 2);
  });

  test('is unknown against a censored baseline, and a lower bound when censored itself', () => {
    const failing = (seq: number) => (seq % 20 === 0 ? { outcome: 'timeout' as const } : {});
    expect(figuresOf(...against(() => ({}), failing)).addedMs?.p99).toMatchObject({
      value: null,
      low: null,
      high: null,
    });
    expect(figuresOf(...against(failing, () => ({}))).addedMs?.p99).toMatchObject({
      value: 9999,
      high: null,
      censored: true,
    });
  });

  test('is unknown when every call was blocked', () => {
    const cells = against(
      () => ({ outcome: 'block' }),
      () => ({}),
    );
    expect(figuresOf(...cells).addedMs?.p50.value).toBeNull();
  });
});

test.each([
  [0.9, 1, 'fine'],
  [1.1, 12, 'fine'],
  [1.1, 10, 'noticeable'],
  [9.9, 10, 'noticeable'],
  [51, 5000, 'noticeable'],
  [11, 45, 'noticeable'],
  [11, 43, 'spoiled'],
])('a send lag of %d ms in calls of %d ms is %s', (sendLagMs, latencyMs, verdict) => {
  expect(gradeSendLag(sendLagMs, latencyMs)).toBe(verdict);
  const codes = codesOf(cellOf('a', 500, () => ({ sendLagMs, latencyMs }))).filter((code) => code !== 'short-turns');
  expect(codes).toEqual({ fine: [], noticeable: ['send-lag'], spoiled: ['generator-overloaded'] }[verdict]);
});

test('a turn under twenty median latencies is warned of', () => {
  expect(codesOf(cellOf('a', 500, () => ({ latencyMs: 51 })))).toEqual(['short-turns']);
  expect(codesOf(cellOf('a', 500, () => ({ latencyMs: 49 })))).toEqual([]);
});

test('a cell whose baseline was timed late is not valid either', () => {
  const railed = cellOf('railed', 500, () => ({ latencyMs: 20 }), { arm: { baseline: 'model' } });
  const model = cellOf('model', 500, () => ({ latencyMs: 40, sendLagMs: 20 }));
  expect(figuresOf(railed, model)).toMatchObject({ valid: false, flaws: ['baseline-not-valid'] });
});
