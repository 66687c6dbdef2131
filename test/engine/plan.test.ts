import { expect, test } from 'vitest';
import { planRun } from '../../src/engine/plan.js';
import { Target } from '../../src/engine/target.js';
import type { ReadyWorkload } from '../../src/engine/workloads.js';
import { buildSchedule } from '../../src/load/schedule.js';
import { type LoadSpec, overrideLoad } from '../../src/scenario/load.js';

function plansOf(load: LoadSpec, latenciesMs: [number, number][]) {
  const items = Array.from({ length: 450 }, () => ({ tokens: 30 }));
  const targets = latenciesMs.map(([shortMs, longMs], index) => {
    const target = new Target({ name: `arm${index}`, api: 'moderations', url: 'http://127.0.0.1:1' }, '.');
    target.checked = { shortMs, longMs, longTokens: 30, keepsAlive: true };
    return target;
  });
  const workload = { name: 'w', items, load: overrideLoad(load) } as ReadyWorkload;
  return planRun([workload], targets, 1).flatMap(({ cells }) => cells.map(({ plan }) => plan));
}

test.each([
  [{ rate: 200 }, 5],
  [{ rate: 20 }, 3],
  [{ rate: 2 }, 1],
  [{ rate: 200, duration: '30s' }, 13],
  [{ rate: 1, duration: '1s' }, 1],
])('a cell is a whole number of passes: %j gives %i', (load, passes) => {
  expect(plansOf(load, [[5, 5]])).toMatchObject([
    { passes, calls: passes * 450, rounds: 5, warmupMs: 1000, timeoutMs: 10_000 },
  ]);
});

test('a guardrail that takes 15 s gets a warm-up to match, and all arms share its timeout', () => {
  expect(
    plansOf({ rate: 2 }, [
      [15_000, 15_000],
      [500, 500],
    ]),
  ).toMatchObject([
    { warmupMs: 150_000, timeoutMs: 300_000 },
    { warmupMs: 5000, timeoutMs: 300_000 },
  ]);
});

test('a model that loaded during the first check call does not stretch the defaults', () => {
  expect(plansOf({ rate: 2 }, [[60_000, 20]])).toMatchObject([{ warmupMs: 1000, timeoutMs: 10_000 }]);
});

test('a cell past the limit is refused', () => {
  expect(() => plansOf({ rate: 1_000_000, duration: '1h' }, [[1, 1]])).toThrow(/limit of 50,000,000/);
});

test.each([
  [{ passes: 1 }, 2],
  [{ duration: '10s' }, 2],
  [{ passes: 1, rate: 5 }, 5],
])('a cell that replays only the slow opening of a trace has the rate that it names: %j', (load, rate) => {
  const gapsMs = Float64Array.from({ length: 220 }, (_, index) => (index < 20 ? 500 : 5));
  const items = Array.from({ length: 20 }, () => ({ tokens: 30 }));
  const workload = { name: 'w', items, load: overrideLoad(load), arrivals: { kind: 'trace', gapsMs, meanGapMs: 50 } };
  const target = new Target({ name: 'arm', api: 'moderations', url: 'http://127.0.0.1:1' }, '.');
  const [{ arrivals, cells }] = planRun([workload as ReadyWorkload], [target], 1);
  expect(cells[0].plan).toMatchObject({ rate, calls: 20 });
  const { dueMs } = buildSchedule({ arrivals, rate, firstSeq: 0, calls: 20, warmupMs: 0, key: [] });
  expect(dueMs[19]).toBeCloseTo(19_000 / rate);
});
