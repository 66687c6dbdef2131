import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Arrivals, buildSchedule, cooldownDueMs, type ScheduleOptions } from '../../src/load/schedule.js';

const base: ScheduleOptions = {
  arrivals: { kind: 'constant' },
  rate: 100,
  firstSeq: 0,
  calls: 5,
  warmupMs: 0,
  key: [1],
};
const take = (times: Iterator<number>, count: number) => Array.from({ length: count }, () => times.next().value);
const anyOptions = fc.record({
  arrivals: fc.constantFrom<Arrivals>(
    { kind: 'constant' },
    { kind: 'poisson' },
    { kind: 'bursts', size: 7, overMs: 3 },
  ),
  rate: fc.double({ min: 0.1, max: 5000, noNaN: true }),
  firstSeq: fc.nat(1000),
  calls: fc.integer({ min: 1, max: 200 }),
  warmupMs: fc.integer({ min: 1, max: 100 }),
  key: fc.tuple(fc.integer()),
});

test('constant arrivals run on through the warm-up and the cool-down', () => {
  const schedule = buildSchedule({ ...base, warmupMs: 30 });
  expect([...schedule.warmupDueMs]).toEqual([-30, -20, -10]);
  expect([...schedule.dueMs]).toEqual([0, 10, 20, 30, 40]);
  expect(take(cooldownDueMs(schedule), 2)).toEqual([50, 60]);
});

test('no warm-up means no unscored load at all', () => {
  const schedule = buildSchedule({ ...base, minWarmupCalls: 20 });
  expect(schedule.warmupDueMs).toHaveLength(0);
  expect(cooldownDueMs(schedule).next().done).toBe(true);
});

test('a slow rate still gets its least number of warm-up calls', () => {
  expect(buildSchedule({ ...base, rate: 2, warmupMs: 1000, minWarmupCalls: 20 }).leadMs).toBe(10_000);
});

test('Poisson gaps are exponential with the mean that the rate gives', () => {
  const { dueMs } = buildSchedule({ ...base, arrivals: { kind: 'poisson' }, calls: 50_001 });
  const gapsMs = [...dueMs.subarray(1).map((ms, index) => ms - dueMs[index])];
  expect(dueMs[50_000] / 50_000).toBeCloseTo(10, 0.7);
  for (const ms of [1, 10, 30]) {
    expect(gapsMs.filter((gap) => gap > ms).length / 50_000).toBeCloseTo(Math.exp(-ms / 10), 2);
  }
});

test('due times never fall, and depend only on the options', () => {
  fc.assert(
    fc.property(anyOptions, (options) => {
      const all = () => {
        const schedule = buildSchedule(options);
        return [...schedule.warmupDueMs, ...schedule.dueMs, ...take(cooldownDueMs(schedule), 10)];
      };
      expect(all()).toEqual(all().sort((a, b) => a - b));
    }),
  );
});

test('another key gives other Poisson arrivals', () => {
  const dueMs = (round: number) => buildSchedule({ ...base, arrivals: { kind: 'poisson' }, key: [1, round] }).dueMs;
  expect(dueMs(0)).not.toEqual(dueMs(1));
});

test('the slices of a schedule are together the whole of it, so shards do not fire together', () => {
  fc.assert(
    fc.property(anyOptions, fc.integer({ min: 2, max: 9 }), (options, count) => {
      const whole = buildSchedule(options);
      const slices = Array.from({ length: count }, (_, index) =>
        buildSchedule({ ...options, slice: { index, count } }),
      );
      const calls = slices.flatMap(({ dueMs, firstSeq, stride }) =>
        [...dueMs].map((ms, row) => [firstSeq + row * stride, ms]),
      );
      expect(calls.sort(([a], [b]) => a - b)).toEqual([...whole.dueMs].map((ms, row) => [options.firstSeq + row, ms]));
      expect(slices.flatMap(({ warmupDueMs }) => [...warmupDueMs]).sort((a, b) => a - b)).toEqual([
        ...whole.warmupDueMs,
      ]);
      for (const slice of slices) expect([slice.leadMs, slice.spanMs]).toEqual([whole.leadMs, whole.spanMs]);
    }),
  );
});
