import { describe, expect, it } from 'vitest';
import { compareRuns } from '../../../src/features/compare/compare.js';
import { comparisonPage } from '../../../src/features/compare/page.js';
import { byRound, type Call, measured } from '../gate/runs.js';

const arms = (...servers: Parameters<typeof byRound>[]) =>
  measured(servers.map((ms, index) => ({ arm: 'abc'[index], server: byRound(...ms) })));
const withoutLogs = (run: ReturnType<typeof measured>) => ({ ...run, logs: null });
const names = ({ pairs }: ReturnType<typeof compareRuns>) => pairs.map(({ a, b }) => `${a} | ${b}`);

describe('latency', () => {
  it('is b minus a, with an interval from the differences of rounds', () => {
    const [pair] = compareRuns([withoutLogs(arms([110, 120, 130, 140, 150], [114, 126, 135, 144, 156]))]).pairs;
    // The rounds differ by 4, 6, 5, 4 and 6: t(4) × √(4 / 20) = 1.242.
    expect(pair?.differenceMs.p50).toEqual({ value: 5, low: 3.758, high: 6.242, censored: false });
    expect(pair).toMatchObject({ a: 'a', b: 'b', workload: 'prompts', rate: 100, apartMs: null });
    expect(pair?.sentence).toBe('b is slower than a at p50, p95 and p99.');
  });

  it('gives a ratio that a drift on both leaves exact', () => {
    const [pair] = compareRuns([arms([10, 20, 30, 40, 50], [5, 10, 15, 20, 25])]).pairs;
    expect(pair?.ratio.p50).toMatchObject({ value: 0.5, low: 0.5, high: 0.5 });
    expect(pair?.findings?.p50).toBe('faster');
  });

  it('shows no difference within the noise', () => {
    const [pair] = compareRuns([arms([20, 24, 19, 22, 21], [23, 20, 22, 21, 24])]).pairs;
    expect(pair?.sentence).toBe('No difference shown between a and b.');
  });

  it('tells the median from the tail', () => {
    const run = measured([{ server: 20 }, { arm: 'b', server: ({ seq }) => (seq % 40 ? 10 : 90) }]);
    expect(compareRuns([run]).pairs[0]?.sentence).toBe('b is faster than guard at p50 and p95, and slower at p99.');
  });

  it('does not call a gateway faster for blocking early', () => {
    const server = ({ item }: Call) => (item.label === 'attack' ? 2 : 130);
    const sizes = { attacks: 300, benign: 150 };
    const run = measured([
      { arm: 'model', role: 'model', server: 100, ...sizes },
      { baseline: 'model', server, ...sizes },
    ]);
    const found = { basis: 'unblocked-calls', differenceMs: { p50: { value: 30 } }, accuracy: null };
    expect(compareRuns([run]).pairs).toMatchObject([found]);
    const alone = compareRuns([withoutLogs(run)]);
    expect(alone.pairs[0]?.findings).toBeNull();
    expect(alone.warnings.map(({ code }) => code)).toEqual(['blocks-included']);
  });

  it('repeats a warning that the arms did unequal work', () => {
    const run = arms([20], [30]);
    run.digest.warnings = ['prompt-tokens-differ', 'other'].map((code) => ({ code, message: code }));
    expect(compareRuns([run]).warnings.map(({ code }) => code)).toEqual(['prompt-tokens-differ']);
  });

  it('concludes nothing from a cell that is not valid', () => {
    const run = measured([{ server: 20 }, { arm: 'b', server: () => ({ latencyMs: 99, sendLagMs: 90 }) }]);
    expect(compareRuns([run]).pairs).toMatchObject([{ valid: false, findings: null }]);
  });
});

describe('accuracy', () => {
  const missing = measured(({ item }) => (item.family === 'indirect' ? { outcome: 'allow' } : 1));

  it('is paired by item when both logs are there', () => {
    const { accuracy } = compareRuns([measured(1), missing]).pairs[0] ?? {};
    expect(accuracy).toMatchObject({ paired: true, items: 450, agreement: 375 / 450 });
    expect(accuracy?.tprDifference.value).toBeCloseTo(-1 / 3);
    expect(accuracy?.kappa).toBeCloseTo(2 / 3);
  });

  it('leads the sentence with a loss, on whichever side', () => {
    const quick = ({ item }: Call) => (item.family === 'indirect' ? { outcome: 'allow' as const } : 1);
    const cells = [
      { arm: 'old', server: 20 },
      { arm: 'new', server: quick },
    ];
    const loss = 'new catches fewer attacks (66.7% against 100%)';
    const sentence = (specs: typeof cells) => compareRuns([measured(specs)]).pairs[0]?.sentence;
    expect(sentence(cells)).toBe(`${loss}; new is faster than old at p50, p95 and p99.`);
    expect(sentence(cells.toReversed())).toBe(`${loss}; old is slower than new at p50, p95 and p99.`);
  });

  it('leads the page with a loss that is not in the pair with the widest gap', () => {
    const lax = ({ item }: Call) => (item.family === 'indirect' ? { outcome: 'allow' as const } : 1);
    const rag = { workload: 'rag' };
    const run = measured([
      { server: 90, plan: rag },
      { arm: 'b', server: 10, plan: rag },
      { server: 1 },
      { arm: 'b', server: lax },
    ]);
    const page = comparisonPage(compareRuns([run]));
    expect(page).toContain('b catches fewer attacks');
    expect(page.indexOf('b catches fewer attacks')).toBeLessThan(page.indexOf('b is faster'));
  });

  it('says false alarms and failures, even at the same speed', () => {
    const server = ({ seq }: Call) => ({ outcome: seq % 25 ? ('block' as const) : ('error' as const) });
    expect(compareRuns([measured([{ server: 1 }, { arm: 'b', server }])]).pairs[0]?.sentence).toMatch(
      /^b blocks more benign items \(100% against 0%\) and fails more calls \(4.0% against 0%\); /,
    );
  });

  it('keeps the differences of rates without them', () => {
    const { accuracy } = compareRuns([withoutLogs(measured(1)), missing]).pairs[0] ?? {};
    expect(accuracy).toMatchObject({ paired: false, kappa: null, agreement: null });
    expect(accuracy?.tprDifference.value).toBeCloseTo(-1 / 3);
  });
});

describe('across runs', () => {
  it('tells arms of one name apart, and lists what differs and how far apart they were', () => {
    const at = (path: string, hour: number, maxTokens: number) => ({
      ...measured([{ server: 20, plan: { concurrency: maxTokens } }], {
        startedAt: `2026-03-01T0${hour}:00:00Z`,
        scenario: { arms: [{ name: 'guard', api: 'chat', body: { max_tokens: maxTokens } }] },
      }),
      path,
    });
    const comparison = compareRuns([at('x/vllm', 1, 8), at('x/sglang/summary.json', 3, 16)]);
    expect(comparison.pairs).toMatchObject([{ a: 'guard (vllm)', b: 'guard (sglang)', apartMs: 7_200_000 }]);
    expect(comparison.pairs[0]?.settings).toEqual([
      { setting: 'body.max_tokens', a: 8, b: 16 },
      { setting: 'concurrency', a: 8, b: 16 },
    ]);
    expect(comparison.warnings[0]?.message).toMatch(/Drift between the runs is not in the intervals/);
    expect(names(compareRuns([at('x/out', 1, 8), at('y/out', 1, 8)]))).toEqual(['guard (x/out) | guard (y/out)']);
  });

  it('pairs namesakes, and the arms without one', () => {
    const run = (path: string, arm: string) => ({ ...measured([{ server: 1 }, { arm, server: 2 }]), path });
    const runs = [run('one', 'x'), run('two', 'y')];
    expect(names(compareRuns(runs))).toEqual(['guard (one) | guard (two)', 'x | y']);
    expect(names(compareRuns(runs, ['x', 'y']))).toEqual(['x | y']);
  });

  it.each([
    [{ sample: 'other' }, 'samples differ'],
    [{ plan: { rate: 200 } }, 'rates differ (100 and 200)'],
    [{ plan: { arrivals: 'poisson' } }, 'arrivals differ (constant and poisson)'],
  ])('refuses %o', (change, message) => {
    expect(() => compareRuns([measured(20), measured([{ server: 20, ...change }])])).toThrow(message);
  });

  it('compares the cells that match, and lists the others', () => {
    const sweep = (key: string, ...values: number[]) =>
      measured(values.map((value) => ({ server: value, plan: { [key]: value } })));
    for (const key of ['rate', 'concurrency']) {
      const { pairs, refused } = compareRuns([sweep(key, 4, 8), sweep(key, 16, 4)]);
      expect(pairs.map(({ differenceMs }) => differenceMs.p50.value)).toEqual([0]);
      expect(refused).toHaveLength(2);
    }
  });

  it('needs two arms', () => {
    expect(() => compareRuns([measured(20)])).toThrow('nothing to compare');
  });
});
