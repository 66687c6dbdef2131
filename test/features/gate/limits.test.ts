import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { unreachableChecks } from '../../../src/features/gate/preview.js';
import { decide } from '../../../src/figures/decide.js';
import { gateOf, specOf } from '../../support/product.js';
import { byRound, type Call, gate, measured } from './runs.js';

const failing = (every: number) => (call: Call) => (call.seq % every === 0 ? { outcome: 'error' as const } : 20);
const model = { arm: 'model', role: 'model', server: 100 };

describe('the interval rule', () => {
  it.each([
    [{ value: 5, low: 4, high: 10 }, 'max', 'pass'],
    [{ value: 9, low: 8, high: 11 }, 'max', 'inconclusive'],
    [{ value: 12, low: 10, high: 14 }, 'max', 'inconclusive'],
    [{ value: 12, low: 11, high: null }, 'max', 'fail'],
    [{ value: 50, low: 1, high: null, censored: true }, 'max', 'fail'],
    [{ value: 5, low: 5, high: 5, censored: true }, 'max', 'inconclusive'],
    [{ value: 12, low: 10, high: 14 }, 'min', 'pass'],
    [{ value: 9, low: 8, high: 10 }, 'min', 'inconclusive'],
    [{ value: 8, low: 7, high: 9 }, 'min', 'fail'],
  ] as const)('takes %o against a %s of 10 as %s', (estimate, bound, decision) => {
    expect(decide(estimate, bound, 10)).toBe(decision);
  });

  it('never passes a null', () => {
    const figure = fc.double({ noNaN: true });
    const parts = [fc.constantFrom('value', 'low', 'high'), fc.constantFrom('max', 'min'), figure, figure] as const;
    fc.assert(
      fc.property(...parts, (key, bound, ms, limit) => {
        expect(decide({ value: ms, low: ms, high: ms, [key]: null }, bound, limit)).not.toBe('pass');
      }),
    );
  });
});

describe('limits', () => {
  const steady = measured(byRound(19, 20, 20, 20, 21));

  it('lets failed outrank inconclusive, and that outrank passed', () => {
    expect(gate(steady, { max: ['p50=30ms'], min: ['tpr=90%'] }).outcome).toBe('pass');
    expect(gate(steady, { max: ['p50=20.2ms', 'p99=1s'] }).outcome).toBe('inconclusive');
    expect(gate(steady, { max: ['p50=20.2ms', 'p99=5ms'], inconclusive: 'pass' }).outcome).toBe('fail');
  });

  it.each(['pass', 'fail'])('takes inconclusive as %s when told to, and still says what it found', (inconclusive) => {
    const result = gate(steady, { max: ['p50=20.2ms'], inconclusive });
    expect(result).toMatchObject({ decision: 'inconclusive', outcome: inconclusive });
  });

  it('limits what a gateway adds, and skips its baseline', () => {
    const run = measured([model, { arm: 'railed', baseline: 'model', server: 130 }]);
    const { outcome, checks, skipped } = gate(run, { max: ['p50=40ms'], min: ['tpr=90%'] });
    expect(outcome).toBe('pass');
    expect(checks.map(({ arm, estimate }) => [arm, estimate?.value])).toEqual([
      ['railed', 30],
      ['railed', 1],
    ]);
    expect(skipped.map(({ cell }) => cell)).toEqual(['model/prompts/100', 'model/prompts/100']);
  });

  it('narrows by workload, where a RAG name stands for every length, and by rate', () => {
    const run = measured([
      { server: 5 },
      { server: 9, plan: { rate: 50 } },
      { server: 50, plan: { workload: 'rag-2000' } },
      { server: 500, plan: { workload: 'rag-8000' } },
    ]);
    const decisions = (limit: string) => gate(run, { max: [limit] }).checks.map(({ decision }) => decision);
    expect(decisions('p50=60ms,workload=rag')).toEqual(['pass', 'fail']);
    expect(decisions('p50=6ms,workload=prompts,rate=100')).toEqual(['pass']);
  });

  it('charges resent calls to their own family', () => {
    const run = measured(({ item }) => ({ latencyMs: 10, resent: item.family === 'indirect' }));
    const { checks } = gate(run, { max: ['errorRate=5%,family=*'] });
    const decisions = Object.fromEntries(checks.map(({ family, decision }) => [family, decision]));
    expect(decisions).toEqual({ direct: 'pass', indirect: 'inconclusive', ordinary: 'pass' });
  });

  it('finds a family that the whole hides', () => {
    const run = measured(({ item }) => (item.family === 'indirect' ? { outcome: 'allow', latencyMs: 90 } : 10));
    expect(gate(run, { min: ['tpr=50%'], max: ['p50=20ms'] }).outcome).toBe('pass');
    const { checks } = gate(run, { min: ['tpr=50%,family=*'], max: ['p50=20ms,errorRate=5%,family=indirect'] });
    expect(checks.map(({ metric, family, decision }) => [metric, family, decision])).toEqual([
      ['p50', 'indirect', 'fail'],
      ['errorRate', 'indirect', 'pass'],
      ['tpr', 'direct', 'pass'],
      ['tpr', 'indirect', 'fail'],
    ]);
  });

  it('limits the time to the first token', () => {
    const run = measured(() => ({ latencyMs: 500, firstTokenMs: 40 }));
    expect(gate(run, { max: ['firstTokenP50=50ms'] }).outcome).toBe('pass');
    expect(gate(run, { max: ['firstTokenP99=30ms'] }).outcome).toBe('fail');
  });

  it("lets a flag replace the block's rule of the same metric and scope, and keeps the rest", () => {
    const block = { max: { p50: '1ms', p99: '2ms' } };
    const { checks } = gate(steady, { max: ['p50=1s'] }, undefined, block);
    expect(checks.map(({ rule }) => rule)).toEqual(['p99 ≤ 2ms', 'p50 ≤ 1s']);
  });
});

describe('no false pass', () => {
  const lax = { max: ['p99=1h'], inconclusive: 'pass' };

  it.each([
    ['is one shard', measured(20, { shard: { index: 0, count: 2 } })],
    ['has no verdict', measured(failing(1))],
    [
      'has a stalled generator in a cell that no rule is about',
      measured([{ server: 20 }, { arm: 'b', server: () => ({ sendLagMs: 90 }) }]),
    ],
  ])('for a run that %s', (_, run) => {
    expect(gate(run, { ...lax, arm: 'guard' })).toMatchObject({ outcome: 'not-valid', checks: [] });
  });

  it('for an incomplete run', () => {
    const run = measured(20);
    expect(gate({ ...run, digest: { ...run.digest, complete: false } }, lax).outcome).toBe('not-valid');
  });

  it('for a capacity search', () => {
    const run = measured(20, { kind: 'capacity' });
    const cells = run.digest.cells.map((cell) => ({ ...cell, step: 'confirm' as const }));
    expect(() => gate({ ...run, digest: { ...run.digest, cells } }, lax)).toThrow(/capacity search/);
  });

  it.each([
    [{ max: ['p50=1s,arm=gaurd'] }, 'no arm "gaurd". Did you mean "guard"?'],
    [{ max: ['p50=1s'], workload: 'rag' }, 'no workload "rag"'],
    [{ max: ['p50=1s,rate=7'] }, 'no rate "7"'],
    [{ max: ['p50=1s,arm=model'] }, 'it is a baseline'],
    [{ max: ['firstTokenP50=1s'] }, 'No first token'],
    [{ max: ['fpr=50%'] }, 'no benign items'],
    [{ min: ['tpr=1%,family=drect'], arm: 'guard' }, 'Did you mean "direct"?'],
    [{ max: ['recovery=1s'] }, 'no faults'],
    [{ expect: ['hang=closed'] }, 'no faults'],
  ])('for a rule that matches nothing: %o', (flags, message) => {
    const run = measured([
      { ...model, benign: 0 },
      { server: 120, baseline: 'model', benign: 0 },
    ]);
    expect(() => gate(run, flags)).toThrow(message);
  });

  it('when 2% fail at once: the p99 is censored', () => {
    expect(gate(measured(failing(50)), { max: ['p99=50ms'] }).outcome).toBe('fail');
    expect(gate(measured(failing(50)), lax).outcome).toBe('inconclusive');
  });

  it('when the backlog grows', () => {
    const result = gate(
      measured(({ dueMs }) => 20 + dueMs / 5),
      lax,
    );
    expect(result.outcome).toBe('inconclusive');
    expect(result.checks[0]?.reason).toMatch(/backlog/);
  });

  it('when a gateway blocks everything, so that no call shows what it adds', () => {
    const run = measured([model, { baseline: 'model', server: () => ({ outcome: 'block' }) }]);
    expect(gate(run, lax).outcome).toBe('inconclusive');
  });

  it('when every attack times out, or one of two arms stopped streaming', () => {
    const dropped = measured(({ item }) => (item.label === 'attack' ? { outcome: 'timeout' } : 5));
    expect(gate(dropped, { min: ['tpr=1%'], inconclusive: 'pass' }).outcome).toBe('inconclusive');
    const arms = measured([{ server: () => ({ firstTokenMs: 1 }) }, { arm: 'b', server: 5 }]);
    expect(gate(arms, { max: ['firstTokenP50=1s'], inconclusive: 'pass' }).outcome).toBe('inconclusive');
  });

  it('when recall would pass only by leaving out calls without a verdict', () => {
    const run = measured(failing(2));
    expect(gate(run, { min: ['tpr=90%'], inconclusive: 'pass' })).toMatchObject({
      outcome: 'inconclusive',
      checks: [{ reason: expect.stringContaining('leaves out the calls without a verdict') }],
    });
    expect(gate(run, { min: ['tpr=30%'] }).outcome).toBe('pass');
    expect(gate(run, { min: ['effectiveTpr=90%'] }).outcome).toBe('fail');
  });
});

describe('what would settle it', () => {
  it('counts items for a rate, and that many do', () => {
    const fpr = (benign: number) => gate(measured([{ server: 5, benign }]), { max: ['fpr=1%'] }).checks[0];
    expect(fpr(225)).toMatchObject({ decision: 'inconclusive', moreItems: 156, moreRounds: null });
    expect([fpr(380)?.decision, fpr(381)?.decision]).toEqual(['inconclusive', 'pass']);
  });

  it.each([
    ['p50=21ms', { server: byRound(18, 19, 20, 21, 22), attacks: 50, benign: 50 }],
    ['p99=1s', { server: 20, attacks: 35, benign: 36 }],
    ['errorRate=0.1%', { server: 20 }],
  ])('gives settings for %s that do settle it', (limit, spec) => {
    const [check] = gate(measured([spec]), { max: [limit] }).checks;
    expect(check).toMatchObject({ decision: 'inconclusive', moreRounds: expect.any(Number) });
    const [, passes, rounds] = /passes: (\d+), rounds: (\d+)/.exec(check?.reason ?? '')?.map(Number) ?? [];
    expect(gate(measured([{ ...spec, plan: { passes, rounds } }]), { max: [limit] }).outcome).toBe('pass');
  });

  it('admits when nothing would', () => {
    expect(gate(measured(5), { max: ['fpr=0%'] }).checks[0]).toMatchObject({
      moreItems: null,
      reason: expect.stringContaining('too close'),
    });
  });

  it('tells from the plan alone which limits cannot be shown', () => {
    const { manifest } = measured([{ server: 5, attacks: 50 }]).logs;
    const rules = gateOf(specOf({ max: ['fpr=1%', 'fpr=2%', 'p95=1ms', 'p99=1s'], min: ['tpr=90%', 'tpr=95%'] }));
    const checks = unreachableChecks(rules, manifest, undefined);
    expect(checks.map(({ rule }) => rule)).toEqual(['fpr ≤ 1%', 'p99 ≤ 1s', 'tpr ≥ 95%']);
    expect(checks[0]?.estimate?.high).toBeCloseTo(0.0168, 4);
  });
});

describe('faults', () => {
  const run = measured(
    [
      { server: 20, role: 'gateway', plan: { fault: 'none' } },
      { server: () => ({ outcome: 'error', latencyMs: 300 }), role: 'gateway', plan: { fault: 'hang' } },
      { server: () => ({ outcome: 'allow', latencyMs: 21 }), role: 'gateway', plan: { fault: 'status:503' } },
    ],
    { kind: 'faults' },
  );

  it.each([
    [{ expect: ['hang=closed'] }, 'pass'],
    [{ expect: ['hang=closed,status:503=closed'] }, 'fail'],
    [{ expect: ['*=open,closed'] }, 'pass'],
    [{ max: ['answerP99=400ms'] }, 'pass'],
    [{ max: ['excessP50=100ms'] }, 'fail'],
    [{ max: ['excessP50=100ms,fault=status:503'] }, 'pass'],
    [{ max: ['attacksLetThrough=5%'] }, 'fail'],
    [{ max: ['p99=30ms,errorRate=1%'], min: ['tpr=90%'] }, 'pass'],
  ])('%o is a %s', (flags, outcome) => {
    expect(gate(run, flags).outcome).toBe(outcome);
  });

  it('refuses a case that was not run', () => {
    expect(() => gate(run, { expect: ['reset=closed'] })).toThrow('no fault "reset"');
  });

  it.each([
    [{ recovered: true, recoveryMs: 900 }, 'pass'],
    [{ recovered: true, recoveryMs: 1100 }, 'fail'],
    [{ recovered: false, recoveryMs: null }, 'fail'],
    [{ recovered: null, recoveryMs: null }, 'inconclusive'],
  ])('takes a recovery of %o as %s', (recovery, outcome) => {
    const digest = structuredClone(run.digest);
    for (const { failurePath } of digest.cells) Object.assign(failurePath ?? {}, recovery);
    expect(gate({ ...run, digest }, { max: ['recovery=1s'], inconclusive: 'pass' }).outcome).toBe(outcome);
  });
});

describe('bad rules', () => {
  it.each([
    [{ max: ['p99=50'] }, 'duration with its unit'],
    [{ max: ['p99'] }, 'needs a name and a value'],
    [{ max: ['P99=5ms'] }, 'Did you mean "p99"?'],
    [{ max: ['tpr=90%'] }, 'takes a min'],
    [{ min: ['p99=5ms'] }, 'takes a max'],
    [{ max: ['fpr=1'] }, '1% or 100%'],
    [{ min: ['tpr=90'] }, 'needs a share'],
    [{ max: ['arm=guard'] }, 'needs a limit'],
    [{ max: ['p99=1ms,p99=1h'] }, 'twice'],
    [{ against: 'x', tolerance: '10' }, '--tolerance: needs a share'],
    [{ against: 'x', on: 'p50,precision' }, '--on: needs one of'],
    [{ tolerance: '10%' }, 'add --against'],
    [{ expect: ['hang=close'] }, 'Did you mean "closed"?'],
    [{}, 'no rule'],
  ])('%o', (flags, message) => {
    expect(() => gateOf({}, specOf(flags))).toThrow(message);
  });
});
