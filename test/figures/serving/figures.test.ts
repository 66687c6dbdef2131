import { describe, expect, test } from 'vitest';
import { servingFigures } from '../../../src/figures/serving/figures.js';
import { servingTables } from '../../../src/render/serving-tables.js';
import { cell, items, runOf } from '../accuracy/cells.js';

const four = items(4, 'benign');
const salted = { arm: { cacheControl: 'salt' }, plan: { cache: 'template' } };
const figures = (one, others = [], saturated = false) =>
  servingFigures(one, runOf([one, ...others]), saturated).serving;
const of = (calls: object[], options = {}) =>
  cell(items(calls.length, 'benign'), (_, index) => ({ outcome: 'allow', ...calls[index] }), options);
const scrape = (round: number, when: string, fields: object) => ({
  type: 'metrics',
  cell: 'c',
  round,
  when,
  ...fields,
});

test('nothing is made up for replies that say nothing', () => {
  const plain = cell(four, () => false, { arm: { cacheControl: 'none' }, plan: { cache: 'template' } });
  const serving = figures(plain);
  expect(serving).toMatchObject({ stages: [], time: null, promptTokens: null, costPer1000Calls: null, metrics: null });
  expect(serving.cache.cachedShare).toBeNull();
  expect(servingTables({ cells: [{ id: 'c', arm: 'guard', serving }] })).toEqual([]);
});

describe('a gateway', () => {
  const block = (stage?: string, rest = {}) => ({ outcome: 'block', stage, ...rest });
  const gateway = of(
    [
      block('input', { inputStageMs: 10, inputStageTokens: 100 }),
      block('input', { inputStageMs: 30, inputStageTokens: 200 }),
      block('output', { inputStageMs: 20, outputStageMs: 5, leakedChars: 80, verdictMs: 90 }),
      block('model'),
      block(),
      { outcome: 'error', inputStageMs: 999 },
    ],
    { arm: { name: 'railed', role: 'gateway', baseline: 'model' }, plan: { timeoutMs: 1000 } },
  );
  const model = of([block('model'), {}, { outcome: 'timeout' }, block('model'), {}, {}], { arm: { name: 'model' } });
  const serving = figures(gateway, [model]);

  test('has blocks, times and tokens for each stage', () => {
    expect(serving.stages).toMatchObject([
      { stage: 'input', blocks: 2, ms: { calls: 3, p50: { value: 20 }, p99: { value: 30 } }, tokens: 150 },
      { stage: 'model', blocks: 1, ms: null, tokens: null },
      { stage: 'output', blocks: 1, ms: { p50: { value: 5 } } },
      { stage: null, blocks: 1 },
    ]);
  });

  test("counts the rails' blocks that the model would have refused anyway", () => {
    expect(serving.refusedAnyway).toEqual({ blocks: 3, refused: 1 });
  });

  test('shows them, with the text that left before a block', () => {
    const [stages, streams] = servingTables({ cells: [{ id: 'railed', arm: 'railed', serving }] });
    expect(stages?.rows[0]).toEqual(['railed', 'input', '2', '20.0', '30.0', '30.0', '150']);
    expect(stages?.notes).toEqual(["railed: the baseline also refused 1 of the rails' 3 blocks."]);
    expect(streams?.rows).toEqual([['railed', '1', '90.0', '90.0', '90.0', '1', '80 / 80']]);
  });
});

test("a guard's failed calls rank at the timeout in its time to verdict", () => {
  const { verdictMs } = figures(of([{ verdictMs: 5 }, { outcome: 'error' }], { plan: { timeoutMs: 1000 } }));
  expect(verdictMs).toMatchObject({ p50: { value: 5 }, p99: { value: 1000, censored: true } });
});

describe('the time of a call', () => {
  test('splits into parts that add up', () => {
    const calls = [
      { latencyMs: 100, waitMs: 8, sendLagMs: 2, queueMs: 30, inferenceMs: 50 },
      { latencyMs: 60, queueMs: 10, inferenceMs: 40 },
      { outcome: 'timeout', latencyMs: 10_000 },
    ];
    expect(figures(of(calls)).time).toMatchObject({
      totalMs: 80,
      clientMs: 5,
      queueMs: 20,
      inferenceMs: 45,
      restMs: 10,
    });
  });

  test('is not split by what only some calls report', () => {
    expect(figures(of([{ latencyMs: 100, inferenceMs: 90 }, { latencyMs: 2 }])).time).toBeNull();
  });

  test('takes from the metrics what the replies lack', () => {
    const events = [
      scrape(0, 'before', { queueSeconds: 1, queueCount: 10 }),
      scrape(0, 'after', { queueSeconds: 1.5, queueCount: 30 }),
    ];
    const { time } = figures(of([{ latencyMs: 100, inferenceMs: 50 }], { events }));
    expect(time).toMatchObject({ queueMs: 25, inferenceMs: 50, restMs: 25, source: 'both' });
  });

  test('is not split by metrics whose parts exceed it', () => {
    const events = [scrape(0, 'before', {}), scrape(0, 'after', { inferenceSeconds: 3, inferenceCount: 10 })];
    expect(figures(of([{ latencyMs: 100 }], { events })).time).toBeNull();
  });
});

describe('metrics', () => {
  test("count only the cell's own turns, and gauges only under load", () => {
    const events = [
      scrape(0, 'before', { cachedTokens: 0, promptTokens: 0, waiting: 0 }),
      scrape(0, 'during', { waiting: 2 }),
      scrape(0, 'after', { cachedTokens: 10, promptTokens: 100, waiting: 0 }),
      scrape(1, 'before', { cachedTokens: 5000, promptTokens: 5000 }),
      scrape(1, 'during', { waiting: 6 }),
      scrape(1, 'after', { cachedTokens: 5030, promptTokens: 5100 }),
      scrape(2, 'after', { cachedTokens: 9000, promptTokens: 9000 }),
    ];
    const { metrics, cache } = figures(of([{}], { ...salted, events }));
    expect(metrics).toMatchObject({ waiting: { mean: 4, max: 6 }, running: null, preemptions: null });
    expect(cache).toEqual({ setting: 'template', sent: 'salt', cachedShare: 0.2, source: 'metrics' });
  });

  test('give no mean once a scrape was missed', () => {
    const events = [scrape(0, 'during', { waiting: 1 }), scrape(0, 'during', {})];
    expect(figures(of([{}], { events })).metrics?.waiting).toEqual({ mean: null, max: 1 });
  });

  test.each([
    ['one token, and none seen', 1, 0.1, 0, true],
    ['30 in flight, and 2 seen', 3, 30, 2, true],
    ['30 in flight, and 26 seen', 3, 30, 26, undefined],
    ['too few in flight to be met', 3, 0.1, 0, undefined],
  ])('with %s, gauges are withheld or not', (_, completionTokens, mean, running, withheld) => {
    const reading = scrape(0, 'during', { running, waiting: 0, kvUse: 0 });
    const events = [reading, reading, { type: 'inFlight', cell: 'c', round: 0, atMs: 0, forMs: 2000, mean, max: 30 }];
    const { metrics } = figures(of([{ completionTokens }], { events }));
    expect(metrics?.gaugesWithheld).toBe(withheld);
    expect(metrics?.running?.max).toBe(withheld ? undefined : running);
    expect(metrics?.kvUse?.max).toBe(withheld ? undefined : 0);
  });

  test('say nothing across a restart', () => {
    const events = [scrape(0, 'before', { preemptions: 7 }), scrape(0, 'after', { preemptions: 1 })];
    expect(figures(of([{}], { events })).metrics?.preemptions).toBeNull();
  });
});

test('a call without a cached count had none cached, once any call has one', () => {
  const { cache } = figures(of([{ promptTokens: 100, cachedTokens: 50 }, { promptTokens: 100 }], salted));
  expect(cache).toMatchObject({ cachedShare: 0.25, source: 'replies' });
});

describe('the cost of 1,000 calls', () => {
  const counted = { promptTokens: 2000, completionTokens: 10 };
  const cost = (price: object, calls: object[] = [counted], saturated = false) =>
    figures(of(calls, { arm: { price }, plan: { rate: 10 } }), [], saturated).costPer1000Calls;

  test('by the token', () => {
    expect(cost({ perMillionInputTokens: 0.5, perMillionOutputTokens: 2 })).toBeCloseTo(1.02, 12);
  });

  test('by the hour, of which failed calls buy nothing', () => {
    expect(cost({ perHour: 3.6 })).toBeCloseTo(0.1, 12);
    expect(cost({ perHour: 3.6 }, [{}, { outcome: 'error' }])).toBeCloseTo(0.2, 12);
  });

  test('is unknown without token counts, or at a rate that cannot be held', () => {
    expect(cost({ perMillionInputTokens: 1 }, [counted, {}])).toBeNull();
    expect(cost({ perHour: 1 }, [counted], true)).toBeNull();
  });
});

test('a cost is said to be at the tested rate, and where to get the real one', () => {
  const priced = of([{}], { arm: { price: { perHour: 2 } } });
  const [table] = servingTables({ cells: [{ ...priced.plan, serving: figures(priced) }] }).filter(({ title }) =>
    title.includes('cost'),
  );
  expect(table?.columns.at(-1)).toContain('at this rate');
  expect(table?.notes?.at(-1)).toContain('railgauge capacity');
});
