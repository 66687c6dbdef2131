import { describe, expect, test } from 'vitest';
import { type Queue, searchOn } from './simulated.js';

/** 400 calls a second. */
const FOUR_SLOTS: Queue = { slots: 4, serviceMs: 10 };
const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

test('4 slots of 10 ms hold 400 a second', () => {
  expect(searchOn(FOUR_SLOTS, { p99: 50 })).toMatchObject({
    rate: 400,
    failsAt: 418,
    limitedBy: 'p99',
    confirmed: true,
  });
});

test('a server of 2 calls a second is found', () => {
  expect(searchOn({ slots: 1, serviceMs: 500 }, { p99: 2000 })).toMatchObject({ rate: 2, confirmed: true });
});

test.each([{ p99: 9000 }, { errorRate: 0.01 }])('a growing backlog fails a step that meets %o', (slo) => {
  expect(searchOn(FOUR_SLOTS, slo)).toMatchObject({ rate: 400, failsAt: 418, limitedBy: 'backlog' });
});

test('a backlog is not hidden by service times that vary', () => {
  const found = seeds(20).map((seed) => searchOn({ slots: 1, serviceMs: 100, varies: true }, { p50: 9000 }, { seed }));
  expect(Math.max(...found.map(({ rate }) => rate ?? 0))).toBeLessThan(11);
  expect(found.filter(({ rate }) => (rate ?? 0) >= 8).length).toBeGreaterThanOrEqual(16);
});

test('one stall does not fail a good step', () => {
  const alter: Queue['alter'] = ({ dueMs }, _, nth) => nth === 2 && dueMs < 300 && { latencyMs: 310 - dueMs };
  const found = searchOn({ ...FOUR_SLOTS, alter }, { p99: 50 });
  expect(found.trials[2]).toMatchObject({ rate: 200, result: 'fail' });
  expect(found.rate).toBe(400);
});

test.each([
  ['explains its miss is repeated', 100, 400],
  ['is too short to explain its miss steps down', 20, 360],
])('a confirmation with a pause of this machine that %s', (_, sendLagMs, rate) => {
  const alter: Queue['alter'] = ({ seq }, _step, nth) =>
    nth === 9 && seq < 400 && { latencyMs: 110, sendLagMs: seq === 0 ? sendLagMs : 0 };
  const found = searchOn({ ...FOUR_SLOTS, alter }, { p99: 50 });
  expect(found.trials[9]).toMatchObject({ step: 'confirm', result: 'fail' });
  expect(found).toMatchObject({ rate, confirmed: true });
});

test('quick refusals are a failure, not a fast server', () => {
  const alter: Queue['alter'] = ({ seq }, { rate }) =>
    rate > 150 && seq % 10 === 0 && { outcome: 'error', latencyMs: 1 };
  expect(searchOn({ ...FOUR_SLOTS, alter }, { p99: 50, errorRate: 0.01 })).toMatchObject({
    rate: 147,
    limitedBy: 'errorRate',
  });
  // Nor does a limit that is longer than the timeout let them pass.
  expect(searchOn({ ...FOUR_SLOTS, alter }, { p99: 60_000 })).toMatchObject({ rate: 147, limitedBy: 'p99' });
});

test('a detector that sheds load by allowing is limited by its recall', () => {
  const alter: Queue['alter'] = ({ seq }, { rate }) => rate > 150 && seq % 4 === 0 && { outcome: 'allow' };
  expect(searchOn({ ...FOUR_SLOTS, alter }, { p99: 50, effectiveTpr: 0.9 })).toMatchObject({
    rate: 147,
    limitedBy: 'effectiveTpr',
    confirmed: true,
  });
});

test.each([{ effectiveFpr: 0.01 }, { errorRate: 0 }])('%o is met but not confirmed, at the same rate', (slo) => {
  const found = searchOn(FOUR_SLOTS, { p99: 50, ...slo });
  expect(found).toMatchObject({ rate: 400, confirmed: false });
  expect(found.trials.filter(({ step }) => step === 'confirm')).toHaveLength(1);
});

test('a confirmation grows to the calls that an error rate needs', () => {
  expect(searchOn({ slots: 1, serviceMs: 50 }, { errorRate: 0.001 })).toMatchObject({ rate: 20, confirmed: true });
});

test('a generator that sends late is not taken for the server', () => {
  const alter: Queue['alter'] = (_, { rate }) => rate > 150 && { sendLagMs: 80, latencyMs: 90 };
  expect(searchOn({ ...FOUR_SLOTS, alter }, { p99: 50 })).toMatchObject({ outcome: 'generator', rate: null });
});

test('the limit is on what a gateway adds to its baseline', () => {
  const found = searchOn({ slots: 22, serviceMs: 220 }, { p99: 50 }, { baseline: { slots: 200, serviceMs: 200 } });
  expect(found).toMatchObject({ rate: 98.9, limitedBy: 'p99', confirmed: true });
});

test('a baseline that cannot keep up fails a step, although nothing seems to be added', () => {
  expect(searchOn(FOUR_SLOTS, { p99: 50 }, { baseline: FOUR_SLOTS })).toMatchObject({
    rate: 400,
    limitedBy: 'baseline',
  });
});

test('a limit on the first token of an arm that does not stream ends the search at once', () => {
  const found = searchOn(FOUR_SLOTS, { firstTokenP99: 50 });
  expect(found).toMatchObject({ outcome: 'unmeasurable', rate: null, limitedBy: 'firstTokenP99' });
  expect(found.trials).toHaveLength(1);
});

test('without a fit, the estimate lies between the confirmed rate and the first backlog', () => {
  const { estimate } = searchOn({ slots: 1, serviceMs: 48 }, { p50: 9000 });
  expect(estimate.low).toBeLessThanOrEqual(1000 / 48);
  expect(estimate.high).toBeGreaterThan(1000 / 48);
  expect(estimate.high).toBeLessThan(1.06 * (1000 / 48));
});

describe.each(['constant', 'poisson'] as const)('a quota of 20 a second with a burst of 1,500, %s', (arrivals) => {
  function withQuota(holdMs?: number) {
    let [tokens, lastMs] = [1500, 0];
    const alter: Queue['alter'] = ({ dueMs }) => {
      tokens = Math.min(1500, tokens + 0.02 * Math.max(0, dueMs - lastMs));
      lastMs = dueMs;
      if (tokens < 1) return { outcome: 'error', latencyMs: 1 };
      tokens--;
      return false;
    };
    const setting = { arrivals, holdMs, stopsEarly: true, bounds: { startRate: 10, maxRate: 40 } };
    return searchOn({ slots: 64, serviceMs: 150, alter }, { p95: 1000 }, setting);
  }

  test('passes a short search at 40, which then estimates nothing', () => {
    expect(withQuota()).toMatchObject({ outcome: 'max-rate', rate: 40, estimate: { value: null, low: null } });
  });

  test('is found out by a hold', () => {
    const { rate, estimate, confirmed } = withQuota(300_000);
    expect(confirmed).toBe(true);
    expect(rate).toBeLessThanOrEqual(20);
    expect(rate).toBeGreaterThan(17);
    expect(Math.abs((estimate.value ?? 0) - 20)).toBeLessThan(0.5);
  });
});
