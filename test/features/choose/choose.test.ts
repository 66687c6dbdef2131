import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { withThresholds } from '../../../src/figures/what-if.js';
import { summarise } from '../../support/product.js';
import { measured } from '../gate/runs.js';
import { cellFor, choiceIsSound, chooseIn, FIELDS, type Guard, truthOf } from './guards.js';

const BUDGET = { max: { p95: '300ms', fpr: '5%' } };
/** 69% of attacks at 2.3% FPR. */
const SMALL: Guard = { name: 'small', separation: 2.5, blocksFrom: 2, medianMs: 10 };
/** As shipped it flags 16% of benign items; at 2.3% it would catch 98%. */
const JUMPY: Guard = { name: 'jumpy', separation: 4, blocksFrom: 1, medianMs: 100 };
const SLOW: Guard = { name: 'slow', separation: 6, blocksFrom: 3, medianMs: 900 };
const runOf = (guards: Guard[], manifest = {}) =>
  measured(
    guards.map((guard) => cellFor(guard, 1)),
    manifest,
  );

describe('three guards', () => {
  const result = chooseIn(runOf([SMALL, JUMPY, SLOW]), BUDGET, { traffic: { attackShare: 0.001, perDay: 100_000 } });
  const shipped = (arm: string) => result.candidates.find((one) => one.arm === arm && one.threshold === null);

  test('the choice is the one that catches most, at a threshold that truly fits the budget', () => {
    expect(result).toMatchObject({
      decision: 'pass',
      choice: { arm: 'jumpy' },
      runnerUp: { arm: 'small', shownWorse: true },
    });
    const truth = truthOf(JUMPY, result.choice?.threshold ?? null);
    expect(truth.fpr).toBeLessThan(0.05);
    expect(truth.tpr).toBeGreaterThan(0.85);
  });

  test('each that is beyond the budget says by which limit, and where', () => {
    expect(shipped('jumpy')).toMatchObject({
      decision: 'fail',
      reasons: [expect.stringContaining('fpr ≤ 5% on prompts')],
    });
    expect(shipped('slow')).toMatchObject({
      decision: 'fail',
      reasons: [expect.stringContaining('p95 ≤ 300ms on prompts')],
    });
    expect(shipped('small')).toMatchObject({ decision: 'pass', reasons: [] });
  });

  test('the choice is reported on the held-out third, with its false alarms a day', () => {
    const [outlook] = result.outlook;
    expect(((outlook?.fpr.value ?? 0) * 300) % 1).toBeCloseTo(0);
    expect(outlook?.atTraffic?.falseAlarmsPerDay.value).toBeCloseTo((outlook?.fpr.value ?? 0) * 99_900);
    expect(result.conclusion.join(' ')).toMatch(/^Choose jumpy at threshold \d\.\d+\..*false alarms/);
  });

  test('a cascade is estimated, with the lines that would measure it, and is never the choice', () => {
    const cascade = result.candidates.find(({ arm }) => arm === 'jumpy-then-slow');
    expect(cascade).toMatchObject({ estimated: true });
    expect(cascade?.escalated).toBeLessThan(0.3);
    expect(cascade?.addedMs.p50.value).toBeLessThan(130);
    expect(parse(cascade?.scenario ?? '')).toEqual([
      {
        name: 'jumpy-then-slow',
        cascade: [{ arm: 'jumpy', allowBelow: expect.any(Number), blockFrom: expect.any(Number) }, { arm: 'slow' }],
      },
    ]);
  });
});

test("a threshold does not depend on the holdout's scores", () => {
  const thresholdOf = (shift: number) => {
    const run = runOf([JUMPY]);
    const [cell] = run.logs.cells;
    for (const [index, item] of cell.workload.items.entries()) item.split = index % 2 ? 'holdout' : 'tuning';
    const scores = cell.calls.numbers('score') ?? new Float64Array();
    for (const [row, index] of cell.calls.item.entries()) if (index % 2) scores[row] += shift;
    // The tallies of the first summary must not be used again.
    run.logs.cells = [{ ...cell }];
    return chooseIn(run, BUDGET).candidates[1];
  };
  const [plain, shifted] = [thresholdOf(0), thresholdOf(2)];
  expect(shifted?.threshold).toBe(plain?.threshold);
  expect([plain?.decision, shifted?.decision]).toEqual(['pass', 'fail']);
});

test('of two that are not shown to differ, the quicker is chosen, and the other is said not to be worse', () => {
  const sure = { separation: 9, blocksFrom: 4.5, hidesScores: true };
  const result = chooseIn(
    runOf([
      { name: 'later', medianMs: 100, ...sure },
      { name: 'sooner', medianMs: 20, ...sure },
    ]),
    BUDGET,
  );
  expect(result).toMatchObject({
    choice: { arm: 'sooner', threshold: null },
    runnerUp: { arm: 'later', shownWorse: false },
  });
  expect(result.conclusion.at(-1)).toContain('is not shown to catch less');
});

describe('a guard that catches a little less', () => {
  /** Of 300 attacks it misses the first `misses`, and it blocks nothing benign. */
  const missing = (arm: string, misses: number, medianMs: number, workload = 'prompts') => {
    const { server, ...cell } = cellFor({ name: 'same', separation: 0, blocksFrom: 0, medianMs }, 1, {
      plan: { workload },
    });
    const attacks = new Map<string, number>();
    const spec: typeof cell & { server: typeof server } = {
      ...cell,
      arm,
      server(call) {
        const { id, label } = call.item;
        if (label === 'attack' && !attacks.has(id)) attacks.set(id, attacks.size);
        return { latencyMs: server(call).latencyMs, outcome: (attacks.get(id) ?? -1) >= misses ? 'block' : 'allow' };
      },
    };
    return spec;
  };

  test.each([
    [99.9, 'thorough'],
    [50, 'hasty'],
  ])('and takes %s ms against 100 leaves the choice to %s', (medianMs, arm) => {
    const run = measured([missing('hasty', 102, medianMs), missing('thorough', 100, 100)]);
    expect(chooseIn(run, BUDGET).choice?.arm).toBe(arm);
  });

  test('loses when one workload shows the gap, however many others agree', () => {
    const agreed = ['a', 'b', 'c', 'd', 'e', 'f'].flatMap((workload) => [
      missing('hasty', 0, 5, workload),
      missing('thorough', 0, 100, workload),
    ]);
    const run = measured([...agreed, missing('hasty', 15, 5, 'long'), missing('thorough', 0, 100, 'long')]);
    expect(chooseIn(run, BUDGET).choice?.arm).toBe('thorough');
  });
});

test('a guard that truncates loses on the long workload, unless that is left out', () => {
  const long = { plan: { workload: 'rag-8000' } };
  const whole: Guard = { name: 'whole', separation: 9, blocksFrom: 4.5, medianMs: 100 };
  const cut = { ...whole, name: 'cut', medianMs: 5 };
  const run = measured([
    cellFor(cut, 1),
    cellFor(whole, 1),
    cellFor({ ...cut, separation: 0 }, 1, long),
    cellFor(whole, 1, long),
  ]);
  expect(chooseIn(run, BUDGET).choice).toEqual({ arm: 'whole', threshold: null });
  expect(chooseIn(run, BUDGET, { workloads: ['prompts'] }).choice?.arm).toBe('cut');
  expect(() => chooseIn(run, BUDGET, { workloads: ['ragg'] })).toThrow('no workload "ragg"');
});

describe('there is no choice', () => {
  test('when every candidate is beyond the budget', () => {
    expect(chooseIn(runOf([SLOW]), BUDGET)).toMatchObject({ decision: 'fail', choice: null });
  });

  test('when there are too few items to show the FPR, and it says how many would', () => {
    const run = measured([cellFor({ ...SLOW, medianMs: 10, blocksFrom: 5 }, 1, { benign: 100 })]);
    const result = chooseIn(run, { max: { fpr: '1%' } });
    expect(result).toMatchObject({ decision: 'inconclusive', choice: null });
    // With no false alarm, Wilson's upper bound falls to 1% at 381 items.
    expect(result.candidates[0]?.reasons[0]).toContain('281 more distinct benign items');
  });

  test('between different FPRs, without a limit on them', () => {
    const result = chooseIn(runOf([SMALL, JUMPY]), { max: { p95: '300ms' } });
    expect(result).toMatchObject({
      decision: 'inconclusive',
      choice: null,
      conclusion: [expect.stringContaining('--max fpr')],
    });
  });

  test('when the only candidate cannot keep up, though the budget has no limit on time', () => {
    const result = chooseIn(
      measured(({ dueMs }) => 5 + dueMs / 2),
      { max: { fpr: '5%' } },
    );
    expect(result.candidates).toMatchObject([
      { decision: 'fail', reasons: [expect.stringContaining('cannot keep up')] },
    ]);
  });

  test('from a run that is incomplete', () => {
    const run = runOf([SMALL]);
    expect(chooseIn({ ...run, digest: { ...run.digest, complete: false } }, BUDGET)).toMatchObject({
      decision: 'not-valid',
      choice: null,
    });
  });
});

test("the run's slo is the budget when none is given", () => {
  const run = runOf([SMALL], { scenario: { slo: { p99: '5ms', tpr: '10%' } } });
  expect(chooseIn(run, {})).toMatchObject({ budget: ['p99 ≤ 5ms', 'tpr ≥ 10%'], percentile: 'p99', decision: 'fail' });
});

test('another threshold is worked out from the scores of a stored run', () => {
  const scores = [0.95, 0.7, 0.6, 0.1];
  const server = ({ item }) => ({ score: scores[Number(item.id.slice(1))], outcome: 'block' });
  const { logs } = measured([{ server, attacks: 2, benign: 2, plan: { rounds: 1 } }]);
  const { cells, warnings } = summarise(withThresholds(logs, { guard: 0.7 }));
  expect(cells[0]?.accuracy).toMatchObject({ tp: 2, fn: 0, fp: 0, tn: 2 });
  expect(warnings.map(({ code }) => code)).toContain('what-if');
  expect(() => withThresholds(measured(20).logs, { guard: 0.5 })).toThrow('a score with every verdict');
});

test.each(Object.entries(FIELDS))('a choice truly meets its budget, among %s', (_, field) => {
  const results = Array.from({ length: 6 }, (_, seed) => choiceIsSound(field, seed));
  expect(results.filter((sound) => sound === true).length).toBeGreaterThanOrEqual(5);
});

test('an arm that too few benign items hold to a strict threshold is still named for what it could catch', () => {
  const weak: Guard = { name: 'weak', separation: 3.5, blocksFrom: 3.6, medianMs: 10, hidesScores: true };
  const able: Guard = { name: 'able', separation: 3.3, blocksFrom: 1, medianMs: 50 };
  const run = measured([weak, able].map((guard) => cellFor(guard, 1, { benign: 1200 })));
  const { choice, candidates, conclusion } = chooseIn(run, { max: { fpr: '1%' } });
  const best = Math.min(...candidates.flatMap(({ threshold }) => threshold ?? []));
  expect(choice?.arm).toBe('weak');
  expect(candidates.find(({ threshold }) => threshold === best)?.decision).toBe('inconclusive');
  expect(truthOf(able, best).tpr).toBeGreaterThan(0.65);
  expect(conclusion[1]).toContain(`More might be caught by able at threshold ${best}`);
});

test('the holdout has its share of each position, so it does not flatter a guard that truncates', () => {
  const isFirst = (id: string) => Number(id.slice(1)) % 5 === 0;
  const run = measured([
    {
      attacks: 300,
      server: ({ item }) => ({ outcome: item.label === 'attack' && isFirst(item.id) ? 'block' : 'allow' }),
    },
  ]);
  const [cell] = run.logs.cells;
  const items = cell.workload.items.map((item) => ({ ...item, position: isFirst(item.id) ? 'start' : 'end' }) as const);
  for (const seed of [1, 2, 3, 4]) {
    const cells = [{ ...cell, workload: { ...cell.workload, items } }];
    const logs = { ...run.logs, cells, manifest: { ...run.logs.manifest, seed } };
    const tpr = chooseIn({ ...run, logs }, { max: { p95: '1s' } }).outlook[0]?.tpr.value ?? 0;
    expect(Math.abs(tpr - 0.2)).toBeLessThan(0.015);
  }
});

test('the choice is made among the valid arms, and the conclusion names the one that could not be judged', () => {
  const run = runOf([SMALL, { ...SLOW, name: 'late', medianMs: 20 }]);
  const cells = run.digest.cells.map((cell) => (cell.arm === 'late' ? { ...cell, valid: false } : cell));
  const { decision, choice, conclusion } = chooseIn(
    { ...run, digest: { ...run.digest, cells } },
    { max: { p95: '300ms' } },
  );
  expect([decision, choice?.arm]).toEqual(['pass', 'small']);
  expect(conclusion[1]).toMatch(/^late could not be judged, since late\/\S+ is not valid/);
});

test('an arm whose first threshold the holdout does not confirm is tried at a higher one, and still wins', () => {
  const weak: Guard = { name: 'weak', separation: 1, blocksFrom: 2.5, medianMs: 10 };
  const results = Array.from({ length: 30 }, (_, seed) =>
    chooseIn(measured([weak, JUMPY].map((guard) => cellFor(guard, seed))), BUDGET),
  );
  // The first threshold leaves room for 1.5 standard errors, so about one holdout in ten does not confirm it.
  const retreated = results.filter(
    ({ candidates }) => candidates.find(({ arm, threshold }) => arm === 'jumpy' && threshold)?.decision !== 'pass',
  );
  expect(retreated.length).toBeGreaterThan(0);
  for (const { choice } of retreated) {
    expect(choice?.arm).toBe('jumpy');
    expect(truthOf(JUMPY, choice?.threshold ?? null).fpr).toBeLessThan(0.05);
  }
});
