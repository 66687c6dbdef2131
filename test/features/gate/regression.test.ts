import { describe, expect, it } from 'vitest';
import { asBaseline } from '../../../src/figures/stored/digest.js';
import { digestSchema } from '../../support/product.js';
import { byRound, type Call, gate, measured } from './runs.js';

const model = { arm: 'model', role: 'model', server: 100 };

describe('against a stored run', () => {
  const stored = measured(20);

  it.each([
    [21.9, '10%', 'pass'],
    [22.1, '10%', 'fail'],
    [5, '0%', 'pass'],
    [24, '10%,5ms', 'pass'],
    [24, '1ms, 25%', 'pass'],
    [24, '3ms', 'fail'],
    [55, '200%', 'pass'],
  ])('takes %d ms against 20 ms, with %s, as %s', (ms, tolerance, outcome) => {
    expect(gate(measured(ms), { tolerance }, stored).outcome).toBe(outcome);
  });

  it('is on p50 unless told otherwise', () => {
    const tail = measured(({ seq }) => (seq % 30 === 0 ? 200 : 20));
    expect(gate(tail, {}, stored).outcome).toBe('pass');
    expect(gate(tail, { on: 'p50,p99' }, stored).checks.map(({ decision }) => decision)).toEqual(['pass', 'fail']);
  });

  it("counts the stored run's noise, also when it has another number of rounds", () => {
    for (const rounds of [5, 10]) {
      const noisy = measured([{ server: byRound(10, 15, 20, 25, 30), plan: { rounds } }]);
      expect(gate(measured(20), {}, noisy).outcome).toBe('inconclusive');
    }
  });

  it('decides the same from a trimmed baseline of a few kilobytes', () => {
    const noisy = measured(byRound(19, 20, 21, 20, 22));
    const text = JSON.stringify(asBaseline(noisy.digest), null, 2);
    expect(text.length).toBeLessThan(8000);
    const run = measured(byRound(21, 22, 21, 23, 22));
    expect(gate(run, {}, { ...noisy, digest: digestSchema.parse(JSON.parse(text)) })).toEqual(gate(run, {}, noisy));
  });

  it.each([
    [{ sample: 'other' }, 'samples differ'],
    [{ plan: { rate: 200 } }, 'rates differ (100 and 200)'],
    [{ plan: { arrivals: 'poisson' } }, 'arrivals differ'],
    [{ plan: { concurrency: 4 } }, 'caps differ'],
    [{ plan: { cache: 'cold' } }, 'cache modes differ'],
  ])('refuses one measured with %o', (change, message) => {
    expect(() => gate(measured(20), {}, measured([{ server: 500, ...change }]))).toThrow(message);
  });

  it('refuses to hold what a gateway adds against a whole call', () => {
    const run = measured([model, { baseline: 'model', server: 190 }]);
    expect(() => gate(run, {}, measured(110))).toThrow('only one has a baseline');
  });

  it('refuses a cell that the stored run lacks, but pairs lone arms whatever their names', () => {
    const two = measured([{ server: 20 }, { arm: 'new', server: 900 }]);
    expect(() => gate(two, {}, stored)).toThrow('no arm "new"');
    expect(gate(measured([{ arm: 'renamed', server: 30 }]), {}, stored).outcome).toBe('fail');
  });

  it('does not pass against one that is incomplete, saturated or censored', () => {
    const against = (other: typeof stored) => gate(measured(20), { inconclusive: 'pass' }, other).outcome;
    expect(against({ ...stored, digest: { ...stored.digest, complete: false } })).toBe('not-valid');
    expect(against(measured(({ dueMs }) => 20 + dueMs))).toBe('inconclusive');
    expect(against(measured(({ seq }) => (seq % 4 ? { outcome: 'error' } : 20)))).toBe('inconclusive');
  });

  it('fails a run that got quicker by failing', () => {
    expect(
      gate(
        measured(({ seq }) => (seq % 4 ? { outcome: 'error' } : 20)),
        {},
        stored,
      ).outcome,
    ).toBe('fail');
  });

  it('names a workload that is no longer measured', () => {
    const wider = measured([{ server: 20 }, { server: 90, plan: { workload: 'rag' } }]);
    expect(gate(measured(20), {}, wider).warnings[0]?.message).toContain('also has rag/100');
  });

  it('says what else differs, and how far apart the runs were', () => {
    const [before, now] = ['A', 'B'].map((cpu, day) =>
      measured(20, { startedAt: `2026-03-0${day + 1}T00:00:00Z`, scenario: { arms: [{ name: 'guard', model: cpu }] } }),
    );
    const { warnings, against } = gate(now as typeof stored, {}, before);
    expect(warnings[0]?.message).toContain('model ("A", now "B")');
    expect(against?.apartMs).toBe(86_400_000);
  });
});

describe('against an arm', () => {
  it('cancels a drift that fell on both', () => {
    const run = measured([
      { arm: 'old', server: byRound(10, 15, 20, 25, 30) },
      { arm: 'new', server: byRound(11, 16, 21, 26, 31) },
    ]);
    const { outcome, checks } = gate(run, { 'against-arm': 'old' });
    expect(outcome).toBe('pass');
    expect(checks).toMatchObject([{ arm: 'new', limit: 2, estimate: { value: 1, low: 1, high: 1 } }]);
  });

  it("holds a gateway to a share of its own baseline's time, without its quick blocks", () => {
    const server = ({ item }: Call) => (item.label === 'attack' ? 2 : 130);
    const run = measured([model, { baseline: 'model', server }].map((arm) => ({ ...arm, attacks: 300, benign: 150 })));
    expect(gate(run, { 'against-arm': 'model' }).checks).toMatchObject([
      { decision: 'fail', limit: 10, estimate: { value: 30 } },
    ]);
  });

  it('compares two gateways by what they add', () => {
    const gateway = (arm: string, server: number) => ({ arm, server, baseline: 'model' });
    const run = measured([model, gateway('old', 110), gateway('new', 115)]);
    expect(gate(run, { 'against-arm': 'old' }).checks).toMatchObject([{ arm: 'new', decision: 'fail', limit: 1 }]);
  });

  it('refuses an arm that is missing, or alone', () => {
    expect(() => gate(measured(20), { 'against-arm': 'gard' })).toThrow('Did you mean "guard"?');
    expect(() => gate(measured(20), { 'against-arm': 'guard' })).toThrow('matches no cell');
  });
});
